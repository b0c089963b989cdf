//! Documents that are posted as text. All are checked before any is stored, and only a few are ever parsed at once.

use std::ops::Range;
use std::sync::Arc;

use inquiro_documents::{Document, Metadata};
use inquiro_evidence::digest;
use inquiro_store::upload::{BATCH, NewDocument};
use inquiro_text::shorten;
use inquiro_workflow::limits::check_label;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{Target, Upload, no_documents};
use crate::input;
use crate::problem::Problem;

const MAX_METADATA_BYTES: usize = 64 << 10;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DocumentInput {
    /// It replaces an earlier document with this id. Default: derived from the text.
    #[schema(value_type = Option<String>)]
    id: Option<Box<RawValue>>,
    title: Option<String>,
    /// Markdown or plain text.
    text: String,
    url: Option<String>,
    /// Up to 64 KiB. It is added to the fields at the head of the text, and overrules them.
    #[schema(value_type = Option<Object>)]
    metadata: Option<Box<RawValue>>,
}

struct Checked {
    input: DocumentInput,
    given_id: Option<String>,
    metadata: Metadata,
}

pub(super) async fn add(target: &Target<'_>, body: String, is_lines: bool) -> Result<Upload, Problem> {
    let body = Arc::new(body);
    let items = off_thread(&body, move |body| find_items(body, is_lines)).await?;
    target.admit(items.len())?;
    let check_all = move |body: &str| {
        let id = |(number, item): (usize, &Range<usize>)| {
            let place = || match is_lines {
                true => format!("line {}", body[..item.start].matches('\n').count() + 1),
                false => format!("item {number}"),
            };
            let is_single = !is_lines && item.len() == body.trim().len();
            check(&body[item.clone()])
                .map(|checked| checked.id())
                .map_err(|problem| if is_single { problem } else { problem.at(place()) })
        };
        let ids: Vec<String> = (1..).zip(&items).map(id).collect::<Result<_, _>>()?;
        let wanted = items.into_iter().zip(are_last(ids.iter().map(String::as_str)));
        Ok((ids, wanted.filter_map(|(item, is_last)| is_last.then_some(item)).collect::<Vec<_>>()))
    };
    let (ids, items) = off_thread(&body, check_all).await?;
    if ids.is_empty() {
        return Err(no_documents());
    }
    let (mut upload, mut items) = (target.begin().await?, items.into_iter().peekable());
    while let Some(start) = items.peek().map(|first| first.start) {
        let batch: Vec<_> =
            std::iter::from_fn(|| items.next_if(|item| item.start - start < BATCH.1)).take(BATCH.0).collect();
        let read =
            move |body: &str| batch.into_iter().map(|item| check(&body[item])?.into_document()).collect();
        upload.put(off_thread(&body, read).await?).await?;
    }
    Ok(Upload { ids, changed: upload.commit().await?, ..Upload::default() })
}

async fn off_thread<T: Send + 'static>(
    body: &Arc<String>,
    work: impl FnOnce(&str) -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let body = body.clone();
    tokio::task::spawn_blocking(move || work(&body)).await.map_err(Problem::internal)?
}

/// Where each document's JSON lies in the body.
fn find_items(body: &str, is_lines: bool) -> Result<Vec<Range<usize>>, Problem> {
    let place = |item: &str| {
        let start = item.as_ptr() as usize - body.as_ptr() as usize;
        start..start + item.len()
    };
    Ok(match () {
        () if is_lines => body.lines().filter(|line| !line.trim().is_empty()).map(place).collect(),
        () if body.trim_start().starts_with('[') => {
            input::parse_json::<Vec<&RawValue>>(body)?.iter().map(|item| place(item.get())).collect()
        }
        () => vec![place(body.trim())],
    })
}

fn check(item: &str) -> Result<Checked, Problem> {
    let input: DocumentInput = input::typed_text(input::parse_json(item)?)?;
    let given_id = match input.id.as_deref().map(RawValue::get) {
        None => None,
        Some(text) if text.starts_with('"') => {
            Some(input::parse_json::<String>(text)?).filter(|id| !id.is_empty())
        }
        // Exports from spreadsheets and databases number their rows.
        Some(text) if let Ok(number) = text.parse::<serde_json::Number>() => Some(number.to_string()),
        Some(_) => return Err(Problem::invalid("id: it must be text or a number")),
    };
    let metadata: Metadata = match input.metadata.as_deref().map(RawValue::get) {
        None => Metadata::new(),
        Some(text) if text.len() > MAX_METADATA_BYTES => {
            return Err(Problem::too_large("`metadata`", MAX_METADATA_BYTES));
        }
        Some(text) if text.starts_with('{') => input::parse_json(text)?,
        Some(_) => return Err(Problem::invalid("metadata: it must be a JSON object")),
    };
    for (name, label) in [("`id`", &given_id), ("`title`", &input.title), ("`url`", &input.url)] {
        check_label(name, label.as_deref().unwrap_or_default())?;
    }
    input::refuse_nul(&json!({"id": given_id, "url": input.url, "metadata": metadata}))?;
    if !input.text.contains(|c: char| !c.is_whitespace() && !"\0\u{feff}".contains(c)) {
        return Err(Problem::invalid("it holds no text"));
    }
    Ok(Checked { input, given_id, metadata })
}

impl Checked {
    fn id(&self) -> String {
        self.given_id.clone().unwrap_or_else(|| digest(&self.input.text)[..16].to_owned())
    }

    fn into_document(self) -> Result<NewDocument, Problem> {
        let (id, DocumentInput { title, text, url, .. }) = (self.id(), self.input);
        let name = self.given_id.unwrap_or_else(|| shorten(&text[..text.floor_char_boundary(1000)], 60));
        let mut document = Document::of_text(&text, title.as_deref(), &name)
            .map_err(|error| Problem::invalid(error.to_string()))?;
        document.metadata.extend(self.metadata.into_iter().filter(|(_, value)| *value != Value::Null));
        Ok(NewDocument::new(&id, url, digest(&text), document))
    }
}

/// Whether each id is the last of its name. Where one comes twice, the later document wins.
fn are_last<'a>(ids: impl DoubleEndedIterator<Item = &'a str>) -> Vec<bool> {
    let mut seen = std::collections::HashSet::new();
    let mut are_last: Vec<bool> = ids.rev().map(|id| seen.insert(id)).collect();
    are_last.reverse();
    are_last
}
