//! A batch's results as CSV that a spreadsheet opens as text and numbers, never as formulas.

use std::collections::{BTreeMap, HashMap, HashSet};

use inquiro_report::Report;
use inquiro_store::batches::BatchRow;
use inquiro_text::unique_name;
use serde_json::Value;
use uuid::Uuid;

/// Columns of one group stay together, whichever row brings them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Group {
    Input,
    Job,
    Output,
}

type Column = (Group, String);

#[derive(Default)]
pub struct Spreadsheet {
    columns: Vec<Column>,
    positions: HashMap<Column, usize>,
    rows: BTreeMap<Uuid, HashMap<usize, String>>,
}

impl Spreadsheet {
    pub fn add(&mut self, row: BatchRow) {
        let report = row.report.map(|report| report.0);
        let metadata = row.metadata.as_ref().and_then(Value::as_object).into_iter().flatten();
        let inputs = metadata.filter(|(name, value)| *name != "query" || **value != row.query);
        let mut cells: Vec<(Column, String)> =
            inputs.map(|(name, value)| ((Group::Input, name.clone()), text(value))).collect();
        let answer = report.as_ref().and_then(|report| report.answer.clone());
        let own = [
            ("query", Some(row.query.clone())),
            ("job_id", Some(row.id.to_string())),
            ("status", Some(row.status)),
            ("error", row.error),
            ("answer", answer),
        ];
        cells.extend(own.map(|(name, value)| ((Group::Job, name.into()), value.unwrap_or_default())));
        cells
            .extend(report.iter().flat_map(output_cells).map(|(name, value)| ((Group::Output, name), value)));
        let cells = cells.into_iter().map(|(column, value)| {
            let at = *self.positions.entry(column.clone()).or_insert(self.columns.len());
            self.columns.extend((at == self.columns.len()).then_some(column));
            (at, value)
        });
        let cells = cells.collect();
        self.rows.insert(row.place, cells);
    }

    pub fn into_csv(self) -> Vec<u8> {
        let mut order: Vec<usize> = (0..self.columns.len()).collect();
        order.sort_by_key(|at| self.columns[*at].0);
        // The job's own columns keep their names, since programs look for them.
        let (mut names, mut taken) = (vec![String::new(); order.len()], HashSet::new());
        for group in [Group::Job, Group::Output, Group::Input] {
            for (at, (_, name)) in self.columns.iter().enumerate().filter(|(_, (own, _))| *own == group) {
                names[at] = unique_name(name, |name| !name.is_empty() && taken.contains(name));
                taken.insert(names[at].clone());
            }
        }
        // Without the mark, Excel reads UTF-8 in the system's own encoding.
        let mut writer = csv::Writer::from_writer(Vec::from("\u{feff}"));
        let _ = writer.write_record(order.iter().map(|at| inert(&names[*at])));
        for row in self.rows.values() {
            let _ = writer.write_record(order.iter().map(|at| inert(row.get(at).map_or("", String::as_str))));
        }
        writer.into_inner().unwrap_or_default()
    }
}

fn output_cells(report: &Report) -> Vec<(String, String)> {
    let mut cells = Vec::new();
    let mut pending: Vec<(String, &Value)> =
        report.output.iter().map(|output| (String::new(), output)).collect();
    while let Some((pointer, value)) = pending.pop() {
        let Some(field) = report.output_fields.get(&pointer) else {
            let inner = value.as_object().into_iter().flatten().rev();
            pending.extend(inner.map(|(name, value)| {
                (format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1")), value)
            }));
            continue;
        };
        let name = pointer[1..].replace('/', ".").replace("~1", "/").replace("~0", "~");
        let is_cited = |id: &str| {
            report
                .citations
                .iter()
                .any(|cited| field.citations.contains(&cited.id) && cited.quotation.source_id == id)
        };
        let sources = report.sources.iter().filter(|source| is_cited(&source.id));
        let sources: Vec<&str> = sources
            .map(|source| source.url.as_deref().or(source.document_id.as_deref()).unwrap_or(&source.title))
            .collect();
        cells.push((name.clone(), text(value)));
        cells.push((format!("{name}_status"), text(&serde_json::json!(field.status))));
        cells.push((format!("{name}_sources"), sources.join("; ")));
    }
    cells
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join("; "),
        other => other.to_string(),
    }
}

/// A leading apostrophe makes a spreadsheet show the rest as text. A negative number needs none.
fn inert(cell: &str) -> String {
    let could_run = cell.starts_with(['\t', '\r'])
        || cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_number = cell.starts_with('-') && cell.parse::<f64>().is_ok_and(f64::is_finite);
    if could_run && !is_number { format!("'{cell}") } else { cell.to_owned() }
}
