use std::io::{Cursor, Write};

use inquiro_testkit::zip;

use super::{lines, read};

const OFFICE: &str = "http://schemas.openxmlformats.org/officeDocument/2006";

/// Each part is a name and its XML, in which `NS` stands for the declarations of all the usual prefixes.
fn package(parts: &[(&str, &str)]) -> Vec<u8> {
    let open_xml =
        [("w", "wordprocessingml"), ("a", "drawingml"), ("p", "presentationml"), ("x", "spreadsheetml")].map(
            |(prefix, name)| {
                format!(r#"xmlns:{prefix}="http://schemas.openxmlformats.org/{name}/2006/main""#)
            },
        );
    let open_document = ["office", "text", "style", "table"]
        .map(|name| format!(r#"xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0""#));
    let others = format!(
        r#"xmlns:r="{OFFICE}/relationships" xmlns:m="{OFFICE}/math" xmlns:dc="http://purl.org/dc/elements/1.1/""#
    );
    let all = format!("{} {} {others}", open_xml.join(" "), open_document.join(" "));
    let parts: Vec<(&str, String)> =
        parts.iter().map(|(name, xml)| (*name, xml.replace(" NS", &format!(" {all}")))).collect();
    zip(&parts.iter().map(|(name, xml)| (*name, xml.as_bytes())).collect::<Vec<_>>())
}

/// Each has its target as its id.
fn relations(targets: &[(&str, &str)]) -> String {
    let one = |(kind, target): &(&str, &str)| {
        format!(r#"<Relationship Id="{target}" Type="{OFFICE}/relationships/{kind}" Target="{target}"/>"#)
    };
    let all: String = targets.iter().map(one).collect();
    format!(
        r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{all}</Relationships>"#
    )
}

#[test]
fn word_keeps_raised_text_notes_equations_numbers_merged_cells_and_page_headers() {
    let run = |properties: &str, text: &str| {
        format!(r#"<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>"#)
    };
    let raised = r#"<w:vertAlign w:val="superscript"/>"#;
    let cell = |properties: &str, text: &str| {
        format!("<w:tc><w:tcPr>{properties}</w:tcPr><w:p>{}</w:p></w:tc>", run("", text))
    };
    let body = [
        format!("<w:p>{}</w:p>", run("<w:b/>", "Lamp trials")),
        format!(
            r#"<w:p>{}<w:r><w:footnoteReference w:id="5"/></w:r></w:p>"#,
            [run("", "It took 10"), run(raised, "1"), run(r#"<w:rStyle w:val="Up"/>"#, "2"), run("", " m"), run(r#"<w:position w:val="8"/>"#, "3")].concat()
        ),
        "<w:p><m:oMath><m:f><m:num><m:r><m:t>3</m:t></m:r></m:num><m:den><m:r><m:t>4</m:t></m:r></m:den></m:f></m:oMath></w:p>".into(),
        format!(r#"<w:p><w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr></w:pPr>{}</w:p>"#, run("", "Trim the wick.")),
        format!(
            "<w:tbl><w:tr>{}</w:tr><w:tr>{}</w:tr><w:tr>{}</w:tr></w:tbl>",
            ["Tower", "Lamp", "Oil"].map(|text| cell("", text)).concat(),
            ["Skarn", "Main", "40"].map(|text| cell("", text)).concat(),
            cell(r#"<w:gridSpan w:val="2"/>"#, "All") + &cell("", "95")
        ),
    ];
    let level = r#"<w:lvl w:ilvl="0"><w:start w:val="4"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>"#;
    let file = package(&[
        ("word/document.xml", &format!("<w:document NS><w:body>{}</w:body></w:document>", body.concat())),
        (
            "word/styles.xml",
            &format!(
                r#"<w:styles NS><w:style w:type="character" w:styleId="Up"><w:rPr>{raised}</w:rPr></w:style></w:styles>"#
            ),
        ),
        (
            "word/footnotes.xml",
            &format!(
                r#"<w:footnotes NS><w:footnote w:id="5"><w:p>{}</w:p></w:footnote></w:footnotes>"#,
                run("", "Roughly.")
            ),
        ),
        (
            "word/numbering.xml",
            &format!(
                r#"<w:numbering NS><w:abstractNum w:abstractNumId="0">{level}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>"#
            ),
        ),
        (
            "word/header1.xml",
            &format!(
                "<w:hdr NS><w:p>{}</w:p><w:p>{}</w:p></w:hdr>",
                run("", "Status: Superseded"),
                run("", "Page 2 of 9")
            ),
        ),
    ]);
    let document = read("a.docx", file);
    assert_eq!(
        (document.title.as_str(), &document.metadata["status"]),
        ("Lamp trials", &"Superseded".into())
    );
    assert_eq!(
        lines(&document)[1..],
        [
            "It took 10¹² m³[^1]",
            "$\\frac{3}{4}$",
            "4. Trim the wick.",
            "| Tower | Lamp | Oil |",
            "| Skarn | Main | 40 |",
            "| All | All | 95 |",
            "[^1]: Roughly.",
            "Status: Superseded"
        ]
    );
}

#[test]
fn a_workbook_gives_every_sheet_and_row_with_its_values_as_shown() {
    let text = |words: &str| format!(r#"<x:c t="inlineStr"><x:is><x:t>{words}</x:t></x:is></x:c>"#);
    let sheet = |rows: String| format!("<x:worksheet NS><x:sheetData>{rows}</x:sheetData></x:worksheet>");
    let loans = format!(
        r#"<x:row>{}</x:row><x:row hidden="1">{}<x:c s="1"><x:v>0.125</x:v></x:c><x:c s="2"><x:v>45292</x:v></x:c></x:row>"#,
        ["Boat", "Rate", "Due"].map(text).concat(),
        text("Alder")
    );
    let sheets = r#"<x:sheet name="Loans" r:id="a.xml"/><x:sheet name="Notes" state="hidden" r:id="b.xml"/>"#;
    let file = package(&[
        ("xl/workbook.xml", &format!("<x:workbook NS><x:sheets>{sheets}</x:sheets></x:workbook>")),
        ("xl/_rels/workbook.xml.rels", &relations(&[("worksheet", "a.xml"), ("worksheet", "b.xml")])),
        (
            "xl/styles.xml",
            r#"<x:styleSheet NS><x:cellXfs><x:xf numFmtId="0"/><x:xf numFmtId="10"/><x:xf numFmtId="14"/></x:cellXfs></x:styleSheet>"#,
        ),
        ("xl/a.xml", &sheet(loans)),
        ("xl/b.xml", &sheet(format!("<x:row>{}</x:row>", text("All are paid.")))),
    ]);
    assert_eq!(
        lines(&read("a.xlsx", file)),
        ["## Loans", "| Boat | Rate | Due |", "| Alder | 12.50% | 2024-01-01 |", "## Notes", "All are paid."]
    );
}

#[test]
fn an_old_workbook_keeps_its_hidden_sheet_and_its_raised_text() {
    let record =
        |kind: u16, body: &[u8]| [&kind.to_le_bytes(), &(body.len() as u16).to_le_bytes(), body].concat();
    let start = |kind: u8| record(0x809, &[0, 6, kind, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    let font = |raised: u8| record(0x31, &[0, 0, 0, 0, 0, 0, 0, 0, raised, 0, 0, 0, 0, 0, 0, 0]);
    // "Paid 104.", whose end lies in a further record, and whose "4" has the second font.
    let strings = [
        record(0xfc, b"\x01\0\0\0\x01\0\0\0\x09\0\x08\x02\0Paid 1"),
        record(0x3c, b"\x010\x004\0.\0\x07\0\x01\0\x08\0\0\0"),
    ];
    let rest = [font(0), font(1), strings.concat(), record(10, b"")].concat();
    let sheet = record(0x85, &[33 + rest.len() as u8, 0, 0, 0, 1, 0, 1, 0, b'A']);
    let records = [start(5), sheet, rest, start(0x10), record(0xfd, &[0; 10]), record(10, b"")];
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    file.create_stream("Workbook").unwrap().write_all(&records.concat()).unwrap();
    assert_eq!(lines(&read("a.xls", file.into_inner().into_inner())), ["Paid 10⁴."]);
}

#[test]
fn each_slide_is_a_page_with_its_notes() {
    let shapes = |root: &str, text: &str| {
        format!(
            "<p:{root} NS><p:cSld><p:spTree><p:sp><p:txBody><a:p>{text}</a:p></p:txBody></p:sp></p:spTree></p:cSld></p:{root}>"
        )
    };
    let slides = r#"<p:sldId r:id="slides/1.xml"/><p:sldId r:id="slides/2.xml"/>"#;
    let file = package(&[
        (
            "ppt/presentation.xml",
            &format!("<p:presentation NS><p:sldIdLst>{slides}</p:sldIdLst></p:presentation>"),
        ),
        (
            "ppt/_rels/presentation.xml.rels",
            &relations(&[("slide", "slides/1.xml"), ("slide", "slides/2.xml")]),
        ),
        (
            "ppt/slides/1.xml",
            &shapes("sld", r#"<a:r><a:t>10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>6</a:t></a:r>"#),
        ),
        ("ppt/slides/_rels/1.xml.rels", &relations(&[("notesSlide", "../notes.xml")])),
        ("ppt/notes.xml", &shapes("notes", "<a:r><a:t>Say it slowly.</a:t></a:r>")),
        ("ppt/slides/2.xml", &shapes("sld", "<a:r><a:t>Costs</a:t></a:r>")),
        ("ppt/slides/_rels/2.xml.rels", &relations(&[])),
    ]);
    assert_eq!(read("a.pptx", file).content.text, "10⁶\n\nSay it slowly.\n\u{c}\nCosts\n\u{c}");
}

pub(super) const RTF: &str =
    r"{\rtf1\ansi{\header Draft 2}\pard The caf\'e9 sold 10{\super 3} cups of H\sub 2\nosupersub O.\par}";

#[test]
fn other_formats_keep_raised_text_too() {
    let sentence = "The café sold 10³ cups of H₂O.";
    assert_eq!(lines(&read("a.rtf", RTF)), ["Draft 2", sentence]);

    let style = |name, position| {
        format!(
            r#"<style:style style:name="{name}" style:family="text"><style:text-properties style:text-position="{position} 58%"/></style:style>"#
        )
    };
    let paragraph = r#"<text:p>The café sold 10<text:span text:style-name="U">3</text:span> cups of H<text:span text:style-name="D">2</text:span>O.</text:p>"#;
    let content = |body: String| {
        let styles = format!(
            "<office:automatic-styles>{}{}</office:automatic-styles>",
            style("U", "super"),
            style("D", "-33%")
        );
        format!(
            "<office:document-content NS>{styles}<office:body>{body}</office:body></office:document-content>"
        )
    };
    let cell = format!(
        "<table:table><table:table-row><table:table-cell>{paragraph}</table:table-cell></table:table-row></table:table>"
    );
    for (name, kind, body) in [("a.odt", "text", paragraph), ("a.ods", "spreadsheet", &cell)] {
        let mimetype = format!("application/vnd.oasis.opendocument.{kind}");
        let file = package(&[
            ("mimetype", &mimetype),
            ("content.xml", &content(format!("<office:{kind}>{body}</office:{kind}>"))),
        ]);
        assert_eq!(lines(&read(name, file)), [sentence], "{name}");
    }

    let manifest = r#"<manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine>"#;
    let book = read(
        "a.epub",
        package(&[
            ("mimetype", "application/epub+zip"),
            (
                "META-INF/container.xml",
                r#"<container><rootfiles><rootfile full-path="a.opf"/></rootfiles></container>"#,
            ),
            (
                "a.opf",
                &format!("<package NS><metadata><dc:title>Cups</dc:title></metadata>{manifest}</package>"),
            ),
            ("a.css", ".low { vertical-align: sub }"),
            (
                "a.xhtml",
                r#"<html><body><p>The café sold 10<sup>3</sup> cups of H<span class="low">2</span>O.</p></body></html>"#,
            ),
        ]),
    );
    assert_eq!((book.title.as_str(), lines(&book)[1]), ("Cups", sentence));
}
