use inquiro_testkit::{pdf_of, scanned_page, text_at};
use lopdf::{Dictionary, Object, Stream, dictionary};
use pdfboss_render::{GlyphPainting, RenderOptions, SubstituteSource};

use super::{lines, read, refusal, try_read};
use crate::{BlockKind, Document, Limits};

fn of_pages(pages: &[String]) -> Document {
    read("a.pdf", pdf_of(pages.to_vec(), |_| {}))
}

fn styled(font: &str, size: f32, x: f32, y: f32, text: &str) -> String {
    format!("BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET\n")
}

/// Lines from `top` down. Bars part each into cells, which start at `columns`.
fn rows(top: usize, columns: &[usize], rows: &[&str]) -> String {
    let row = |(at, row): (usize, &&str)| {
        row.split('|').zip(columns).map(|(cell, x)| text_at(*x, top - 15 * at, cell)).collect::<String>()
    };
    rows.iter().enumerate().map(row).collect()
}

fn first_page(pdf: &mut lopdf::Document) -> &mut Dictionary {
    let page = pdf.page_iter().next().unwrap();
    pdf.get_dictionary_mut(page).unwrap()
}

#[test]
fn words_and_figures_are_whole_however_they_were_drawn() {
    let glyphs = [
        (50.0, "$"),
        (56.7, "1"),
        (63.3, ","),
        (66.7, "6"),
        (64.0, " "),
        (73.4, "9"),
        (80.0, "6"),
        (86.7, " "),
        (90.0, "n"),
        (96.7, "et"),
    ];
    let by_glyph: String = glyphs.iter().map(|(x, glyph)| styled("F", 12.0, *x, 700.0, glyph)).collect();
    let raised = text_at(50, 660, "10") + &text_at(72, 660, "cells") + &styled("F", 8.0, 63.4, 664.0, "4");
    let broken = [
        "The long-term plan is for regular main\\255",
        "tenance of all the under-",
        "ground pipes, as a long-",
        "term aim.",
    ];
    let document = of_pages(&[by_glyph + &raised + &rows(620, &[50], &broken)]);
    let sentence =
        "The long-term plan is for regular maintenance of all the underground pipes, as a long-term aim.";
    assert_eq!(lines(&document), ["$1,696 net", "10⁴ cells", sentence]);
}

#[test]
fn columns_are_read_down_although_they_were_drawn_across() {
    let across = [
        "The ferry was laid up in May so that|on the night run. The new boat will",
        "the yard could replace both of its old|carry forty cars and will burn much",
        "engines, and the crew was moved to|less fuel than the one it replaces, as",
        "the relief boat, which has been used|the trustees were told in the spring.",
    ];
    let column = |side| across.map(|line| line.split('|').nth(side).unwrap()).join(" ");
    assert_eq!(lines(&of_pages(&[rows(700, &[50, 300], &across)])), [format!("{} {}", column(0), column(1))]);
}

#[test]
fn other_scripts_and_turned_pages_are_in_reading_order() {
    let shown = |y, text: &str| {
        format!(
            "BT /U 12 Tf 50 {y} Td <{}> Tj ET\n",
            text.encode_utf16().map(|code| format!("{code:04x}")).collect::<String>()
        )
    };
    let with_font = |encoding: &'static str, ordering: &'static str, map: Option<&'static str>| {
        move |pdf: &mut lopdf::Document| {
            let system = dictionary! {"Registry" => Object::string_literal("Adobe"), "Ordering" => Object::string_literal(ordering), "Supplement" => 0};
            let glyphs = dictionary! {"Type" => "Font", "Subtype" => "CIDFontType0", "BaseFont" => "Any", "CIDSystemInfo" => system};
            let mut font = dictionary! {"Type" => "Font", "Subtype" => "Type0", "Encoding" => encoding, "DescendantFonts" => vec![glyphs.into()]};
            map.into_iter().for_each(|map| {
                font.set("ToUnicode", pdf.add_object(Stream::new(dictionary! {}, map.into())))
            });
            first_page(pdf).set("Resources", dictionary! {"Font" => dictionary! {"U" => font}});
        }
    };
    let chinese = pdf_of(
        [shown(700, "白岩灯塔的高度为四十一米，每天") + &shown(686, "晚上点亮。")],
        with_font("UniGB-UCS2-H", "GB1", None),
    );
    assert_eq!(lines(&read("a.pdf", chinese)), ["白岩灯塔的高度为四十一米，每天晚上点亮。"]);
    let map = "1 begincodespacerange <0000> <ffff> endcodespacerange 2 beginbfrange <0020> <007e> <0020> <05d0> <05ea> <05d0> endbfrange";
    let drawn: String = "המגדל בן 14 שנה".chars().rev().collect();
    let hebrew = pdf_of([shown(700, &drawn)], with_font("Identity-H", "Identity", Some(map)));
    assert_eq!(lines(&read("a.pdf", hebrew)), ["המגדל בן 41 שנה"]);

    let table = rows(500, &[50, 200, 300], &["Port|Boats|Tonnes", "Skarn|12|900", "Birch|7|350"]);
    let turned = pdf_of([format!("0 1 -1 0 600 0 cm\n{table}")], |pdf| first_page(pdf).set("Rotate", 90));
    assert_eq!(
        lines(&read("a.pdf", turned)),
        ["| Port | Boats | Tonnes |", "| Skarn | 12 | 900 |", "| Birch | 7 | 350 |"]
    );
}

#[test]
fn margins_are_kept_apart_and_a_sentence_runs_on_over_them_and_over_footnotes() {
    let page = |number: usize, body: String| {
        text_at(50, 770, "Harbour rules") + &body + &text_at(300, 30, &number.to_string())
    };
    let opening = [
        "Boats of all kinds must be moored by dusk in the outer basin, where",
        "the charge for each night of the summer season has been raised to",
    ];
    let document = of_pages(&[
        page(
            1,
            styled("B", 18.0, 50.0, 720.0, "Dues")
                + &rows(690, &[50], &opening)
                + &styled("F", 8.0, 50.0, 80.0, "Yachts pay more."),
        ),
        page(2, text_at(50, 720, "14 pounds.")),
        page(3, text_at(50, 720, "That is all.")),
    ]);
    assert_eq!(document.margins, ["Harbour rules\n1", "Harbour rules\n2", "Harbour rules\n3"]);
    let content = &document.content;
    let blocks: Vec<&str> =
        content.layout.blocks.iter().map(|block| &content.text[block.bytes.clone()]).collect();
    assert_eq!(
        blocks,
        ["Dues", "Yachts pay more.", &format!("{}\n\u{c}14 pounds.", opening.join(" ")), "That is all."]
    );
    assert_eq!((content.pages().len(), content.outline()[0].page), (3, Some(1)));
}

pub(super) fn statement() -> Vec<u8> {
    let columns = [50, 290, 300, 370, 450, 520];
    let head = styled("B", 12.0, 50.0, 745.0, "Statement of Income")
        + &text_at(50, 728, "\\(In millions\\)")
        + &rows(700, &[315, 470], &["Third quarter|Year to date"])
        + &rows(685, &columns[2..], &["2024|2023|2024|2023"]);
    let first = [
        "Sales:",
        "    Tickets|$|1,200|1,100|3,400|3,150",
        "Losses on the sale of boats and of",
        "    other assets|||\\(12\\)||\\(40\\)",
        "Fuel||300|280|910|870",
    ];
    pdf_of(
        [
            head + &rows(665, &columns, &first),
            rows(745, &columns, &["Wages||410|400|1,230|1,190", "Dues||9||27|"]),
        ],
        |_| {},
    )
}

#[test]
fn each_figure_stands_under_its_own_header_also_on_the_next_page() {
    let document = read("a.pdf", statement());
    let header = "|  | Third quarter 2024 | Third quarter 2023 | Year to date 2024 | Year to date 2023 |";
    assert_eq!(
        lines(&document)[2..],
        [
            header,
            "| Sales: |  |  |  |  |",
            "| Tickets | $1,200 | 1,100 | 3,400 | 3,150 |",
            "| Losses on the sale of boats and of other assets |  | (12) |  | (40) |",
            "| Fuel | 300 | 280 | 910 | 870 |",
            header,
            "| Wages | 410 | 400 | 1,230 | 1,190 |",
            "| Dues | 9 |  | 27 |  |",
        ]
    );
    let tables: Vec<_> = document
        .content
        .layout
        .blocks
        .iter()
        .filter_map(|block| if let BlockKind::Table(table) = &block.kind { Some(table) } else { None })
        .collect();
    assert_eq!(
        tables.iter().map(|table| &table.caption).collect::<Vec<_>>(),
        ["Statement of Income; (In millions)"; 2]
    );
    assert_eq!(tables[0].groups, [(1..2, "Sales".into())]);
}

#[test]
fn a_range_is_one_figure_and_a_row_of_changes_belongs_to_the_row_above() {
    let outlook = [
        "|July|April",
        "Sales|$9.3B - $9.5B|$9.1B - $9.3B",
        "Percent change|3% to 5%|1% to 3%",
        "Costs|$7.0B - $7.2B|$6.9B - $7.1B",
        "Percent change|2% to 4%|0% to 2%",
    ];
    let document = of_pages(&[rows(700, &[50, 300, 450], &outlook)]);
    assert_eq!(lines(&document)[..2], ["|  | July | April |", "| Sales | $9.3B - $9.5B | $9.1B - $9.3B |"]);
    let BlockKind::Table(table) = &document.content.layout.blocks[0].kind else { panic!() };
    assert_eq!(table.groups, [(1..2, "Sales".into()), (3..4, "Costs".into())]);
}

#[test]
fn columns_that_their_header_does_not_tell_apart_are_paired_with_nothing() {
    let table = rows(
        700,
        &[50, 300, 370, 450, 520],
        &["|2024|2023|2024|2023", "Fuel|300|280|910|870", "Dues|9|8|27|25"],
    );
    let document = of_pages(&[table]);
    let BlockKind::Table(table) = &document.content.layout.blocks[0].kind else { panic!() };
    assert_eq!((table.caption.as_str(), table.header.len()), ("2024; 2023; 2024; 2023", 0));
    assert!(lines(&document).contains(&"| Fuel | 300 | 280 | 910 | 870 |"));
}

#[test]
fn a_wrapped_cell_stays_in_its_row_with_or_without_rules() {
    let columns = [55, 155, 355];
    let text = rows(700, &columns, &["Quay|Work|Cost"])
        + &rows(675, &columns, &["North|Renew the fenders and|900", "Wall|Paint Both Ladders|"])
        + &rows(635, &columns, &["South|Dredge the berth and|4,100", "|mark it|"]);
    let across = [715, 692, 652, 612].map(|y| format!("50 {y} m 420 {y} l S\n")).concat();
    let down = [50, 150, 350, 420].map(|x| format!("{x} 715 m {x} 612 l S\n")).concat();
    for page in [text.clone(), text + &across + &down] {
        assert_eq!(
            lines(&of_pages(&[page])),
            [
                "| Quay | Work | Cost |",
                "| North Wall | Renew the fenders and Paint Both Ladders | 900 |",
                "| South | Dredge the berth and mark it | 4,100 |"
            ]
        );
    }
}

#[test]
fn a_filled_field_follows_its_label() {
    let form = pdf_of([text_at(50, 700, "Boat:")], |pdf| {
        let field = |name: &str, value: &str, y: i64| {
            let area = [120, y, 300, y + 16].map(Object::from).to_vec();
            dictionary! {"Subtype" => "Widget", "FT" => "Tx", "T" => Object::string_literal(name), "V" => Object::string_literal(value), "Rect" => area}
        };
        let fields: Vec<Object> = [field("f1", "Alder", 696), field("Berth", "K4", 600)]
            .map(|field| pdf.add_object(field).into())
            .into();
        first_page(pdf).set("Annots", fields.clone());
        pdf.catalog_mut().unwrap().set("AcroForm", dictionary! {"Fields" => fields});
    });
    assert_eq!(lines(&read("a.pdf", form)), ["Boat: Alder", "Berth: K4"]);
}

#[test]
fn a_cover_gives_whose_it_is_what_it_is_and_its_period() {
    let cover = |lines: &[(f32, &str)]| {
        let page = lines
            .iter()
            .zip(0..)
            .map(|((size, text), at)| styled("B", *size, 100.0, 700.0 - 60.0 * at as f32, text));
        of_pages(&[
            page.collect(),
            rows(
                700,
                &[50],
                &["The ferries sailed on time all year, and carried more cars than ever before."; 9],
            ),
        ])
        .title
    };
    assert_eq!(
        cover(&[(14.0, "Alder Ferries Ltd"), (30.0, "Annual Report"), (12.0, "Year ended 31 March 2024")]),
        "Alder Ferries Ltd, Annual Report, Year ended 31 March 2024"
    );
    let filed = [
        (20.0, "A REGULATOR"),
        (20.0, "FORM 10-Q"),
        (12.0, "For the quarterly period ended June 30, 2024"),
        (16.0, "Alder Inc."),
    ];
    assert_eq!(cover(&filed), "Alder Inc., Form 10-Q, quarterly period ended June 30, 2024");
}

#[test]
fn a_scanned_page_is_read_or_else_named() {
    let sentence = "The deposit is 2,750 pounds.";
    let printed =
        pdfboss_core::Document::load(pdf_of([styled("F", 28.0, 50.0, 700.0, sentence)], |_| {})).unwrap();
    let options = RenderOptions {
        glyph_painting: GlyphPainting::Full,
        substitutes: SubstituteSource::Builtin,
        ..RenderOptions::default()
    };
    let image =
        pdfboss_render::render_page_with_options(&printed, &printed.page(0).unwrap(), 1.0, &options).unwrap();
    let grey: Vec<u8> = image.data.iter().step_by(4).copied().collect();
    let lease = pdf_of([text_at(50, 700, "The lease follows."), scanned_page(600, &grey)], |_| {});
    let notices = |document: &Document| {
        document.warnings.iter().map(|own| format!("{} {own}", own.code)).collect::<String>()
    };
    if crate::ocr_languages().is_err() {
        return assert!(notices(&read("a.pdf", lease)).starts_with("ocr_missing page 2"));
    }
    let document = read("a.pdf", lease.clone());
    assert!(
        lines(&document)[1].ends_with(sentence) && notices(&document).starts_with("read_by_ocr page 2"),
        "{document:?}"
    );
    assert_eq!(lines(&read("a.png", image.encode_png().unwrap())), [sentence]);
    let hurried =
        try_read("a.pdf", lease.clone(), &Limits { ocr_seconds: 0, ..Limits::default() }).unwrap().0.unwrap();
    assert!(notices(&hurried).starts_with("partly_read page 2"));
    assert!(
        refusal("a.pdf", lease, &Limits { pages: 1, ..Limits::default() })
            .contains("INQUIRO_MAX_DOCUMENT_PAGES")
    );
}
