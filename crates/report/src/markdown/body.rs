//! What the writer wrote: the opening, sections, tables and their charts.

use inquiro_evidence::Source;
use inquiro_text::{count_words, shorten};

use super::sources::imprint;
use super::{CHARTS, INFERRED, JUDGED, MAX_HEADING_CHARS, Page, bullets, marks};
use crate::escape::escape;
use crate::{
    Block, Cell, Change, Chart, ClaimKind, DraftClaim, ReportChanges, Section, Shape, Table, TableData,
    TableRow,
};

const MAX_CHART_LABEL_CHARS: usize = 40;

impl Page<'_> {
    pub fn add_changes(&mut self, changes: &ReportChanges) {
        let phrases = self.phrases;
        let line = |Change { before, after, citations }: &Change| {
            let after = after.as_ref().map(|text| escape(text) + &marks(citations));
            match (before.as_deref().map(escape), after) {
                (Some(before), Some(after)) => phrases.fill("changed", &[&after, &before]),
                (None, after) => phrases.fill("added", &[&after.unwrap_or_default()]),
                (Some(before), None) => phrases.fill("withdrawn", &[&before]),
            }
        };
        self.blocks
            .push(format!("**{}**", phrases.get(if changes.is_empty() { "unchanged" } else { "changes" })));
        self.blocks.extend((!changes.is_empty()).then(|| bullets(changes.all().map(line))));
    }

    pub fn add_opening(&mut self) {
        let draft = self.draft;
        // Under a title, the summary gives the answer.
        if let Some(answer) = draft.answer.as_ref().filter(|_| draft.title.is_empty()) {
            let answer = self.sentence(&DraftClaim { kind: ClaimKind::Fact, ..answer.clone() });
            self.blocks.push(format!("**{}** {answer}", self.phrases.get("answer")));
        }
        if draft.is_empty() {
            self.blocks.push(self.phrases.get("nothing_found").into());
        }
        draft.opening.blocks.iter().for_each(|block| self.add_block(block));
    }

    pub fn add_sections(&mut self, query: &str) {
        for section in &self.draft.sections {
            let heading = self.phrases.heading(&section.heading);
            if !heading.is_empty() && heading != query {
                self.blocks.push(format!("## {}", escape(&shorten(heading, MAX_HEADING_CHARS))));
            }
            self.caveats.clear();
            match self.draft.is_quotations {
                true => self.add_quotations(section),
                false => section.blocks.iter().for_each(|block| self.add_block(block)),
            }
        }
    }

    fn add_block(&mut self, block: &Block) {
        match &block.shape {
            Shape::Table { corner, columns, rows } => {
                return self.add_written_table(corner, columns, rows, &block.items);
            }
            Shape::Code { language } => {
                let language = language.replace(CHARTS, "");
                return self
                    .blocks
                    .extend(block.claims().map(|code| format!("```{language}\n{}\n```", code.text)));
            }
            Shape::Steps { counts_on: false } => self.steps = 0,
            Shape::Paragraph | Shape::Bullets | Shape::Steps { .. } => {}
        }
        let item = |claims: &Vec<DraftClaim>| {
            Vec::from_iter(claims.iter().map(|claim| self.sentence(claim))).join(" ")
        };
        let items: Vec<String> = block.items.iter().map(item).collect();
        self.blocks.push(match block.shape {
            Shape::Steps { .. } => {
                let first = self.steps + 1;
                self.steps += items.len();
                Vec::from_iter((first..).zip(items).map(|(number, item)| format!("{number}. {item}")))
                    .join("\n")
            }
            Shape::Bullets => bullets(items),
            _ => items.concat(),
        });
    }

    fn sentence(&mut self, claim: &DraftClaim) -> String {
        let text = match claim.text.strip_prefix(&claim.lead).filter(|_| !claim.lead.is_empty()) {
            Some("") => format!("**{}**", escape(&claim.lead)),
            Some(rest) if rest.starts_with([',', ':', ';', '.']) => {
                format!("**{}**{}", escape(&claim.lead), escape(rest))
            }
            Some(rest) => format!("**{}** {}", escape(&claim.lead), escape(rest)),
            None => escape(&claim.text),
        };
        let caveat =
            claim.caveat().filter(|caveat| !self.draft.is_quotations && !self.caveats.contains(caveat));
        let aside =
            caveat.iter().map(|own| format!(" *({})*", escape(self.phrases.notice(&own.code, &own.message))));
        let text = text + &aside.collect::<String>();
        self.caveats.extend(caveat);
        format!("{text}{}{}", dagger(claim), marks(&self.numbering.cite(claim)))
    }

    /// Block quotes, each run of them under the name of its source.
    fn add_quotations(&mut self, section: &Section) {
        let source_of =
            |claim: &'_ DraftClaim| -> Option<Source> { claim.spans.first().map(|span| span.source.clone()) };
        let mut current =
            section.claims().next().and_then(source_of).filter(|source| source.title == section.heading);
        if let Some((heading, source)) = self.blocks.last_mut().zip(current.as_ref()) {
            *heading += &imprint(source);
        }
        for claim in section.claims() {
            let source = source_of(claim);
            if let Some(source) = source.as_ref().filter(|source| Some(*source) != current.as_ref()) {
                self.added_words += count_words(&source.title);
                self.blocks.push(format!("**{}**{}", escape(&source.title), imprint(source)));
            }
            current = source;
            let quotation = self.sentence(claim);
            self.blocks.push(format!("> {quotation}"));
        }
    }

    pub fn add_filled_table(&mut self, data: &TableData) {
        let table = data.fill(&mut self.numbering);
        let cells = table
            .rows
            .iter()
            .flat_map(|row| row.cells.iter().filter_map(|cell| cell.text.as_ref()).chain([&row.label]));
        self.added_words += cells.chain(&table.columns).map(|text| count_words(text)).sum::<usize>();
        let missing = self.phrases.get("not_found");
        self.add_table(table, |_, _, cell| cell.text.as_ref().map_or(missing, |_| "").into());
    }

    /// A label is checked with its cells, so a row or a column that has none left goes too.
    fn add_written_table(
        &mut self,
        corner: &str,
        columns: &[String],
        rows: &[String],
        cells: &[Vec<DraftClaim>],
    ) {
        let claim = |row: usize, column: usize| cells.get(row * columns.len() + column)?.first();
        let kept_columns = Vec::from_iter(
            (0..columns.len()).filter(|column| (0..rows.len()).any(|row| claim(row, *column).is_some())),
        );
        let kept_rows = Vec::from_iter(
            (0..rows.len()).filter(|row| kept_columns.iter().any(|column| claim(*row, *column).is_some())),
        );
        let row = |row: &usize| {
            let cell = |column: &usize| {
                claim(*row, *column)
                    .map(|own| Cell { text: Some(own.text.clone()), citations: self.numbering.cite(own) })
            };
            TableRow {
                label: rows[*row].clone(),
                cells: kept_columns.iter().map(cell).map(Option::unwrap_or_default).collect(),
            }
        };
        let table = Table {
            corner: corner.into(),
            rows: kept_rows.iter().map(row).collect(),
            columns: kept_columns.iter().map(|at| columns[*at].clone()).collect(),
            notes: vec![],
        };
        self.add_table(table, |row, column, _| {
            claim(kept_rows[row], kept_columns[column]).map_or("—".into(), dagger)
        });
    }

    /// `ending` gives what follows the text of the cell in a row and a column.
    fn add_table(&mut self, table: Table, ending: impl Fn(usize, usize, &Cell) -> String) {
        // A bar ends a cell even inside a code span.
        let in_cell =
            |text: &str| if text.contains('|') { escape(&text.replace('`', "")) } else { escape(text) };
        let line =
            |label: &str, cells: Vec<String>| format!("| {} | {} |", in_cell(label), cells.join(" | "));
        let mut lines = vec![
            line(&table.corner, table.columns.iter().map(|name| in_cell(name)).collect()),
            format!("|{}", "---|".repeat(table.columns.len() + 1)),
        ];
        for (at, row) in table.rows.iter().enumerate() {
            let cell = |(column, cell): (usize, &Cell)| {
                in_cell(cell.text.as_deref().unwrap_or_default())
                    + &ending(at, column, cell)
                    + &marks(&cell.citations)
            };
            lines.push(line(&row.label, row.cells.iter().enumerate().map(cell).collect()));
        }
        self.blocks.push(lines.join("\n"));
        let notes = table
            .notes
            .iter()
            .map(|note| format!("*{}*", escape(self.phrases.notice(&note.code, &note.message))));
        self.blocks.extend(notes);
        let charts = Chart::all_of(&table, self.tables.len());
        self.blocks.extend((!charts.is_empty()).then(|| drawn(&charts)));
        self.charts.extend(charts);
        self.tables.push(table);
    }
}

/// A sentence that cites nothing is plainly the writer's own.
fn dagger(claim: &DraftClaim) -> String {
    match claim.kind {
        _ if claim.spans.is_empty() => String::new(),
        ClaimKind::Fact => String::new(),
        ClaimKind::Inference | ClaimKind::Estimate => INFERRED.into(),
        ClaimKind::Judgement => JUDGED.into(),
    }
}

/// In characters, which any viewer and any terminal can show. A trend takes one line, since its table is just above.
fn drawn(charts: &[Chart]) -> String {
    let plain = |text: &str| shorten(&text.replace('`', ""), MAX_CHART_LABEL_CHARS);
    let mut rows: Vec<(String, String)> = Vec::new();
    for (chart, series) in
        charts.iter().flat_map(|chart| chart.series.iter().map(move |series| (chart, series)))
    {
        let mut bars = chart.labels.iter().zip(&series.points);
        if chart.is_trend && chart.labels.len() > 2 {
            let ends = [bars.next(), bars.next_back()].into_iter().flatten();
            let ends = Vec::from_iter(
                ends.map(|(label, point)| format!("{} ({})", plain(&point.text), plain(label))),
            );
            rows.push((plain(&series.name), format!("{}  {}", series.sparkline(), ends.join(" → "))));
        } else {
            rows.push((plain(&series.name), String::new()));
            rows.extend(bars.map(|(label, point)| {
                (format!("  {}", plain(label)), format!("{} {}", chart.text_bar(point), plain(&point.text)))
            }));
        }
    }
    let width = rows
        .iter()
        .filter(|(_, bar)| !bar.is_empty())
        .map(|(label, _)| label.chars().count())
        .max()
        .unwrap_or(0);
    let lines = Vec::from_iter(
        rows.iter().map(|(label, bar)| format!("{label:width$}  {bar}").trim_end().to_owned()),
    );
    format!("```{CHARTS}\n{}\n```", lines.join("\n"))
}
