//! What a page says by its markup alone, and plain text would lose: raised figures, equations and list numbers.

use anydoc::model::MarkerKind;
use dom_query::{Document as Page, NodeRef};
use inquiro_text::{one_line, subscript, superscript};

pub(super) fn write_out(page: &Page) {
    let replace = |selector: &str, text_of: &dyn Fn(&NodeRef) -> Option<String>| {
        for node in page.select(selector).nodes().iter().rev() {
            if let Some(text) = text_of(node) {
                node.replace_with(&page.tree.new_text(text));
            }
        }
    };
    // Typeset equations come twice, once only for the eye.
    page.select(".katex-html").remove();
    page.select("[style*='display: none'] > math").parent().remove_attr("style");
    replace("math", &|node| Some(format!("${}$", one_line(&equation(node)))));
    let is_mark = |node: &NodeRef| Some(node.text()).filter(|text| text.trim().chars().count() <= 12);
    let raised = "sup, [style*='vertical-align:super' i], [style*='vertical-align: super' i], \
        span[style*='position:relative'][style*=';top:-']";
    replace(raised, &|node| Some(superscript(&is_mark(node)?)));
    replace("sub", &|node| Some(subscript(&is_mark(node)?)));
    replace("s, del, strike", &|node| {
        Some(format!("~~{}~~", one_line(&node.text()))).filter(|text| text.len() > 4)
    });
    page.root().normalize();
}

/// MathML as LaTeX, which the page often has beside it.
fn equation(node: &NodeRef) -> String {
    let own = dom_query::Selection::from(*node).select_single("annotation[encoding='application/x-tex']");
    let own = node.attr("alttext").or(own.exists().then(|| own.text())).filter(|_| node.has_name("math"));
    if let Some(latex) = own {
        return latex.to_string();
    }
    let parts: Vec<String> = node.element_children().iter().map(equation).collect();
    match (node.node_name().as_deref().unwrap_or_default(), parts.as_slice()) {
        ("annotation" | "annotation-xml", _) => String::new(),
        ("mfrac", [above, below]) => format!("\\frac{{{above}}}{{{below}}}"),
        ("msup" | "mover", [base, raised]) => format!("{base}^{{{raised}}}"),
        ("msub" | "munder", [base, lowered]) => format!("{base}_{{{lowered}}}"),
        ("msubsup" | "munderover", [base, lowered, raised]) => format!("{base}_{{{lowered}}}^{{{raised}}}"),
        ("mroot", [base, degree]) => format!("\\sqrt[{degree}]{{{base}}}"),
        ("msqrt", _) => format!("\\sqrt{{{}}}", parts.join(" ")),
        (_, []) => node.text().trim().to_owned(),
        _ => parts.join(" ").trim().to_owned(),
    }
}

/// The items of an `ol`, each with the number that a browser shows.
pub(super) fn numbered_items<'a>(list: &NodeRef<'a>) -> Vec<(NodeRef<'a>, String)> {
    let items: Vec<NodeRef> =
        list.element_children().into_iter().filter(|item| item.has_name("li")).collect();
    let number = |node: &NodeRef, name: &str| node.attr(name)?.trim().parse::<i64>().ok();
    let kind = match list.attr("type").as_deref() {
        Some("a") => MarkerKind::LowerAlpha,
        Some("A") => MarkerKind::UpperAlpha,
        Some("i") => MarkerKind::LowerRoman,
        Some("I") => MarkerKind::UpperRoman,
        _ => MarkerKind::Decimal,
    };
    let (first, step) = if list.has_attr("reversed") { (items.len() as i64, -1) } else { (1, 1) };
    let mut next = number(list, "start").unwrap_or(first);
    let numbered = |item: NodeRef<'a>| {
        let own = number(&item, "value").unwrap_or(next);
        next = own.saturating_add(step);
        (item, u64::try_from(own).map_or_else(|_| format!("{own}."), |own| kind.label(own)))
    };
    items.into_iter().map(numbered).collect()
}
