//! `{name}` placeholders in a subtask's description.

use std::sync::LazyLock;

use regex::{Captures, Regex};

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{|\}\}|\{([\w.\-]+)\}").expect("a fixed pattern"));

pub fn names(template: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER.captures_iter(template).filter_map(|found| found.get(1)).map(|name| name.as_str())
}

/// Replaces each name that has a value. Values are never read as templates.
pub fn fill<'a>(template: &str, value_of: impl Fn(&str) -> Option<&'a str>) -> String {
    let replace = |found: &Captures| match found.get(1) {
        Some(name) => value_of(name.as_str()).unwrap_or(&found[0]).to_owned(),
        None => found[0][..1].to_owned(),
    };
    PLACEHOLDER.replace_all(template, replace).into_owned()
}

/// Puts other template text in the place of some names, and leaves the rest a template.
pub fn substitute(template: &str, text_for: impl Fn(&str) -> Option<String>) -> String {
    let replace = |found: &Captures| {
        found.get(1).and_then(|name| text_for(name.as_str())).unwrap_or(found[0].to_owned())
    };
    PLACEHOLDER.replace_all(template, replace).into_owned()
}

/// The template that stands for exactly `text`.
pub fn escape(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_in_single_braces_are_replaced() {
        let template = r#"Is {{x}} or {"a": 1} in {city}?"#;
        assert_eq!(names(template).collect::<Vec<_>>(), ["city"]);
        assert_eq!(fill(template, |_| Some("{city}!")), r#"Is {x} or {"a": 1} in {city}!?"#);
        assert_eq!(fill(&escape("{a} {{b}} }{"), |_| Some("no")), "{a} {{b}} }{");
    }
}
