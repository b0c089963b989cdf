//! A Word document as Markdown: its headings, paragraphs, lists, tables and notes.

use std::io::{Cursor, read_to_string};

use roxmltree::Node;
use zip::ZipArchive;

use super::{DocumentError, damaged};
use crate::table;

/// How a file with a password starts: it is then no zip archive.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

pub(super) fn text(bytes: &[u8]) -> Result<String, DocumentError> {
    if bytes.starts_with(COMPOUND_FILE) {
        return Err(DocumentError::Encrypted);
    }
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut blocks = Vec::new();
    for (part, is_needed) in [("document", true), ("footnotes", false), ("endnotes", false)] {
        let xml = match archive.by_name(&format!("word/{part}.xml")) {
            Ok(file) => read_to_string(file).map_err(damaged)?,
            Err(error) if is_needed => return Err(damaged(error)),
            Err(_) => continue,
        };
        push_blocks(roxmltree::Document::parse(&xml).map_err(damaged)?.root(), &mut blocks);
    }
    blocks.retain(|block| !block.is_empty());
    Ok(blocks.join("\n\n"))
}

fn push_blocks(node: Node, blocks: &mut Vec<String>) {
    for child in node.children() {
        match child.tag_name().name() {
            "p" => blocks.push(paragraph(child)),
            "tbl" => {
                blocks.push(table::markdown(
                    child.children().filter(|row| row.has_tag_name("tr")).map(cells).collect(),
                ));
            }
            _ => push_blocks(child, blocks),
        }
    }
}

fn cells(row: Node) -> Vec<String> {
    let cells = row.children().filter(|child| child.has_tag_name("tc"));
    cells.map(|cell| named(cell, "p").map(words).collect::<Vec<_>>().join(" ")).collect()
}

fn paragraph(paragraph: Node) -> String {
    let style = named(paragraph, "pStyle")
        .flat_map(|style| style.attributes())
        .next()
        .map(|name| name.value().to_lowercase());
    let mark = match style.as_deref().unwrap_or_default() {
        "title" => "# ",
        style if style.starts_with("heading") || named(paragraph, "outlineLvl").next().is_some() => "## ",
        _ if named(paragraph, "numPr").next().is_some() => "- ",
        _ => "",
    };
    Some(words(paragraph))
        .filter(|words| !words.is_empty())
        .map(|words| format!("{mark}{words}"))
        .unwrap_or_default()
}

/// Deleted text is in other elements, so tracked changes read as accepted.
fn words(paragraph: Node) -> String {
    let is_copy = |node: &Node| {
        node.ancestors().any(|above| matches!(above.tag_name().name(), "Fallback" | "moveFrom"))
    };
    let pieces = paragraph.descendants().filter(|node| !is_copy(node)).filter_map(|node| {
        match node.tag_name().name() {
            "t" => node.text(),
            "tab" | "br" | "cr" | "p" => Some(" "),
            "noBreakHyphen" => Some("-"),
            _ => None,
        }
    });
    pieces.collect::<String>().trim().to_owned()
}

fn named<'a, 'input>(node: Node<'a, 'input>, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>> {
    node.descendants().filter(move |inner| inner.has_tag_name(name))
}
