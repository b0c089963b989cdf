//! The same tools as structured output, for a small model or a server that takes none.

use inquiro_llm::reply;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::tools::{Calc, Documents, Find, Finish, Note, Open, Outline, Proposed, Search, Use};
use crate::model::schema;

pub(super) const NAME: &str = "research";
pub(super) const INSTRUCTIONS: &str = include_str!("../../../prompts/researcher_form.txt");
const MAX_LINES: usize = 8;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Form {
    findings: Vec<Proposed>,
    action: Action,
    argument: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    #[default]
    Finish,
    Search,
    Open,
    Find,
    Outline,
    Documents,
    Calc,
    Replan,
}

/// With at most so many findings in a reply, and sentences in a finding.
pub(super) fn schema(bounds: Option<(usize, usize)>) -> Value {
    let bounds =
        bounds.iter().flat_map(|(findings, sentences)| [("findings", *findings), ("sentences", *sentences)]);
    schema::of_reply::<Form>(bounds.collect())
}

/// None if `text` holds no such reply.
pub(super) fn read(text: &str, question: &str) -> Option<Vec<Use>> {
    let Form { findings, action, argument } =
        serde_json::from_value(reply::read_object(text, &schema(None))?).ok()?;
    let of_line = |line: &str| {
        let line = line.trim().trim_start_matches("Source ");
        let (document, rest) = line.split_once(' ').unwrap_or((line, ""));
        let (document, rest) = (document.to_owned(), rest.trim());
        let pages = rest.trim_start_matches("pages").trim_start_matches("page").trim();
        Some(match action {
            Action::Search => Use::Search(Search { queries: vec![line.into()], documents: vec![] }),
            Action::Open if rest.is_empty() => {
                Use::Search(Search { queries: vec![question.into()], documents: vec![document] })
            }
            Action::Open if let Some(Ok(cursor)) = rest.strip_prefix("cursor ").map(str::parse) => {
                Use::Open(Open { document, cursor, ..Open::default() })
            }
            Action::Open if pages.chars().all(|c| c.is_ascii_digit() || c == '-') => {
                Use::Open(Open { document, pages: pages.into(), ..Open::default() })
            }
            Action::Open => Use::Open(Open { document, section: rest.into(), ..Open::default() }),
            Action::Find => Use::Find(Find { document, pattern: rest.into(), cursor: 0 }),
            Action::Outline => Use::Outline(Outline { document }),
            Action::Documents => Use::Documents(Documents { filter: line.into() }),
            Action::Calc => Use::Calc(Calc { expression: line.into(), sentences: vec![] }),
            Action::Finish | Action::Replan => return None,
        })
    };
    let lines = argument.lines().filter(|line| !line.trim().is_empty()).take(MAX_LINES);
    let mut uses: Vec<Use> = lines.filter_map(of_line).collect();
    if uses.is_empty() {
        let obstacle = if matches!(action, Action::Replan) { argument } else { String::new() };
        uses.push(Use::Finish(Finish { findings, obstacle, still_unknown: vec![] }));
    } else if !findings.is_empty() {
        uses.insert(0, Use::Note(Note { findings }));
    }
    Some(uses)
}
