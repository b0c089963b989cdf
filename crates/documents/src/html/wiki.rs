//! The body of a MediaWiki page. It has no menus, so all of it is read but the parts that lead elsewhere.

use dom_query::{Document as Page, NodeRef, Selection};
use inquiro_text::one_line;

use super::{marks, whole};
use crate::document::Document;

const NOT_CONTENT: &str = ".mw-editsection, .reference, .references, .reflist, .navbox, .vertical-navbox, .sidebar, .hatnote, \
    .ambox, .sistersitebox, .toc, .noprint, .mw-empty-elt, .sortkey, style";
const HIDDEN: &str = "[style*='display:none'], [style*='display: none']";

pub(crate) fn read(markup: &str) -> Document {
    let page = Page::from(markup);
    page.select(NOT_CONTENT).remove();
    // A formula's text is hidden behind its picture, until it is written out.
    marks::write_out(&page);
    page.select(HIDDEN).remove();
    page.select("table.infobox").nodes().iter().for_each(|infobox| write_as_lines(&page, infobox));
    Document::of(whole(&page.html()))
}

/// An infobox has labelled values and no columns, so as a table its first row would head them all.
fn write_as_lines(page: &Page, infobox: &NodeRef) {
    let infobox = Selection::from(*infobox);
    infobox.select("br").nodes().iter().for_each(|end| end.insert_after(&page.tree.new_text(" ")));
    infobox
        .select("li:not(:last-child)")
        .nodes()
        .iter()
        .for_each(|item| item.insert_after(&page.tree.new_text("; ")));
    let rows = infobox.select("caption, tr");
    let lines: Vec<String> =
        rows.nodes().iter().filter(|row| !Selection::from(**row).select("tr").exists()).map(line).collect();
    let markup = lines.iter().map(|line| format!("<p>{}</p>", html_escape::encode_text(line)));
    infobox.replace_with_html(markup.collect::<String>());
}

fn line(row: &NodeRef) -> String {
    let parts = if row.has_name("tr") { row.element_children() } else { vec![*row] };
    let texts = parts.iter().map(|part| one_line(&part.text())).filter(|text| !text.is_empty());
    texts.collect::<Vec<_>>().join(": ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn infoboxes_tables_and_formulas_stay_and_what_leads_elsewhere_goes() {
        let markup = r##"<div class="mw-parser-output"><div class="hatnote">For the rock, see Skarn.</div>
            <style>.infobox{float:right}</style><table class="infobox vcard"><caption>Skarn Light</caption><tbody>
            <tr><td colspan="2"><img src="a.jpg"></td></tr>
            <tr><th>Height</th><td>41&#160;m<sup class="reference"><a href="#n">[1]</a></sup></td></tr>
            <tr><th>Keepers</th><td><ul><li>Ilse Varn</li><li>Bo &lt;b&gt; Rusk</li></ul></td></tr>
            <tr><th>First<br>lit</th><td>1871<span style="display:none">(1871-01-01)</span></td></tr></tbody></table>
            <div class="mw-heading"><h2>Range</h2><span class="mw-editsection">[<a href="#e">edit</a>]</span></div>
            <p>It is <span class="mwe-math-element"><span style="display: none;"><math alttext="2h"></math></span><img alt="2h"></span>.</p>
            <table class="wikitable"><tr><th>Year</th><th>Miles</th></tr><tr><td>1871</td><td>12</td></tr><tr><td>1950</td><td>19</td></tr></table>
            <ol class="references"><li>A book.</li></ol><div class="navbox">Other lights</div></div>"##;
        let text = super::read(markup).content.text;
        let lines: Vec<&str> =
            text.lines().filter(|line| !line.is_empty() && !line.contains("---")).collect();
        let wanted = [
            "Skarn Light",
            "Height: 41 m",
            "Keepers: Ilse Varn; Bo <b> Rusk",
            "First lit: 1871",
            "## Range",
            "It is $2h$.",
            "| Year | Miles |",
            "| 1871 | 12 |",
            "| 1950 | 19 |",
        ];
        assert_eq!(lines, wanted);
    }
}
