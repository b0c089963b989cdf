//! Cuts a document's blocks into chunks: passages as the index holds them, with no source and no copy of a header.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use inquiro_documents::{Block, BlockKind, Content, Table, cells};
use inquiro_evidence::{Row, Source};
use inquiro_text::{Language, readable, sentences, shorten, terms_in};
use serde::{Deserialize, Serialize};

use crate::passage::{Kind, Passage, Sentence};

/// A chunk ends at the first paragraph break after this many bytes, and at any sentence after the second.
const CHUNK_BYTES: (usize, usize) = (500, 1100);
const MAX_SENTENCE_BYTES: usize = 900;
/// Each is read with its column's name, so a wider row is quoted in pieces.
const MAX_CELLS: usize = 50;
pub(crate) const MAX_LABEL_TERMS: usize = 8;
const MAX_LABEL_CHARS: usize = 200;
/// Of a table's caption and header, so that a wide header is not indexed again with each row.
const MAX_CONTEXT_TERMS: usize = 64;
const MAX_PARENTS: usize = 3;

#[derive(Serialize, Deserialize)]
pub(crate) struct Chunk {
    section: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    section_at: Option<(usize, Option<u32>)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    parents: Vec<String>,
    pub page: Option<u32>,
    pub start: usize,
    pub text: String,
    pieces: Vec<Piece>,
    /// Which of the document's blocks is the table that it is part of.
    pub table: Option<usize>,
}

/// A sentence, or a row or part of one.
#[derive(Serialize, Deserialize)]
struct Piece {
    bytes: Range<usize>,
    kind: Kind,
    starts_block: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    place: Option<Place>,
}

/// Where in its table a piece of a row lies.
#[derive(Serialize, Deserialize)]
struct Place {
    row: usize,
    column: usize,
    /// The row's first cell, for a piece that does not hold it.
    label: String,
    /// False for part of a cell that is too long to quote whole.
    has_bars: bool,
}

impl Chunk {
    pub fn table_in<'a>(&self, content: &'a Content) -> Option<&'a Table> {
        match &content.layout.blocks.get(self.table?)?.kind {
            BlockKind::Table(table) => Some(table),
            _ => None,
        }
    }

    pub fn has_prose(&self) -> bool {
        self.pieces.iter().any(|piece| piece.kind == Kind::Prose)
    }

    pub fn section(&self) -> &str {
        &self.section
    }

    /// What it stands under: its headings, and its table's caption.
    pub fn headings<'a>(&'a self, table: Option<&'a Table>) -> impl Iterator<Item = &'a String> {
        self.parents.iter().chain([&self.section]).chain(table.map(|table| &table.caption))
    }

    /// The terms that it is found by.
    pub fn terms(&self, language: Language, table: Option<&Table>) -> Vec<String> {
        let terms = |text: &str| terms_in(language, text);
        let mut found = terms(&self.section);
        found.extend(terms(&self.text));
        if let Some((table, place)) = table.zip(self.pieces.iter().find_map(|piece| piece.place.as_ref())) {
            let own = found.len();
            let names = table.header.iter().skip(place.column).filter(|_| self.pieces[0].place.is_some());
            let groups = groups_of(table, place.row).filter(|group| !self.text.contains(*group));
            for words in groups.chain([table.caption.as_str(), &place.label]).chain(names.map(String::as_str))
            {
                if found.len() - own >= MAX_CONTEXT_TERMS {
                    break;
                }
                found.extend(terms(words));
            }
            let label = |piece: &Piece| {
                let row = &self.text[piece.bytes.clone()];
                piece.place.as_ref().filter(|place| place.column == 0 && place.has_bars)?;
                label_term(&Row::label_terms(&row[cells(row).next()?]))
            };
            found.extend(self.pieces.iter().filter_map(label));
        }
        found
    }

    pub fn passage(&self, source: &Source, language: Language, table: Option<&Table>) -> Passage {
        let sentence = |piece: &Piece| Sentence {
            bytes: piece.bytes.clone(),
            kind: piece.kind,
            starts_block: piece.starts_block,
            row: table
                .zip(piece.place.as_ref())
                .map(|(table, place)| row(table, place, &self.text[piece.bytes.clone()])),
        };
        Passage {
            source: source.clone(),
            section: self.section.clone(),
            section_at: self.section_at,
            parents: self.parents.clone(),
            language,
            fit: None,
            page: self.page,
            start: self.start,
            text: self.text.clone(),
            sentences: self.pieces.iter().map(sentence).collect(),
        }
    }
}

/// One term for the whole of a row's label, so that a question which has it finds that row before any mention of it.
pub(crate) fn label_term(terms: &[String]) -> Option<String> {
    let is_words = terms.iter().any(|term| term.contains(char::is_alphabetic));
    // "Net assets" and "Assets, net" are one label.
    let in_order = || Vec::from_iter(BTreeSet::from_iter(terms.iter().map(String::as_str))).join("|");
    (is_words && terms.len() <= MAX_LABEL_TERMS).then(|| format!("|{}", in_order()))
}

fn groups_of(table: &Table, row: usize) -> impl Iterator<Item = &str> {
    table.groups.iter().filter(move |(rows, _)| rows.contains(&row)).map(|(_, label)| label.as_str())
}

fn row(table: &Table, place: &Place, text: &str) -> Row {
    let value = |cell: &str| readable(&cell.replace("\\|", "|"));
    let values: Vec<String> =
        if place.has_bars { cells(text).map(|cell| value(&text[cell])).collect() } else { vec![value(text)] };
    let name = |column: usize| table.header.get(column).cloned().unwrap_or_default();
    let label = (place.column > 0).then(|| (name(0), value(&place.label)));
    let mut cells: Vec<(String, String)> =
        label.into_iter().chain((place.column..).map(name).zip(values)).collect();
    if let Some((_, label)) = cells.first_mut() {
        let own = std::mem::take(label);
        *label = groups_of(table, place.row)
            .chain(Some(own.as_str()).filter(|own| !own.is_empty()))
            .collect::<Vec<_>>()
            .join(Row::GROUP_MARK);
    }
    if let ([], [(_, name), (_, value)]) = (table.header.as_slice(), cells.as_mut_slice())
        && !value.is_empty()
    {
        cells = vec![(std::mem::take(name), std::mem::take(value))];
    }
    cells.retain(|(_, value)| !value.is_empty());
    Row { caption: table.caption.clone(), cells }
}

/// One by one, since a large table has very many.
pub(crate) fn chunks(content: &Content) -> impl Iterator<Item = Chunk> {
    let (blocks, mut locate, mut heading) = (&content.layout.blocks, content.locator(), None);
    let parents = parents(blocks);
    let placed = blocks.iter().enumerate().flat_map(move |(at, block)| {
        heading = if matches!(block.kind, BlockKind::Heading(_)) { Some(at) } else { heading };
        let (heading, table) = (heading, matches!(block.kind, BlockKind::Table(_)).then_some(at));
        pieces(content, block, blocks.get(at + 1)).map(move |piece| (piece, heading, table))
    });
    let located = placed.map(move |(piece, heading, table)| {
        let (start, page) = locate(piece.bytes.start);
        (piece, start, (heading, table, page))
    });
    let (mut located, mut locate_heading) = (located.peekable(), content.locator());
    std::iter::from_fn(move || {
        let (first, start, own @ (heading, table, page)) = located.next()?;
        let offset = first.bytes.start;
        let fits = |(next, _, its): &(Piece, usize, _)| {
            *its == own
                && next.bytes.start - offset < if next.starts_block { CHUNK_BYTES.0 } else { CHUNK_BYTES.1 }
        };
        let mut pieces = vec![first];
        pieces.extend(std::iter::from_fn(|| located.next_if(fits)).map(|(piece, ..)| piece));
        let text = content.text[offset..pieces[pieces.len() - 1].bytes.end].to_owned();
        pieces
            .iter_mut()
            .for_each(|piece| piece.bytes = piece.bytes.start - offset..piece.bytes.end - offset);
        let section = heading.map(|at| content.heading(&blocks[at])).unwrap_or_default();
        let written = heading.map(|at| blocks[at].bytes.clone());
        let section_at = written
            .filter(|bytes| content.text[bytes.clone()] == section)
            .map(|bytes| locate_heading(bytes.start));
        let parent = |at: &usize| parents.get(at).copied();
        let above = std::iter::successors(heading.as_ref().and_then(parent), parent).take(MAX_PARENTS);
        let mut parents: Vec<String> = above.map(|at| content.heading(&blocks[at])).collect();
        parents.reverse();
        Some(Chunk { section, section_at, parents, page, start, text, pieces, table })
    })
}

/// For each heading that has one, the heading above it.
fn parents(blocks: &[Block]) -> HashMap<usize, usize> {
    let (mut open, mut parents) = (Vec::<(usize, u8)>::new(), HashMap::new());
    for (at, block) in blocks.iter().enumerate() {
        if let BlockKind::Heading(level) = block.kind {
            open.retain(|(_, above)| *above < level);
            parents.extend(open.last().map(|(parent, _)| (at, *parent)));
            open.push((at, level));
        }
    }
    parents
}

fn pieces<'a>(
    content: &'a Content,
    block: &'a Block,
    next: Option<&Block>,
) -> Box<dyn Iterator<Item = Piece> + 'a> {
    let (text, bytes) = (content.text.as_str(), block.bytes.clone());
    let in_sentences = |kind| {
        let whole = sentences(&text[bytes.clone()])
            .into_iter()
            .map(|own| bytes.start + own.start..bytes.start + own.end);
        Box::new(of_kind(text, whole.collect(), kind))
    };
    match &block.kind {
        BlockKind::Paragraph => in_sentences(Kind::Prose),
        BlockKind::ListItem => in_sentences(Kind::ListItem),
        BlockKind::Code => Box::new(of_kind(text, vec![bytes], Kind::Code)),
        // A heading with nothing under it is still worth finding.
        BlockKind::Heading(level) => match next.map(|next| &next.kind) {
            Some(BlockKind::Heading(next_level)) if next_level <= level => in_sentences(Kind::Prose),
            Some(_) => Box::new(std::iter::empty()),
            None => in_sentences(Kind::Prose),
        },
        BlockKind::Table(table) => {
            let head = text[bytes.start..table.rows_start]
                .trim_end()
                .rsplit_once('\n')
                .map_or(0, |(names, _)| names.len());
            let mut start = table.rows_start;
            let lines = text[start..bytes.end].split_inclusive('\n').filter_map(move |line| {
                let row = line.trim_start_matches(['>', ' ', '\t']).trim_end();
                let own = start + line.trim_end().len().max(row.len()) - row.len();
                start += line.len();
                (!row.is_empty()).then_some(own..own + row.len())
            });
            let rows = lines.enumerate().flat_map(move |(row, line)| row_pieces(text, line, row));
            Box::new(
                of_kind(
                    text,
                    Vec::from_iter(std::iter::once(bytes.start..bytes.start + head)),
                    Kind::TableHead,
                )
                .chain(rows),
            )
        }
    }
}

fn of_kind(text: &str, whole: Vec<Range<usize>>, kind: Kind) -> impl Iterator<Item = Piece> {
    let parts = whole.into_iter().flat_map(move |whole| short_enough(text, whole));
    parts.enumerate().map(move |(at, bytes)| Piece { bytes, kind, starts_block: at == 0, place: None })
}

fn short_enough(text: &str, whole: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (mut start, end) = (whole.start, whole.start + text[whole].trim_end().len());
    std::iter::from_fn(move || {
        start = end - text[start..end].trim_start().len();
        let mut cut = Some(end).filter(|end| start < *end)?;
        if end - start > MAX_SENTENCE_BYTES {
            let head = &text[start..text.floor_char_boundary(start + MAX_SENTENCE_BYTES)];
            cut = start + head.rfind('\n').or(head.rfind(' ')).filter(|at| *at > 0).unwrap_or(head.len());
        }
        Some(std::mem::replace(&mut start, cut)..cut)
    })
}

fn row_pieces(text: &str, line: Range<usize>, row: usize) -> Vec<Piece> {
    let cells: Vec<Range<usize>> =
        cells(&text[line.clone()]).map(|cell| line.start + cell.start..line.start + cell.end).collect();
    let (mut pieces, mut column) = (Vec::new(), 0);
    while let Some(first) = cells.get(column) {
        let fitting = cells[column..]
            .iter()
            .take(MAX_CELLS)
            .take_while(|cell| cell.end - first.start <= MAX_SENTENCE_BYTES)
            .count();
        let label = if column > 0 {
            &text[cells[0].start
                ..text.floor_char_boundary(cells[0].end.min(cells[0].start + MAX_SENTENCE_BYTES))]
        } else {
            ""
        };
        // A label with nothing beside it heads the rows under it, and says nothing itself.
        let is_head = cells.len() > 1
            && cells[1..].iter().all(|cell| text[cell.clone()].trim().is_empty())
            && fitting > 0
            && first.len() < MAX_LABEL_CHARS;
        let kind = if is_head { Kind::TableHead } else { Kind::TableRow };
        let piece = |bytes, has_bars| {
            let place = Place { row, column, label: shorten(label, MAX_LABEL_CHARS), has_bars };
            Piece { bytes, kind, starts_block: true, place: Some(place) }
        };
        if fitting == 0 {
            let sentences = sentences(&text[first.clone()])
                .into_iter()
                .map(|own| first.start + own.start..first.start + own.end);
            pieces.extend(
                sentences.flat_map(|whole| short_enough(text, whole)).map(|bytes| piece(bytes, false)),
            );
        } else {
            let start = if column == 0 { line.start } else { first.start - 1 };
            let end =
                if column + fitting == cells.len() { line.end } else { cells[column + fitting - 1].end };
            pieces.push(piece(start..end, true));
        }
        column += fitting.max(1);
    }
    pieces
}

#[cfg(test)]
mod tests {
    use inquiro_evidence::Source;

    use super::*;

    fn split(source: &Source, text: &str) -> Vec<Passage> {
        let content = Content::of_markdown(text.into());
        chunks(&content)
            .map(|chunk| chunk.passage(source, Language::English, chunk.table_in(&content)))
            .collect()
    }

    fn rows_read(text: &str) -> Vec<String> {
        let sentences = split(&Source::default(), text).into_iter().flat_map(|passage| passage.sentences);
        sentences.filter_map(|sentence| Some(sentence.row?.text())).collect()
    }

    #[test]
    fn a_row_is_read_with_its_header_and_caption() {
        let table =
            "Sales\n\n| | North 2022 | North 2023 |\n|-|-|-|\n| A\\|B | | 2 |\n\nAll amounts in EUR million.";
        assert_eq!(rows_read(table), ["Sales; All amounts in EUR million — A|B; North 2023: 2"]);
        let pairs = "| | |\n|-|-|\n| Founded | 1990 |\n| Seat | Eastwick |";
        assert_eq!(rows_read(pairs), ["Founded: 1990", "Seat: Eastwick"]);
    }

    #[test]
    fn each_piece_of_a_wide_row_has_its_label_and_its_own_columns() {
        let line = |cell: &dyn Fn(usize) -> String| (0..120).map(cell).collect::<Vec<_>>().join("|");
        let lines = [line(&|n| format!("q{n}")), line(&|_| "-".into()), line(&|n| format!("a{n}"))];
        let rows = rows_read(&lines.join("\n"));
        assert_eq!(rows.len(), 3);
        assert!(
            rows[2].starts_with("q0: a0; q100: a100; ") && rows[2].ends_with("q119: a119"),
            "{}",
            rows[2]
        );
    }

    #[test]
    fn follows_the_structure_of_the_text() {
        let text = "# Tower\n\nIt is *tall*. It is\nold.\n\n- One [item](u).\n\nMore.\n\n```\nlet a = 1;\n```\n\
            \u{c}## Keepers\n\n| a | b |\n|---|---|\n| 1 | 2 |\n";
        let passages = split(&Source::default(), text);
        let outline: Vec<_> = passages
            .iter()
            .flat_map(|p| {
                (0..p.sentences.len())
                    .map(|i| (p.section.as_str(), p.page, p.sentences[i].kind, p.sentence(i)))
            })
            .collect();
        assert_eq!(
            outline,
            [
                ("Tower", Some(1), Kind::Prose, "It is *tall*."),
                ("Tower", Some(1), Kind::Prose, "It is\nold."),
                ("Tower", Some(1), Kind::ListItem, "One [item](u)."),
                ("Tower", Some(1), Kind::Prose, "More."),
                ("Tower", Some(1), Kind::Code, "```\nlet a = 1;\n```"),
                ("Keepers", Some(2), Kind::TableHead, "| a | b |"),
                ("Keepers", Some(2), Kind::TableRow, "| 1 | 2 |"),
            ]
        );
    }

    #[test]
    fn every_span_equals_its_slice_of_any_text() {
        let long = "é".repeat(700);
        let bits = [
            "word ",
            "Añ. ",
            "灯台。",
            "😀",
            "\n",
            "\n\n",
            "\u{c}",
            "# ",
            "- ",
            "> ",
            "`",
            "```\n",
            "| a |\n|-|\n",
            "| b | c |\n",
            "[x](y)",
            "*",
            "    ",
            "<b>",
            "\u{a0}",
            "\t",
            "---\n",
            "&amp;",
            "\\",
            "[x]: y\n",
            "\u{2028}",
            &long,
        ];
        for seed in 0..400 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let text: String = (0..rng.usize(..40)).map(|_| *rng.choice(&bits).unwrap()).collect();
            let chars: Vec<char> = text.chars().collect();
            for passage in split(&Source::default(), &text) {
                for index in 0..passage.sentences.len() {
                    let span = passage.span(index..=passage.sentences.len() - 1);
                    assert_eq!(span.quote, String::from_iter(&chars[span.start..span.end]), "seed {seed}");
                    span.as_read();
                }
            }
        }
    }
}
