//! A PDF's title, from its first page and its properties.

use std::sync::LazyLock;

use inquiro_text::{pattern, term_set};
use regex::Regex;

use super::prose::{Block, Paragraph};
use super::write::plain;
use crate::front::{is_generic, is_real_title};

/// A first page with fewer words is a cover.
const COVER_WORDS: usize = 80;

/// On a form that is filed with a regulator, the largest words are the regulator's.
static FORM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:^|[0-9] )form ([0-9A-Z]{1,4}-[0-9A-Z/]{1,4})(?:$| [^a-z])"));
static FILER_LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\(\s*exact name of"));
static ORGANISATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:inc|ltd|limited|llc|llp|plc|gmbh|ag|s\.?a|n\.?v|corp|corporation|company|group|holdings|bank|trust|council|university|foundation|association|society)\.?$",
    )
});
static PERIOD: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"(?:[0-9]{1,2} )?\p{L}{3,9} ?(?:[0-9]{1,2} ?, ?)?(?:19|20)[0-9]{2}";
    pattern(&format!(
        r"(?i)((?:fiscal |financial |quarterly )?(?:year|period|quarter|months) end(?:ed|ing):? ?{date})|date of report[^:]*:\s*({date})"
    ))
});
static DATED_LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[^.]{0,40}\b(?:FY ?)?(?:19|20)[0-9]{2}(?:[-/–][0-9]{2,4})?$"));

pub(super) fn find(pages: &[Vec<Block>], property: Option<&str>, body_size: f32) -> Option<String> {
    let property = property.filter(|title| is_real_title(title)).map(str::to_owned);
    let opening = || pages.iter().take(3).filter(|page| texts(page).next().is_some());
    let title = opening().find_map(|page| of_filed_form(page, body_size)).or_else(|| {
        let page = opening().next()?;
        let (first, whole) = (texts(page).collect::<Vec<_>>(), lines(page).join("\n"));
        let is_cover = pages.len() > 1
            && whole.split_whitespace().count() < COVER_WORDS
            && first.iter().all(|text| !text.text.ends_with('.') || ORGANISATION.is_match(&text.text));
        let headings =
            first.iter().take(12).filter(|text| text.is_heading(body_size) && !is_generic(&text.text));
        let largest = headings.rev().max_by(|a, b| a.size.total_cmp(&b.size));
        let opens_page = |text: &Paragraph| {
            first.iter().find(|own| !is_generic(&own.text)).is_some_and(|own| own.text == text.text)
        };
        let largest = largest.filter(|text| text.size > 1.12 * body_size || opens_page(text));
        // A property that the page does not bear out is often that of the template.
        let confirmed = property.clone().filter(|title| {
            term_set(title).difference(&term_set(&whole)).count() * 6 <= term_set(title).len()
        });
        let of_cover = largest.filter(|_| is_cover).map(|largest| of_cover(&first, largest, &whole));
        of_cover.or(confirmed).or(largest.map(|text| text.text.clone()))
    });
    title.or(property).map(|title| plain(&title))
}

fn texts(page: &[Block]) -> impl Iterator<Item = &Paragraph> {
    let texts = page.iter().filter_map(|block| if let Block::Text(text) = block { Some(text) } else { None });
    texts.filter(|text| text.text.contains(char::is_alphanumeric))
}

/// Its paragraphs and its rows, since boxes on a form can look like a table.
fn lines(page: &[Block]) -> Vec<String> {
    let lines = |block: &Block| match block {
        Block::Text(text) => vec![text.text.clone()],
        Block::Table(table) => table.rows.iter().map(|row| row.join(" ")).collect(),
    };
    page.iter().flat_map(lines).collect()
}

fn period(page: &str) -> Option<String> {
    let found = PERIOD.captures(page)?;
    found.get(1).or(found.get(2)).map(|period| period.as_str().to_owned())
}

/// The filer's name is labelled as such, or else is the first organisation after the form's name.
fn of_filed_form(page: &[Block], body_size: f32) -> Option<String> {
    let whole = lines(page).join("\n");
    let (at, form) =
        texts(page).take(8).enumerate().find_map(|(at, text)| Some((at, FORM.captures(&text.text)?)))?;
    let before_label = FILER_LABEL.find(&whole).map(|label| &whole[..label.start()]);
    let labelled = before_label
        .and_then(|text| text.lines().map(str::trim).rfind(|line| line.contains(char::is_alphabetic)));
    let named =
        texts(page).skip(at).find(|text| text.is_heading(body_size) && ORGANISATION.is_match(&text.text));
    let filer = labelled.filter(|name| name.len() < 100).or(named.map(|text| text.text.as_str()))?;
    let parts = [filer.to_owned(), format!("Form {}", &form[1])].into_iter().chain(period(&whole));
    Some(parts.collect::<Vec<_>>().join(", "))
}

/// Whose it is, what it is and its period, in the cover's own order.
fn of_cover(page: &[&Paragraph], largest: &Paragraph, whole: &str) -> String {
    let others = page.iter().filter(|text| text.text != largest.text && text.text.len() < 100);
    let owner = others.clone().find(|text| ORGANISATION.is_match(&text.text));
    let second = others
        .clone()
        .rev()
        .filter(|text| text.size > 0.5 * largest.size)
        .max_by(|a, b| a.size.total_cmp(&b.size));
    let dated = others.clone().find(|text| DATED_LINE.is_match(&text.text) || PERIOD.is_match(&text.text));
    let dated = dated.filter(|_| period(whole).is_some() || !DATED_LINE.is_match(&largest.text));
    let is_chosen = |text: &&&Paragraph| {
        text.text == largest.text || [owner, second, dated].iter().flatten().any(|own| own.text == text.text)
    };
    let mut parts: Vec<&Paragraph> = page.iter().filter(is_chosen).copied().collect();
    parts.dedup_by_key(|text| &text.text);
    // Lines of one size are one phrase.
    let phrase =
        |lines: &[&Paragraph]| lines.iter().map(|text| text.text.as_str()).collect::<Vec<_>>().join(" ");
    parts
        .chunk_by(|a, b| a.size == b.size && a.size == largest.size)
        .map(phrase)
        .collect::<Vec<_>>()
        .join(", ")
}
