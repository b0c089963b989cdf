//! The title, date and other fields that a text states at its head.

use std::sync::LazyLock;

use chrono::NaiveDate;
use inquiro_text::{one_line, pattern, readable, shorten};
use regex::Regex;
use serde_json::Value;

use crate::content::{BlockKind, Content};

const HEAD_LINES: usize = 30;
const MAX_FIELDS: usize = 50;
const MAX_FRONT_MATTER_BYTES: usize = 16 << 10;
const MAX_VALUE_CHARS: usize = 1000;
/// Headings that open many documents and so name none of them.
const GENERIC_HEADINGS: &str = "summary, introduction, overview, abstract, contents, table of contents, background, \
    exhibit, appendix, press release, news release, for immediate release, draft, confidential";
/// These count on a line of their own. Any other name needs a second field beside it, or it may open a sentence.
const USUAL_FIELDS: [&str; 10] =
    ["title", "status", "author", "authors", "date", "published", "created", "updated", "version", "owner"];
const DATE_FORMS: [&str; 6] = ["%Y-%m-%d", "%Y/%m/%d", "%d-%b-%Y", "%d %B %Y", "%B %d, %Y", "%B %d %Y"];

static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:[-*>:]|#+ )? ?[*_]{0,2}(\p{L}[\p{L}\d_-]{0,24}(?: [\p{L}\d#]{1,15}){0,2})[*_]{0,2}:[*_]{0,2}[ \t]+(\S.*)$",
    )
});

type Fields = serde_json::Map<String, Value>;

/// Front matter in YAML or TOML, and lines such as `Status: Withdrawn`. Names are in `snake_case`.
pub(crate) fn fields(text: &str) -> Fields {
    let (matter, rest) = front_matter(text).unwrap_or((Fields::new(), text));
    let mut fields = Fields::new();
    for (name, value) in matter.into_iter().chain(header_lines(rest)).take(MAX_FIELDS) {
        let name = shorten(&name, 100).to_lowercase().replace([' ', '-'], "_");
        if let Some(value) = simple(value).filter(|_| !name.is_empty()) {
            fields.entry(name).or_insert(value);
        }
    }
    fields
}

fn front_matter(text: &str) -> Option<(Fields, &str)> {
    let (fence, body) = text.trim_start().split_once('\n')?;
    let fence = Some(fence.trim_end()).filter(|fence| ["---", "+++"].contains(fence))?;
    let (matter, rest) = body.split_once(&format!("\n{fence}"))?;
    match fence {
        _ if matter.len() > MAX_FRONT_MATTER_BYTES => None,
        "---" => yaml_serde::from_str(matter).ok(),
        _ => toml::from_str(matter).ok(),
    }
    .map(|fields| (fields, rest))
}

fn header_lines(text: &str) -> Vec<(String, Value)> {
    let head = text.lines().take(HEAD_LINES).take_while(|line| !line.starts_with("```"));
    let mut lines: Vec<Option<(String, String)>> = Vec::new();
    for line in head.filter(|line| !line.trim().is_empty() && line.len() <= MAX_VALUE_CHARS) {
        match lines.last_mut() {
            // A long value goes on in indented lines, as in mail.
            Some(Some((_, value))) if line.starts_with([' ', '\t']) && !FIELD.is_match(line.trim()) => {
                *value += &format!(" {line}")
            }
            _ => lines.push(FIELD.captures(line.trim()).map(|found| (found[1].into(), found[2].into()))),
        }
    }
    let is_usual = |name: &str| {
        let name = name.to_lowercase();
        USUAL_FIELDS.contains(&name.as_str()) || name.ends_with(" date")
    };
    let runs = lines.split(Option::is_none);
    let fields =
        runs.flat_map(|run| run.iter().flatten().filter(|(name, _)| run.len() > 1 || is_usual(name)));
    fields.map(|(name, value)| (name.clone(), readable(value).trim_matches(['"', '\'']).into())).collect()
}

/// A scalar, or a list of them.
fn simple(value: Value) -> Option<Value> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(shorten(&text, MAX_VALUE_CHARS).into()),
        Value::Array(items) => {
            Some(items.into_iter().filter(|item| !item.is_array()).filter_map(simple).collect())
        }
        // TOML's dates arrive as an object with one private field.
        Value::Object(fields) => {
            fields.into_iter().find(|(name, _)| name.starts_with("$__")).map(|(_, date)| date)
        }
        scalar => Some(scalar),
    }
}

pub(crate) fn date(fields: &Fields) -> Option<NaiveDate> {
    let is_date =
        |name: &str| ["published", "created"].contains(&name) || name.rsplit('_').next() == Some("date");
    let parse = |text: &str| {
        let date = DATE_FORMS.iter().find_map(|form| NaiveDate::parse_and_remainder(text, form).ok());
        date.map(|(date, _)| date).filter(|date| chrono::Datelike::year(date) > 999)
    };
    fields.iter().filter(|(name, _)| is_date(name)).find_map(|(_, value)| parse(value.as_str()?))
}

/// The word by which the fields say that a document no longer holds, or never did.
pub(crate) fn lapsed_status(fields: &Fields) -> Option<String> {
    static LAPSED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^\W*(withdrawn|rejected|super[sc]eded|obsolete|deprecated|retracted|revoked|repealed|rescinded|replaced|expired)\b",
        )
    });
    let field = |wanted: &str| {
        fields.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value)
    };
    match field("status").and_then(Value::as_str) {
        Some(status) => Some(LAPSED.captures(status)?[1].to_lowercase()),
        None => field("superseded_by")
            .filter(|by| by.as_str().is_none_or(|by| by.contains(char::is_numeric) || by.len() > 4))
            .map(|_| "superseded".into()),
    }
}

pub(crate) fn title(content: &Content, fields: &Fields) -> Option<String> {
    let field = fields.get("title").map(|title| title.as_str().map_or_else(|| title.to_string(), one_line));
    field.filter(|title| !title.is_empty()).or_else(|| first_heading(content))
}

/// The first heading, if it is of the top level and near the start.
pub(crate) fn first_heading(content: &Content) -> Option<String> {
    let head = content.layout.blocks.iter().take(HEAD_LINES / 2).take_while(|block| {
        block.kind != BlockKind::Code || !content.text[block.bytes.clone()].starts_with("```")
    });
    let heading = head.into_iter().find(|block| matches!(block.kind, BlockKind::Heading(_)))?;
    Some(content.heading(heading)).filter(|text| heading.kind == BlockKind::Heading(1) && !is_generic(text))
}

pub(crate) fn is_generic(heading: &str) -> bool {
    let words = heading.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
    heading.is_empty() || GENERIC_HEADINGS.split(", ").any(|generic| generic == words)
}

/// Whether a file's title property names the document, and not its file, its template or the program that made it.
pub(crate) fn is_real_title(title: &str) -> bool {
    static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(?:untitled|microsoft \w+ - |about:|https?:|(?:powerpoint |word )?(?:document|presentation|book|slide|title) ?\d*$)|\.[a-z]{3,4}$|^\S*[\d_]\S*$",
        )
    });
    title.contains(char::is_alphabetic) && !STAND_IN.is_match(title.trim())
}
