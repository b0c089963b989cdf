//! Requests to summarise a document, or a section of one.

use std::sync::LazyLock;

use regex::Regex;

use crate::{one_line, pattern, terms};

static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    let english = r"summari[sz]e|sum up|tl;?dr(?: of)?|(?:(?:give|write|make|provide|prepare)(?: me| us)? )?(?:an? )?(?:\w+ )?(?:summary|overview)(?: of)?|(?:what (?:are|is)|give me|list) the (?:(?:main|key) (?:points|takeaways|ideas)|gist) (?:of|in|from)";
    let others = "fass(?:e|en sie)?|resum(?:e|a|ir)|résumez?|(?:кратко )?(?:перескажи|изложи|резюмируй)(?:те)?|(?:hãy )?tóm tắt";
    pattern(&format!(
        r"(?i)^(?:briefly )?(?:(?:{english}|{others})\b(?<a>.*)|what(?:'s| is| are)(?<b>.+) about\W*|what does(?<c>.+) (?:say|cover)\W*|(?:请|帮我)*(?:总结|概括)(?:一下)?(?<d>.*)|(?<e>.*)요약.*)$"
    ))
});
static SECTION: LazyLock<Regex> = LazyLock::new(|| {
    let kind = "section|chapter|part|item|appendix|annex|article|clause|note|abschnitt|kapitel|sección|capítulo|раздел|mục";
    pattern(&format!(
        r#"(?i)(?:\b(?:{kind})|§) ?(?<number>[0-9]+[a-z]?(?:\.[0-9]+)*|(?-i:[IVX]+|[A-Z]))\b|^ ?(?:the )?["“]?(?<before>.+?)["”]? (?:section|chapter)\b|\b(?:section|chapter) (?:on |about |called |titled )?["“]?(?<after>.+?)["”]?(?: (?:of|in|from) |\W*$)"#
    ))
});
/// Words that stand for any document.
static ANY_DOCUMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:(?:annual |whole |entire |attached |uploaded )*(?:doc(?:ument)?|file|pdf|paper|report|text|article|attachment|memo|notes?|page|filing|contract)s?|dokuments?|documento|документ|tài liệu)\b|[这這]?[个份篇些]?(?:文[档件章]|报告)|문서",
    )
});
static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\bin (?:\w+ ){1,3}(?:sentences?|words|paragraphs?|bullets?|points|lines?)\b|\b(?:briefly|zusammen|diese[ns]?|este|этот|này|이|를|을)\b",
    )
});

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Summary {
    /// The words that say which document. Empty for "this document".
    pub document: String,
    /// Its number or its heading. Empty for the whole.
    pub section: String,
    /// It speaks of a document or a section, and not only of a topic that might be a title.
    pub is_of_a_text: bool,
}

impl Summary {
    pub fn asked_by(question: &str) -> Option<Self> {
        let found = REQUEST.captures(question.trim())?;
        let target = FILLER.replace_all(found.iter().skip(1).flatten().next()?.as_str(), " ");
        let section = SECTION
            .captures(&target)
            .and_then(|found| Some(one_line(found.iter().skip(1).flatten().next()?.as_str())));
        let rest = SECTION.replace(&target, " ");
        let document = one_line(&ANY_DOCUMENT.replace_all(&rest, " "));
        let document = if terms(&document).is_empty() { String::new() } else { document };
        let is_of_a_text = section.is_some() || document.is_empty() || ANY_DOCUMENT.is_match(&rest);
        Some(Self { document, section: section.unwrap_or_default(), is_of_a_text })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_names_a_document_and_a_section() {
        let read =
            |question| Summary::asked_by(question).map(|own| (terms(&own.document).join(" "), own.section));
        for (question, document, section) in [
            ("What is this file about?", "", ""),
            ("Fasse dieses Dokument zusammen.", "", ""),
            ("Give me a short summary of chapter 4.2 of the harbour plan", "harbour plan", "4.2"),
            (
                "Summarize the Known Risks section of the Alder annual report in three sentences.",
                "alder",
                "Known Risks",
            ),
        ] {
            assert_eq!(read(question), Some((document.into(), section.into())), "{question}");
        }
        assert_eq!(read("Who wrote the summary?"), None);
    }
}
