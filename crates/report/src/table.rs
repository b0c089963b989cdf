//! Tables that code fills from verified findings, where the writer makes none.

use inquiro_evidence::conflict::disagree;
use inquiro_evidence::measure::{self, Measure};
use inquiro_evidence::{Finding, Notice};
use inquiro_text::capitalise;

use crate::numbering::Numbering;
use crate::{Cell, DraftClaim, Table, TableRow};

/// A table before its cells are chosen: each holds all the findings for it.
pub struct TableData<'a> {
    pub columns: Vec<String>,
    pub rows: Vec<(String, Vec<Vec<&'a Finding>>)>,
    /// Its rows are rivals, so a column's figures invite comparison.
    pub is_comparison: bool,
}

/// Orders "Q4 2021" before "Q1 2023".
fn by_year(period: &str) -> (&str, &str) {
    period.rsplit_once(' ').map_or((period, "whole"), |(part, year)| (year, part))
}

impl TableData<'_> {
    pub(super) fn fill(&self, numbering: &mut Numbering) -> Table {
        let columns: Vec<Vec<Vec<&Finding>>> =
            (0..self.columns.len()).map(|column| self.choose(column)).collect();
        let note = |(name, cells): (&String, &Vec<Vec<&Finding>>)| {
            let measures: Vec<Measure> = cells.iter().filter_map(|cell| Measure::of(cell.first()?)).collect();
            let why =
                measure::differences(&measures.iter().collect::<Vec<_>>()).filter(|_| self.is_comparison)?;
            Some(Notice::new(
                "not_comparable",
                format!("The figures for {name} cannot be compared directly: {why}."),
            ))
        };
        let row = |(at, (label, _)): (usize, &(String, _))| TableRow {
            label: capitalise(label),
            cells: columns.iter().map(|column| cell(&column[at], numbering)).collect(),
        };
        Table {
            corner: String::new(),
            columns: self.columns.iter().map(|name| capitalise(name)).collect(),
            rows: self.rows.iter().enumerate().map(row).collect(),
            notes: self.columns.iter().zip(&columns).filter_map(note).collect(),
        }
    }

    /// For each row the finding to show, then any that dispute it. The period that most rows have wins, then the latest.
    fn choose(&self, column: usize) -> Vec<Vec<&Finding>> {
        let period = |finding: &Finding| Measure::of(finding).and_then(|measure| measure.period);
        let cells = || self.rows.iter().map(|(_, cells)| &cells[column]);
        let periods: Vec<Vec<Option<String>>> =
            cells().map(|cell| cell.iter().map(|f| period(f)).collect()).collect();
        let rows_with = |period: &Option<String>| {
            periods.iter().filter(|own| period.is_some() && own.contains(period)).count()
        };
        let shown = cells().zip(&periods).zip(&self.rows).map(|((cell, own), (label, _))| {
            let question = if self.is_comparison { "" } else { label };
            let best = (0..cell.len()).rev().max_by_key(|at| {
                (cell[*at].answer.is_some(), rows_with(&own[*at]), own[*at].as_deref().map(by_year))
            });
            let best = best.map(|at| cell[at]);
            let rivals =
                cell.iter().copied().filter(|other| best.is_some_and(|best| disagree(question, best, other)));
            best.into_iter().chain(rivals).collect()
        });
        shown.collect()
    }
}

fn cell(findings: &[&Finding], numbering: &mut Numbering) -> Cell {
    let texts: Vec<String> = findings.iter().map(|finding| cell_text(finding)).collect();
    let text = match texts.as_slice() {
        [] => None,
        [only] => Some(only.clone()),
        all => Some(format!("sources disagree: {}", all.join("; "))),
    };
    let cite = |finding: &&Finding| numbering.cite(&DraftClaim::of(finding));
    let mut citations: Vec<usize> = findings.iter().flat_map(cite).collect();
    citations.sort_unstable();
    citations.dedup();
    Cell { text, citations }
}

fn cell_text(finding: &Finding) -> String {
    let answer = finding.answer.as_ref().filter(|_| !finding.is_answer_guessed);
    match answer.map(|answer| measure::qualify(answer, &finding.spans)) {
        Some(answer) => {
            Measure::of(finding).map_or(answer.clone(), |measure| measure.label(&answer).replace(") (", ", "))
        }
        None => finding.claim.clone(),
    }
}
