//! Finds each table's title and unit in the text around it.

use std::sync::LazyLock;

use inquiro_text::{pattern, readable, sentences, shorten};
use regex::Regex;

use crate::content::{Block, BlockKind, Content, PAGE_BREAK};

const MAX_PART_BYTES: usize = 240;
const MAX_PARTS: usize = 4;
/// How many blocks above a table its unit may stand, when other tables come between.
const UNIT_REACH: usize = 12;

static NOTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^\W*(?:table|notes?\W*:|all (?:figures|amounts)|figures|amounts|in (?:thousand|[mb]illion)s)\b",
    )
});
static UNIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:thousand|[mb]illion)s\b|\bin \S{1,4} (?:thousand|[mb]illion)\b|['’(]000s?\b")
});

static UNIT_NOTE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\([^()]{8,120}\)"));

pub(crate) fn names_unit(text: &str) -> bool {
    UNIT.is_match(text)
}

pub(crate) fn add_to(mut content: Content) -> Content {
    for at in 0..content.layout.blocks.len() {
        let Some(found) = caption(&content, at) else { continue };
        if let BlockKind::Table(table) = &mut content.layout.blocks[at].kind {
            // A unit or the start of a date in the corner is about the whole table, and does not name its labels.
            let is_note = |corner: &&mut String| {
                names_unit(corner) || corner.ends_with(',') || corner.to_lowercase().ends_with(" ended")
            };
            let corner = table
                .header
                .first_mut()
                .filter(is_note)
                .map(std::mem::take)
                .filter(|note| !found.contains(note.trim_end_matches(',')));
            let corner = corner.unwrap_or_default().trim_end_matches(',').to_owned();
            let parts = [found, std::mem::take(&mut table.caption), corner];
            let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
            table.caption = shorten(&parts.join("; "), 4 * MAX_PART_BYTES);
        }
    }
    content
}

/// None unless the block at `at` is a table.
fn caption(content: &Content, at: usize) -> Option<String> {
    let blocks = &content.layout.blocks;
    let BlockKind::Table(table) = &blocks[at].kind else { return None };
    let text = |block: &Block| &content.text[block.bytes.clone()];
    let is_new_page =
        |at: usize| content.text[blocks[at - 1].bytes.end..blocks[at].bytes.start].contains(PAGE_BREAK);
    if let Some(BlockKind::Table(earlier)) = at.checked_sub(1).map(|before| &blocks[before].kind)
        && is_new_page(at)
        && earlier.header.get(1..) == table.header.get(1..)
        && table.caption.is_empty()
        && !table.header.is_empty()
    {
        return Some(earlier.caption.clone());
    }
    // The document's own title says nothing about one table, unless its page holds nothing else.
    let has_pages = content.text.ends_with(PAGE_BREAK);
    let above = (0..at).rev().map(|before| (before, &blocks[before])).take(UNIT_REACH);
    let above = above
        .take_while(|(before, block)| has_pages || (*before, &block.kind) != (0, &BlockKind::Heading(1)));
    let mut parts: Vec<&str> = Vec::new();
    let mut is_under_heading = false;
    for (before, block) in above.clone().take(MAX_PARTS) {
        let is_nearest = parts.iter().all(|part| names_unit(part) && part.starts_with('('));
        match block.kind {
            _ if is_new_page(before + 1) && !(parts.is_empty() && text(block).ends_with(':')) => break,
            BlockKind::Heading(_) => is_under_heading = true,
            BlockKind::Paragraph if !is_under_heading && text(block).len() > MAX_PART_BYTES => {
                parts.extend(lead_in(text(block)).filter(|_| is_nearest));
                break;
            }
            BlockKind::Paragraph if !is_under_heading && (is_nearest || !text(block).ends_with('.')) => {}
            _ => break,
        }
        parts.push(text(block));
    }
    parts.reverse();
    let is_short = |block: &&Block| block.kind == BlockKind::Paragraph && block.bytes.len() <= MAX_PART_BYTES;
    let note = blocks.get(at + 1).filter(is_short).map(text).filter(|note| NOTE.is_match(note));
    let belongs_to_next = matches!(blocks.get(at + 2), Some(Block { kind: BlockKind::Table(_), .. }));
    parts.extend(note.filter(|_| !belongs_to_next && !is_new_page(at + 1)));
    let tidy = |part: &&str| shorten(readable(part).trim_end_matches([':', '.']), MAX_PART_BYTES);
    let mut parts: Vec<String> = parts.iter().map(tidy).collect();
    if !parts.iter().chain(&table.header).chain([&table.caption]).any(|part| names_unit(part)) {
        // It may be early in the paragraph that leads to the table.
        let lead = above.clone().next().filter(|(_, block)| block.kind == BlockKind::Paragraph);
        let in_lead = lead.and_then(|(_, block)| {
            UNIT_NOTE.find_iter(text(block)).map(|note| note.as_str()).filter(|note| names_unit(note)).last()
        });
        let is_prose =
            |block: &Block| !matches!(block.kind, BlockKind::Table(_)) && text(block).ends_with('.');
        let near = above.take_while(|(before, block)| !is_new_page(before + 1) && !is_prose(block));
        // A unit does not reach out of its section. The levels of a PDF's headings only follow their fonts.
        let notes = near.filter(|(before, block)| {
            !matches!(block.kind, BlockKind::Table(_)) && (has_pages || is_in_section_of(blocks, *before, at))
        });
        let mut notes = notes.map(|(_, block)| text(block));
        parts.extend(
            in_lead
                .or_else(|| notes.find(|note| note.starts_with('(') && names_unit(note)))
                .as_ref()
                .map(tidy),
        );
    }
    Some(parts.join("; "))
}

fn is_in_section_of(blocks: &[Block], note: usize, table: usize) -> bool {
    let level = |block: &Block| if let BlockKind::Heading(level) = block.kind { Some(level) } else { None };
    let own = blocks[..note].iter().rev().take(UNIT_REACH).find_map(level).unwrap_or(0);
    blocks[note + 1..table].iter().filter_map(level).all(|later| later > own)
}

/// The end of a long paragraph: its last line if that stands by itself, or else its last sentence.
fn lead_in(paragraph: &str) -> Option<&str> {
    let line = paragraph.lines().next_back()?;
    let last = &paragraph[sentences(paragraph).last()?.start..];
    let stands_alone = NOTE.is_match(line);
    Some(if stands_alone { line } else { last })
        .filter(|end| end.len() <= MAX_PART_BYTES || end.ends_with(':'))
}

#[cfg(test)]
mod tests {
    use crate::{BlockKind, Content};

    fn captions(text: &str) -> Vec<String> {
        let text = text.replace("TABLE", "\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n");
        let caption = |kind| if let BlockKind::Table(table) = kind { Some(table.caption) } else { None };
        Content::of_markdown(text).layout.blocks.into_iter().filter_map(|block| caption(block.kind)).collect()
    }

    #[test]
    fn a_wrapped_paragraph_gives_a_caption_that_starts_a_sentence() {
        let story = "The ferries sail all year. ".repeat(10);
        for (end, caption) in [
            ("They stop at\nNorthby in winter. These are the facts:", "These are the facts"),
            ("These are the\nfacts:", "These are the facts"),
            ("Report for the year\nTable 2. Facts", "Table 2. Facts"),
        ] {
            assert_eq!(captions(&format!("{story}{end}TABLE")), [caption]);
        }
    }

    #[test]
    fn a_unit_reaches_the_tables_under_it_and_no_further() {
        let text = "# Report\n\n## Sales\n\n(In millions)TABLE\u{c}TABLE\u{c}(In thousands)TABLECostsTABLEIt rained.TABLE";
        let sales = "Sales; (In millions)";
        assert_eq!(captions(text), [sales, sales, "(In thousands)", "Costs; (In thousands)", "It rained"]);
        assert_eq!(
            captions("## Sales\n\n(In millions)TABLE### NorthTABLE## FleetTABLE")[1..],
            ["North; (In millions)", "Fleet"]
        );
        assert_eq!(captions("SalesTABLEAll amounts in EUR million."), ["Sales; All amounts in EUR million"]);
    }
}
