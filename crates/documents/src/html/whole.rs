//! All the text of a page that has no menus to leave out, such as a message's body.

use dom_query::{Document as Page, NodeRef, Selection};

use super::{marks, tables};
use crate::builder::Builder;
use crate::content::Content;

const BLOCKS: &str = "address article aside blockquote caption dd details div dl dt figcaption figure footer header \
    hr li main ol p section summary table td th tr ul";

pub(crate) fn whole(markup: &str) -> Content {
    let page = Page::from(markup);
    page.select("head, script, style, template").remove();
    marks::write_out(&page);
    let mut walk = Walk::default();
    walk.children(&page.root());
    walk.end_block();
    walk.builder.finish()
}

pub(super) fn heading_level(node: &NodeRef) -> Option<u8> {
    node.node_name()?.strip_prefix('h')?.parse().ok()
}

#[derive(Default)]
struct Walk {
    builder: Builder,
    line: String,
    list_depth: usize,
    /// The number, if any, of the list item whose text has not been written yet.
    item: Option<Option<String>>,
}

impl Walk {
    fn children(&mut self, node: &NodeRef) {
        node.children().iter().for_each(|child| self.node(child));
    }

    fn node(&mut self, node: &NodeRef) {
        let Some(name) = node.node_name() else {
            return self.line.extend(node.is_text().then(|| node.text().replace('\n', " ")));
        };
        match &*name {
            "br" => self.line.push('\n'),
            _ if let Some(level) = heading_level(node) => self.end_block().heading(level, &node.text()),
            "pre" => self.end_block().code(&node.text()),
            "table" if tables::is_data(&Selection::from(*node)) => {
                tables::DataTable::of(&Selection::from(*node)).write(self.end_block())
            }
            "ol" => {
                self.list(marks::numbered_items(node).into_iter().map(|(item, number)| (item, Some(number))))
            }
            "ul" => self.list(node.element_children().into_iter().map(|item| (item, None))),
            "code" | "tt" => self.line += &format!("`{}`", node.text().replace('\n', " ")),
            _ if BLOCKS.split(' ').any(|block| *block == *name) => {
                self.end_block();
                self.children(node);
                self.end_block();
            }
            _ => self.children(node),
        }
    }

    fn list<'a>(&mut self, items: impl Iterator<Item = (NodeRef<'a>, Option<String>)>) {
        self.end_block();
        self.list_depth += 1;
        for (item, number) in items {
            self.item = Some(number);
            self.node(&item);
        }
        (self.list_depth, self.item) = (self.list_depth - 1, None);
    }

    fn end_block(&mut self) -> &mut Builder {
        let line = std::mem::take(&mut self.line);
        match self.item.take_if(|_| !line.trim().is_empty()) {
            Some(number) => self.builder.list_item(self.list_depth - 1, number.as_deref(), &line),
            None => self.builder.paragraph(&line),
        }
        &mut self.builder
    }
}
