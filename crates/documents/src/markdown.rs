//! Finds the blocks of a text that is Markdown already, or plain. The text itself stays as it is.

use std::ops::Range;

use inquiro_text::readable;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::caption;
use crate::content::{Block, BlockKind, Content, Layout, PAGE_BREAK, Table, cells};

impl Content {
    pub fn of_markdown(text: String) -> Self {
        let (mut blocks, mut start) = (Vec::new(), 0);
        for page in text.split(PAGE_BREAK) {
            push_blocks(&text, start..start + page.len(), &mut blocks);
            start += page.len() + 1;
        }
        caption::add_to(Self { text, layout: Layout { blocks } })
    }
}

fn push_blocks(text: &str, page: Range<usize>, blocks: &mut Vec<Block>) {
    let (mut kind, mut list_depth, mut is_open, mut covered) = (BlockKind::Paragraph, 0, false, 0);
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
    for (event, range) in Parser::new_ext(&text[page.clone()], options).into_offset_iter() {
        let bytes = page.start + range.start..page.start + range.end;
        let whole_block = match &event {
            Event::End(TagEnd::List(_)) => None,
            // Inside something that has been taken whole. An end has the range of its start.
            _ if bytes.start < covered => continue,
            Event::Start(Tag::Table(_)) => Some(table(text, bytes.clone())),
            Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::MetadataBlock(_)) => {
                // Plain text is often indented, and is no less prose for it.
                Some(if is_wordy(&text[bytes.clone()]) { BlockKind::Paragraph } else { BlockKind::Code })
            }
            _ => None,
        };
        match event {
            _ if let Some(kind) = whole_block => {
                (covered, is_open) = (bytes.end, false);
                blocks.push(Block { bytes, kind });
            }
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. } | Tag::Image { .. })
            | Event::Text(_)
            | Event::Code(_)
            | Event::InlineHtml(_) => {
                covered = bytes.end;
                match blocks.last_mut() {
                    Some(open) if is_open => open.bytes.end = bytes.end,
                    _ => blocks.push(Block { bytes, kind: kind.clone() }),
                }
                is_open = true;
            }
            Event::Start(_) | Event::End(_) => {
                list_depth += i32::from(matches!(event, Event::Start(Tag::List(_))));
                list_depth -= i32::from(matches!(event, Event::End(TagEnd::List(_))));
                kind = match event {
                    Event::Start(Tag::Heading { level, .. }) => BlockKind::Heading(level as u8),
                    _ if list_depth > 0 => BlockKind::ListItem,
                    _ => BlockKind::Paragraph,
                };
                is_open = false;
            }
            _ => {}
        }
    }
}

fn table(text: &str, bytes: Range<usize>) -> BlockKind {
    let head: Vec<&str> = text[bytes.clone()].split_inclusive('\n').take(2).collect();
    let names = head.first().map_or("", |line| line.trim());
    let header: Vec<String> = cells(names).map(|cell| readable(&names[cell].replace("\\|", "|"))).collect();
    BlockKind::Table(Table::new(&header, bytes.start + head.concat().len()).into())
}

fn is_wordy(block: &str) -> bool {
    let marks = block.chars().filter(|c| "`~{}<>=;_/\\|#:()[]".contains(*c)).count();
    !block.starts_with(['`', '~', '-', '+', '<']) && marks * 40 < block.len()
}
