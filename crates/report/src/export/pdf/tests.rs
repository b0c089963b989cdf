use super::lines::Link;
use super::sheet::{BOTTOM, LEFT, Mark, Sheet, WIDTH};
use super::{FontFile, Shaper, blocks, lines, render_with};
use crate::export::document::{Block, Document, Inline, Line, Section, Style};

fn line(text: &str) -> Line {
    vec![Inline::Text(text.into(), Style::default())]
}

fn document(blocks: Vec<Block>) -> Document {
    Document { sections: vec![Section { blocks, ..Section::default() }], ..Document::default() }
}

fn lay_out(blocks: Vec<Block>) -> Sheet {
    blocks::lay_out(&document(blocks), &mut Shaper::new(&FontFile::bundled()).unwrap())
}

/// The lines of each page as they are drawn, from left to right. None but its number may leave the margins.
fn drawn(sheet: &Sheet) -> Vec<Vec<String>> {
    let text = |mark: &Mark| {
        let Mark::Text { x, baseline, letters } = mark else { return None };
        let text: String = letters.iter().map(|letter| letter.cluster.text.as_str()).collect();
        assert!(*x > LEFT - 0.1 && x + lines::width(letters) < LEFT + WIDTH + 0.1, "{text}");
        assert!(*baseline < BOTTOM || text.contains(" / "), "{text}");
        Some(text)
    };
    sheet.pages.iter().map(|marks| marks.iter().filter_map(text).collect()).collect()
}

#[test]
fn a_table_goes_on_over_pages_with_its_header_and_loses_nothing() {
    let mut rows = vec![vec![line("Tower"), line("Notes")]];
    rows.extend((0..60).map(|at| vec![line(&format!("Row{at}")), line(&"lamp ".repeat(at))]));
    rows.push(vec![line(&"w".repeat(300)), line(&"lamp ".repeat(3000))]);
    let pages = drawn(&lay_out(vec![Block::Table(rows)]));
    assert!(pages.len() > 5);
    let with_rows = pages.iter().filter(|page| page.concat().contains("lamp"));
    assert!(with_rows.into_iter().all(|page| page[..2] == ["Tower", "Notes"]));
    let all = pages.concat().concat();
    assert_eq!(all.matches("lamp").count(), 3000 + (0..60).sum::<usize>());
    assert_eq!(all.matches("Row").count(), 60);
}

#[test]
fn columns_that_do_not_fit_go_on_below_beside_the_first() {
    let row = |name: &str| Vec::from_iter((0..20).map(|at| line(&format!("{name}{at:02},000"))));
    let page = drawn(&lay_out(vec![Block::Table(vec![row("h"), row("c")])])).concat();
    let count = |cell: &str| page.iter().filter(|own| *own == cell).count();
    assert!(count("c00,000") > 1);
    assert!((1..20).all(|at| count(&format!("c{at:02},000")) == 1));
}

#[test]
fn a_right_to_left_line_is_drawn_from_its_end_and_its_figures_are_not() {
    let sheet = lay_out(vec![Block::Paragraph(line("אבג 125 דה"))]);
    assert_eq!(drawn(&sheet)[0][0], "הד 125 גבא");
    assert!(matches!(sheet.pages[0][0], Mark::Text { x, .. } if x > LEFT + WIDTH / 2.0));
}

#[test]
fn a_citation_never_starts_a_line() {
    for length in 90..110 {
        let mut words = line(&"i ".repeat(length));
        words.push(Inline::Citation(7));
        for mark in &lay_out(vec![Block::Paragraph(words)]).pages[0] {
            let Mark::Text { letters, .. } = mark else { continue };
            assert!(letters.first().is_none_or(|first| first.look.link != Some(Link::Passage(7))));
        }
    }
}

#[test]
fn a_script_with_no_font_is_refused_by_name_and_a_sign_is_written_as_its_number() {
    let render = |text| render_with(&document(vec![Block::Paragraph(line(text))]), fontdb::Database::new);
    let refusal = render("The 灯台 of ไทย").unwrap_err().to_string();
    assert!(refusal.contains("the Han script (台, U+53F0), the Thai script"), "{refusal}");
    assert!(render("A tower 🗼\u{fe0f}, φως, свет, نور\0\u{200d}\u{ffff}").unwrap().starts_with(b"%PDF"));
    assert_eq!(drawn(&lay_out(vec![Block::Paragraph(line("A 🗼"))]))[0][0], "A [U+1F5FC]");
}
