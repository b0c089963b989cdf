//! A report's results as rows of cells, each with its status and its evidence.

use inquiro_text::shorten;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::Report;
use crate::output::FieldStatus;

const MAX_ANSWER_CHARS: usize = 2000;
const MAX_ANSWER_CLAIMS: usize = 3;
pub const ANSWER: &str = "answer";

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ResultCell {
    pub column: String,
    /// Null unless it was found.
    pub value: Value,
    pub status: FieldStatus,
    pub citations: Vec<CellCitation>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct CellCitation {
    /// Its id in the report's `citations`.
    pub id: usize,
    /// The source's address, id or title.
    pub source: String,
    pub page: Option<u32>,
    pub quote: String,
}

impl Report {
    fn cell(&self, column: &str, value: Value, status: FieldStatus, ids: &[usize]) -> ResultCell {
        let citation = |id: &usize| {
            let quotation = &self.citations.iter().find(|own| own.id == *id)?.quotation;
            let source = self.sources.iter().find(|own| own.id == quotation.source_id)?;
            Some(CellCitation {
                id: *id,
                source: source.url.as_ref().or(source.document_id.as_ref()).unwrap_or(&source.title).clone(),
                page: quotation.page,
                quote: quotation.row.as_ref().unwrap_or(&quotation.quote).clone(),
            })
        };
        ResultCell {
            column: column.into(),
            value,
            status,
            citations: ids.iter().filter_map(citation).collect(),
        }
    }

    /// One row of its output's fields, or one for each item of a list of objects, with the other fields beside it.
    pub fn output_rows(&self) -> Option<Vec<Vec<ResultCell>>> {
        let (mut cells, mut items) = (Vec::new(), Vec::new());
        self.push_cells(self.output.as_ref()?, ("", ""), &mut cells, &mut items);
        let with_shared = |own: Vec<ResultCell>| cells.iter().cloned().chain(own).collect();
        Some(if items.is_empty() { vec![cells] } else { items.into_iter().map(with_shared).collect() })
    }

    fn push_cells(
        &self,
        value: &Value,
        (pointer, name): (&str, &str),
        cells: &mut Vec<ResultCell>,
        items: &mut Vec<Vec<ResultCell>>,
    ) {
        match (self.output_fields.get(pointer), value) {
            (Some(_), Value::Array(all)) if all.first().is_some_and(Value::is_object) => {
                for (at, item) in all.iter().enumerate() {
                    let mut own = Vec::new();
                    self.push_cells(item, (&format!("{pointer}/{at}"), name), &mut own, items);
                    items.push(own);
                }
            }
            (Some(field), _) => cells.push(self.cell(name, value.clone(), field.status, &field.citations)),
            (None, _) => {
                for (key, inner) in value.as_object().into_iter().flatten() {
                    let pointer = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
                    let name = if name.is_empty() { key.clone() } else { format!("{name}.{key}") };
                    self.push_cells(inner, (&pointer, &name), cells, items);
                }
            }
        }
    }

    /// Those of its first table.
    pub fn table_rows(&self) -> Option<Vec<Vec<ResultCell>>> {
        let table = self.tables.first()?;
        let corner = if table.corner.is_empty() { "item" } else { &table.corner };
        let cell = |(column, own): (&String, &crate::Cell)| {
            let status = if own.text.is_some() { FieldStatus::Found } else { FieldStatus::NotFound };
            self.cell(column, own.text.clone().into(), status, &own.citations)
        };
        let row = |row: &crate::TableRow| {
            let label = self.cell(corner, row.label.clone().into(), FieldStatus::Found, &[]);
            [label].into_iter().chain(table.columns.iter().zip(&row.cells).map(cell)).collect()
        };
        Some(table.rows.iter().map(row).collect())
    }

    /// Its short answer, or else its first cited sentences. With no model, those are the best passages.
    pub fn answer_cell(&self) -> ResultCell {
        let cited = self.claims.iter().filter(|claim| !claim.citations.is_empty());
        let first = Vec::from_iter(cited.take(MAX_ANSWER_CLAIMS));
        let mut ids = Vec::from_iter(first.iter().flat_map(|claim| &claim.citations).copied());
        ids.sort_unstable();
        ids.dedup();
        let text = Vec::from_iter(first.iter().map(|claim| claim.text.as_str())).join(" ");
        let (value, status) = match &self.answer {
            _ if first.is_empty() => (Value::Null, FieldStatus::NotFound),
            _ if !self.conflicts.is_empty() => {
                (shorten(&text, MAX_ANSWER_CHARS).into(), FieldStatus::Conflict)
            }
            answer => {
                (shorten(answer.as_ref().unwrap_or(&text), MAX_ANSWER_CHARS).into(), FieldStatus::Found)
            }
        };
        self.cell(ANSWER, value, status, &ids)
    }
}
