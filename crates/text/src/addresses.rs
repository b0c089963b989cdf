//! Web addresses in text. A Markdown viewer makes a link of any that it finds.

use std::sync::LazyLock;

use regex::Regex;

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"(?:https?|ftp|file)://|www\.|mailto:|(?:[a-z0-9-]+\.)+(?:com|org|net|io|gov|edu)/";
    crate::pattern(&format!(r#"(?i)(?-u:\b)(?:{start})[^\s<>"“”`，。]*[^\s<>"“”`，。.,;:!?')\]]"#))
});

fn bare(address: &str) -> &str {
    address.split_once("://").map_or(address, |(_, rest)| rest).trim_end_matches('/')
}

/// The addresses in `text` that `known` does not have, whole or as the start of a path.
pub fn missing_from<'a>(text: &'a str, known: &str) -> Vec<&'a str> {
    let is_known = |own: &str| {
        let mut rests =
            ADDRESS.find_iter(known).filter_map(|other| bare(other.as_str()).strip_prefix(bare(own)));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['/', '#', '?']))
    };
    ADDRESS.find_iter(text).map(|found| found.as_str()).filter(|own| !is_known(own)).collect()
}

/// `text` with an ellipsis for each of those.
pub fn only_known(text: &str, known: &str) -> String {
    let kept = |found: &regex::Captures| match missing_from(&found[0], known).is_empty() {
        true => found[0].to_owned(),
        false => "…".to_owned(),
    };
    ADDRESS.replace_all(text, kept).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_may_be_cut_short_but_not_added_to() {
        let known = "https://harbour.example/tides/2020";
        let text = "See (http://harbour.example/tides), https://harbour.example/tides/2020?k=1, \
            https://harbour.ex, www.other.example and other.com/x. Not a.conf/b.conf.";
        assert_eq!(
            missing_from(text, known),
            [
                "https://harbour.example/tides/2020?k=1",
                "https://harbour.ex",
                "www.other.example",
                "other.com/x"
            ]
        );
        assert_eq!(only_known("見るhttps://other.example/a。", known), "見る…。");
    }
}
