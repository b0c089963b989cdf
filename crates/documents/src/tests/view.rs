use std::ops::Range;

use inquiro_testkit::{pdf_of, pdf_table, scanned_page, text_at};
use lopdf::Object;
use serde_json::{Value, json};

use super::{Members, read};
use crate::view::{PageImage, Placement};
use crate::{Content, Limits};

fn last(content: &Content, words: &str) -> Range<usize> {
    let start = content.text.rfind(words).unwrap_or_else(|| panic!("{words} is not in {}", content.text));
    start..start + words.len()
}

fn draw_with(content: &Content, file: &[u8], page: u32, words: &str, limits: &Limits) -> PageImage {
    let request = content.page_request(page, last(content, words)).unwrap();
    crate::pdf::draw(file.into(), &request, limits, &mut Members::default()).unwrap()
}

fn draw(file: &[u8], page: u32, words: &str) -> PageImage {
    draw_with(&read("a.pdf", file).content, file, page, words, &Limits::default())
}

/// Each box's left, top, right and bottom, in points of a page whose longer side is 800.
#[track_caller]
fn check(image: &PageImage, expected: &[[f32; 4]]) {
    let [width, height] = [image.width, image.height].map(|pixels| pixels as f32 * 0.4);
    let found = Vec::from_iter(image.boxes.iter().map(|own| {
        [own.left * width, own.top * height, (own.left + own.width) * width, (own.top + own.height) * height]
    }));
    let is_near = found.concat().iter().zip(expected.concat()).all(|(a, b)| (a - b).abs() < 7.0);
    assert!(
        image.placement == Placement::Whole && found.len() == expected.len() && is_near,
        "{:?} {found:?}",
        image.placement
    );
}

#[test]
fn the_box_is_on_the_passage_however_the_page_is_turned_or_cropped() {
    let page = text_at(100, 700, "The reef is long. The lamp is gas.");
    let turned = [
        (0, [173.0, 90.0, 259.0, 103.0]),
        (90, [697.0, 173.0, 710.0, 259.0]),
        (180, [321.0, 697.0, 407.0, 710.0]),
        (270, [90.0, 321.0, 103.0, 407.0]),
    ];
    for (degrees, expected) in turned {
        let file = pdf_of([page.clone()], |pdf| {
            let page = pdf.page_iter().next().unwrap();
            let page = pdf.get_dictionary_mut(page).unwrap();
            page.set("Rotate", degrees);
            page.set("CropBox", [20, 0, 600, 800].map(Object::from).to_vec());
        });
        check(&draw(&file, 1, "The lamp is gas."), &[expected]);
    }
    let sideways = pdf_of([format!("q 0 1 -1 0 800 0 cm {page} Q")], |_| {});
    check(&draw(&sideways, 1, "The lamp is gas."), &[[90.0, 521.0, 103.0, 607.0]]);
}

#[test]
fn words_that_a_page_has_twice_are_marked_where_they_were_quoted() {
    let lines = ["At Skarn all is well. The lamp is gas.", "At Holm it is not so. The lamp is gas."];
    let file = pdf_of([text_at(50, 500, lines[1]) + &text_at(50, 700, lines[0])], |_| {});
    let content = read("a.pdf", file.clone()).content;
    let is_holm_last = content.text.find("Holm") > content.text.find("Skarn");
    let image = draw(&file, 1, "The lamp is gas.");
    assert_eq!((image.boxes.len(), image.boxes[0].top > 0.3), (1, is_holm_last));
}

#[test]
fn a_row_is_marked_across_its_table_even_when_it_was_drawn_by_columns() {
    let rows: [&[&str]; 4] =
        [&["Item", "2024", "2023"], &["Oil", "120", "110"], &["Wicks", "120", "110"], &["Glass", "7", "9"]];
    let cell = |at: usize| text_at(50 + 130 * (at / 4), 670 - 16 * (at % 4), rows[at % 4][at / 4]);
    for file in [pdf_table("Costs", &rows), pdf_of([(0..12).map(cell).collect()], |_| {})] {
        check(&draw(&file, 1, "| Wicks | 120 | 110 |"), &[[50.0, 152.0, 330.0, 165.0]]);
    }
}

#[test]
fn a_passage_is_marked_on_each_of_its_pages_and_on_no_other() {
    let pages = ["The keeper rowed out to", "the reef. It was calm.", "Fog."];
    let file = pdf_of(pages.map(|line| text_at(50, 400, line)), |_| {});
    let content = read("a.pdf", file.clone()).content;
    let passage = last(&content, "rowed").start..last(&content, "reef.").end;
    assert_eq!(content.pages_of(passage.clone()), Some((1, 2)));
    let blocks = json!(content.excerpt(passage.clone(), 0, None).blocks);
    assert_eq!(
        json!([blocks[2]["page"], blocks[3]["text"][0]]),
        json!([2, {"text": "the reef.", "is_marked": true}])
    );
    let words = &content.text[passage];
    check(&draw(&file, 1, words), &[[114.0, 390.0, 180.0, 403.0]]);
    check(&draw(&file, 2, words), &[[50.0, 390.0, 94.0, 403.0]]);
    assert_eq!(draw(&file, 3, words).placement, Placement::Elsewhere);
    assert!([0, 4].iter().all(|page| content.page_request(*page, 0..0).is_none()));
}

#[test]
fn a_scan_has_boxes_only_where_ocr_finds_the_words() {
    let printed = pdf_of(["BT /F 28 Tf 50 700 Td (Rent is due. The deposit is held.) Tj ET".into()], |_| {});
    let pdf = pdfboss_core::Document::load(printed.clone()).unwrap();
    let options = pdfboss_render::RenderOptions {
        glyph_painting: pdfboss_render::GlyphPainting::Full,
        substitutes: pdfboss_render::SubstituteSource::Builtin,
        ..Default::default()
    };
    let image = pdfboss_render::render_page_with_options(&pdf, &pdf.page(0).unwrap(), 1.0, &options).unwrap();
    let scan = pdf_of([scanned_page(600, &Vec::from_iter(image.data.into_iter().step_by(4)))], |_| {});
    let (content, words) = (read("a.pdf", printed).content, "The deposit is held.");
    let unread = draw_with(&content, &scan, 1, words, &Limits { ocr_seconds: 0, ..Limits::default() });
    assert!(unread.placement == Placement::Unplaced && unread.boxes.is_empty() && !unread.bytes.is_empty());
    if crate::ocr_languages().is_ok() {
        let text = read("a.pdf", scan.clone()).content.text;
        check(&draw(&scan, 1, &text[text.find("The").unwrap()..]), &[[206.0, 76.0, 445.0, 107.0]]);
    }
}

fn excerpt(text: &str, words: &str, context: usize) -> Value {
    let content = Content::of_markdown(text.into());
    json!(content.excerpt(last(&content, words), context, None))
}

#[test]
fn markdown_is_given_as_blocks_in_which_links_images_and_html_are_only_words() {
    let text = "## Dues\n\nA **bold é** [link](javascript:x) ![pic](//a/b.png) <b>&amp;\n\n2. Tea\n\n| A | B |\n|-|-|\n| 1\\|2 | 3 |";
    let piece = |text: &str| json!([{"text": text}]);
    let paragraph = json!([
        {"text": "A "}, {"text": "bold ", "styles": ["strong"]}, {"text": "é", "is_marked": true, "styles": ["strong"]},
        {"text": " li", "is_marked": true}, {"text": "nk pic <b>&"},
    ]);
    assert_eq!(
        excerpt(text, "é** [li", 1000)["blocks"],
        json!([
            {"kind": "heading", "level": 2, "text": piece("Dues")},
            {"kind": "paragraph", "text": paragraph},
            {"kind": "item", "depth": 0, "marker": "2.", "text": piece("Tea")},
            {"kind": "table", "header": [piece("A"), piece("B")], "rows": [[piece("1|2"), piece("3")]]},
        ])
    );
}

#[test]
fn a_long_table_is_cut_to_whole_rows_under_its_header() {
    let rows: String = (100..900).map(|at| format!("| {at} | x |\n")).collect();
    let cut = excerpt(&format!("| N | X |\n|-|-|\n{rows}"), "| 500 | x |", 5);
    let table = &cut["blocks"][0];
    let firsts = Vec::from_iter(table["rows"].as_array().unwrap().iter().map(|row| &row[0][0]["text"]));
    assert_eq!(json!([firsts, table["header"][0][0]["text"]]), json!([["499", "500", "501"], "N"]));
    assert_eq!(json!([cut["has_more_before"], cut["has_more_after"]]), json!([true, true]));
}

#[test]
fn no_text_or_passage_makes_an_excerpt_panic() {
    let parts = [
        "é", "灯", "\n", "\n\n", "|", "|-|\n", "`", "```", "*", "> ", "- ", "# ", "\\", "&lt;", "[", "](a)",
        " ", "\u{c}", "\r", "\t",
    ];
    for seed in 0..3000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let content = Content::of_markdown((0..40).map(|_| parts[rng.usize(..parts.len())]).collect());
        let start = rng.usize(..40);
        let passage = content.bytes_of(start..rng.usize(start..=40)).unwrap();
        let excerpt = content.excerpt(passage.clone(), rng.usize(..60), None);
        assert!(!json!(excerpt).to_string().contains("\\f"), "seed {seed}");
        assert!(content.pages_of(passage).is_none_or(|(first, last)| first <= last), "seed {seed}");
    }
}
