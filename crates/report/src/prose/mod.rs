//! Reads a writer's Markdown into the tree, and gives it back for mending. Links and images keep only their words.

mod marks;
mod sentences;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::{Block, DraftClaim, Quotes, Section, Shape};
use marks::Mark;
use sentences::Line;

/// What stands before the first heading is a section without one.
pub fn read(markdown: &str, quotes: &Quotes) -> Vec<Section> {
    let (markdown, marks) = marks::take(markdown);
    let mut reader = Reader { marks: &marks, quotes, state: State::default() };
    Parser::new_ext(&markdown, Options::ENABLE_TABLES).for_each(|event| reader.take(event));
    let State { mut sections, section, .. } = reader.state;
    sections.push(section);
    sections.retain(|section| section.claims().next().is_some());
    sections
}

/// For text that is to have no headings.
pub fn read_blocks(markdown: &str, quotes: &Quotes) -> Vec<Block> {
    read(markdown, quotes).into_iter().flat_map(|section| section.blocks).collect()
}

pub fn write(block: &Block, quotes: &Quotes) -> String {
    let item = |claims: &Vec<DraftClaim>| {
        Vec::from_iter(claims.iter().map(|own| marks::written(own, quotes))).join(" ")
    };
    let items: Vec<String> = block.items.iter().map(item).collect();
    let lines = match &block.shape {
        Shape::Paragraph => items,
        Shape::Code { language } => {
            block.claims().map(|code| format!("```{language}\n{}\n```", code.text)).collect()
        }
        Shape::Bullets => items.iter().map(|item| format!("- {item}")).collect(),
        Shape::Steps { counts_on } => (1 + usize::from(*counts_on)..)
            .zip(items)
            .map(|(number, item)| format!("{number}. {item}"))
            .collect(),
        Shape::Table { corner, columns, rows } => {
            let line = |label: &str, cells: &[String]| {
                format!(
                    "| {label} | {} |",
                    Vec::from_iter(cells.iter().map(|cell| cell.replace('|', r"\|"))).join(" | ")
                )
            };
            let body =
                rows.iter().zip(items.chunks(columns.len().max(1))).map(|(label, cells)| line(label, cells));
            [line(corner, columns), format!("|{}", "---|".repeat(columns.len() + 1))]
                .into_iter()
                .chain(body)
                .collect()
        }
    };
    lines.join("\n")
}

struct Reader<'a> {
    marks: &'a [Mark],
    quotes: &'a Quotes<'a>,
    state: State,
}

#[derive(Default)]
struct State {
    sections: Vec<Section>,
    section: Section,
    text: String,
    language: String,
    /// The lists that the text is inside, each as its next block would be.
    lists: Vec<Shape>,
    opens_item: bool,
    /// How many blocks the section had when the last of them was begun as a list.
    open_list: Option<usize>,
    rows: Vec<Vec<String>>,
}

impl Reader<'_> {
    fn take(&mut self, event: Event) {
        let state = &mut self.state;
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => state.text += &text,
            Event::Code(code) => state.text += &format!("`{code}`"),
            Event::SoftBreak | Event::HardBreak => state.text.push(' '),
            Event::Start(Tag::CodeBlock(kind)) => {
                self.end_text();
                let info = if let CodeBlockKind::Fenced(info) = &kind { info.as_ref() } else { "" };
                self.state.language = info.chars().take_while(char::is_ascii_alphanumeric).take(20).collect();
            }
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => state.text.push(marks::BOLD),
            Event::End(TagEnd::Heading(_)) => {
                state.open_list = None;
                let heading = Line::of(&std::mem::take(&mut state.text), self.marks).text();
                state
                    .sections
                    .push(std::mem::replace(&mut state.section, Section { heading, blocks: vec![] }));
            }
            Event::Start(Tag::List(first)) => {
                self.end_text();
                // Two counts, one inside the other, would be mistaken for each other once they stand side by side.
                let is_inner = self.state.lists.iter().any(|shape| *shape != Shape::Bullets);
                let steps = first.filter(|_| !is_inner).map(|first| Shape::Steps { counts_on: first > 1 });
                self.state.lists.push(steps.unwrap_or(Shape::Bullets));
                self.state.open_list = None;
            }
            Event::Start(Tag::Item) => state.opens_item = true,
            Event::End(TagEnd::List(_)) => {
                state.lists.pop();
                state.open_list = None;
            }
            Event::End(TagEnd::CodeBlock) => self.end_code(),
            Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::HtmlBlock) => self.end_text(),
            Event::Start(Tag::TableHead | Tag::TableRow) => state.rows.push(vec![]),
            Event::End(TagEnd::TableCell) => {
                state.rows.last_mut().into_iter().for_each(|row| row.push(std::mem::take(&mut state.text)));
            }
            Event::End(TagEnd::Table) => self.end_table(),
            _ => {}
        }
    }

    fn end_text(&mut self) {
        let State { section, text, lists, open_list, opens_item, .. } = &mut self.state;
        let claims = Line::of(&std::mem::take(text), self.marks).claims(self.quotes);
        if claims.is_empty() {
            return;
        }
        let list = lists.last_mut().filter(|_| std::mem::take(opens_item));
        match (list, section.blocks.len()) {
            (Some(_), count) if *open_list == Some(count) => section.blocks[count - 1].items.push(claims),
            (Some(shape), count) => {
                section.blocks.push(Block { shape: shape.clone(), items: vec![claims] });
                *open_list = Some(count + 1);
                if let Shape::Steps { counts_on } = shape {
                    *counts_on = true;
                }
            }
            (None, _) => section.blocks.push(Block { shape: Shape::Paragraph, items: vec![claims] }),
        }
    }

    /// An example rests on what its section has cited.
    fn end_code(&mut self) {
        let State { section, text, language, .. } = &mut self.state;
        let is_shown = |c: &char| {
            !(c.is_control() || [marks::OPEN, marks::CLOSE].contains(c)) || ['\n', '\t'].contains(c)
        };
        // Nothing in it may end its fence.
        let text =
            std::mem::take(text).trim_end().chars().filter(is_shown).collect::<String>().replace("```", "");
        let premises = Vec::from_iter(section.claims());
        let code = DraftClaim { is_code: true, ..DraftClaim::concluding(text, &premises) };
        section.blocks.push(Block {
            shape: Shape::Code { language: std::mem::take(language) },
            items: vec![vec![code]],
        });
    }

    fn end_table(&mut self) {
        let all = std::mem::take(&mut self.state.rows);
        let Some((head, body)) = all.split_first() else { return };
        let label = |text: &String| Line::of(text, self.marks).text();
        let columns: Vec<String> = head.iter().skip(1).map(label).collect();
        let corner = head.first().map(label).unwrap_or_default();
        let (mut rows, mut items) = (Vec::new(), Vec::new());
        for (row, cells) in body.iter().filter_map(|row| row.split_first()) {
            let marked = Line::of(row, self.marks);
            let row = marked.text();
            let named = if corner.is_empty() { row.clone() } else { format!("{corner}: {row}") };
            let cell = |(column, text): (&String, &String)| {
                Vec::from_iter(Line::of(text, self.marks).cell(
                    format!("{named}: {column}"),
                    &marked,
                    self.quotes,
                ))
            };
            items.extend(columns.iter().zip(cells).map(cell));
            rows.push(row);
        }
        self.state.section.blocks.push(Block { shape: Shape::Table { corner, columns, rows }, items });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ClaimKind::*;
    use crate::tests::topics;

    const MEMO: &str = "**Buy the Birch now, please.** [judgement 2] It is *newer* [2]. Alder Inc. sold 120 boats.[1] `a[0]` grew by 25% [1, 2; = (150-120)/120*100]. \
        **So** it [leads](http://elsewhere.example). [inference 2]\n\n### Risks [1]\n\n1. **Age.** The hull is old. [9]\n   - It leaks. [1-2]\n\n\
        | | 2020 | 2021 |\n|-|-|-|\n| **Boats** [1] | 120 | — |";

    #[test]
    fn each_sentence_gets_its_own_marks() {
        let topics = topics(&["Alder sold 120 boats.", "Birch sold 150 boats."]);
        let sections = read(MEMO, &Quotes::of(&topics, &[]));
        assert_eq!(Vec::from_iter(sections.iter().map(|own| own.heading.as_str())), ["", "Risks"]);
        let claims = Vec::from_iter(sections.iter().flat_map(Section::claims));
        let read = Vec::from_iter(claims.iter().map(|own| (own.statement(), own.kind, own.spans.len())));
        let expected = [
            ("Buy the Birch now, please.", Judgement, 1),
            ("It is newer.", Fact, 1),
            ("Alder Inc. sold 120 boats.", Fact, 1),
            ("`a[0]` grew by 25%.", Fact, 2),
            ("So it leads.", Inference, 1),
            ("Age. The hull is old.", Fact, 0),
            ("It leaks.", Fact, 2),
            ("Boats: 2020: 120", Fact, 1),
        ];
        assert_eq!(read, expected.map(|(text, kind, spans)| (text.to_owned(), kind, spans)));
        assert_eq!(
            (claims[3].own_calculations[0].value, claims[4].lead.as_str(), claims[5].lead.as_str()),
            (25.0, "So", "Age.")
        );
    }

    #[test]
    fn a_mark_after_an_abbreviation_leaves_one_stop() {
        let topics = topics(&["Alder sold 120 boats."]);
        let blocks = read_blocks("It sold in the U.S. [1]. Sales grew [1].", &Quotes::of(&topics, &[]));
        let read = Vec::from_iter(blocks[0].claims().map(|own| (own.text.as_str(), own.spans.len())));
        assert_eq!(read, [("It sold in the U.S.", 1), ("Sales grew.", 1)]);
    }

    #[test]
    fn what_stands_inside_a_step_keeps_its_place() {
        let quotes = Quotes::of(&[], &[]);
        let steps = "1. Moor.\n2. Run this:\n\n   ```sh\n   moor\n   ```\n\n   It is quick.\n3. Check:\n   1. the hull\n   2. the mast\n4. Leave.";
        let blocks = Vec::from_iter(read_blocks(steps, &quotes).iter().map(|block| write(block, &quotes)));
        assert_eq!(
            blocks,
            [
                "1. Moor.\n2. Run this:",
                "```sh\nmoor\n```",
                "It is quick.",
                "2. Check:",
                "- the hull\n- the mast",
                "2. Leave."
            ]
        );
    }

    #[test]
    fn an_example_keeps_its_lines_and_its_brackets() {
        let topics = topics(&["Arrays are indexed from zero."]);
        let blocks = read_blocks(
            "Index from zero [1]:\n\n```rust,ignore\nlet a = [0];\n  a[0]\n```",
            &Quotes::of(&topics, &[]),
        );
        let code = &blocks[1].items[0][0];
        assert_eq!((code.text.as_str(), code.spans.len()), ("let a = [0];\n  a[0]", 1));
        assert_eq!(blocks[1].shape, Shape::Code { language: "rust".into() });
    }

    #[test]
    fn a_block_is_read_back_as_it_was() {
        let topics = topics(&["Alder sold 120 boats.", "Birch sold 150 boats."]);
        let quotes = Quotes::of(&topics, &[]);
        for block in read_blocks(&MEMO.replace("[9]", "[1]"), &quotes) {
            assert_eq!(read_blocks(&write(&block, &quotes), &quotes), [block]);
        }
    }

    #[test]
    fn any_text_can_be_read() {
        let topics = topics(&["One."]);
        let quotes = Quotes::of(&topics, &[]);
        let pieces = [
            "[1]",
            "[",
            "]",
            "**",
            "`",
            "\n```\n",
            "\n",
            "\n\n",
            "|",
            "|-|-|",
            "- ",
            "\n1. ",
            "\n   ",
            ".",
            "。",
            " ",
            "É",
            "# ",
            "&#xe000;",
            "[1-99999999999999999999]",
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let text: String = (0..14).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            let blocks = read_blocks(&text, &quotes);
            assert!(
                blocks.iter().flat_map(Block::claims).all(|own| own.text.starts_with(&own.lead)),
                "{text:?}"
            );
        }
    }
}
