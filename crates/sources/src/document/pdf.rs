use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use pdf_extract::{Document as Pdf, PlainTextOutput, output_doc_page};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::pdf_tables::{self, MarkRuns};
use super::{DocumentError, damaged};
use crate::passage::PAGE_BREAK;

static BROKEN_WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\p{Ll})-\n(\p{Ll})").expect("a fixed pattern"));

/// Page by page, so that one that cannot be read leaves a blank and the others keep their numbers.
pub(super) fn text(bytes: &[u8]) -> Result<String, DocumentError> {
    let mut pdf = Pdf::load_mem(bytes).or_else(|_| mended(bytes))?;
    // Many files are encrypted only to restrict printing, and open with an empty password.
    if pdf.is_encrypted() && pdf.decrypt("").is_err() {
        return Err(DocumentError::Encrypted);
    }
    let read_page = |number: u32| {
        let mut text = String::new();
        let read = catch_unwind(AssertUnwindSafe(|| {
            output_doc_page(&pdf, &mut MarkRuns::new(PlainTextOutput::new(&mut text)), number)
        }));
        (tidy(&pdf_tables::resolve(&text)), matches!(read, Ok(Ok(()))))
    };
    let (pages, were_read): (Vec<String>, Vec<bool>) = pdf.get_pages().into_keys().map(read_page).unzip();
    match pages.iter().any(|page| page.contains(char::is_alphanumeric)) {
        true => Ok(pages.iter().map(|page| format!("{page}\n{PAGE_BREAK}")).collect()),
        false if pages.is_empty() || were_read.contains(&false) => {
            Err(damaged("none of its pages can be read"))
        }
        false => Err(DocumentError::Scanned),
    }
}

/// Viewers forgive a faulty cross-reference table. So does the newer parser, but not the text extractor's own.
fn mended(bytes: &[u8]) -> Result<Pdf, DocumentError> {
    let mut sound = Vec::new();
    lopdf::Document::load_mem(bytes).map_err(damaged)?.save_to(&mut sound).map_err(damaged)?;
    Pdf::load_mem(&sound).map_err(damaged)
}

/// Undoes the typesetting: ligatures, the shaped forms of Arabic letters, indents, and hyphens at line ends.
fn tidy(page: &str) -> String {
    let mut plain = String::new();
    for c in page.chars().filter(|c| *c != PAGE_BREAK) {
        match c {
            '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefe}' => plain.extend(c.nfkc()),
            _ => plain.push(c),
        }
    }
    let lines: Vec<&str> = plain.trim().lines().map(str::trim).collect();
    BROKEN_WORD.replace_all(&lines.join("\n"), "$1$2").into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn typeset_words_become_plain_ones() {
        assert_eq!(
            super::tidy("\n  An eﬃcient light-\n  house, Anglo-\nSaxon. ﺑﺎﺏ"),
            "An efficient lighthouse, Anglo-\nSaxon. باب"
        );
    }
}
