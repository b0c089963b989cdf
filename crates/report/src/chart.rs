//! Charts, which code makes of a table's cited figures. No model supplies a point.

use std::sync::LazyLock;

use inquiro_text::figures::amounts;
use inquiro_text::{count_words, pattern};
use regex::Regex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Cell, Table};

const MAX_CHARTS: usize = 3;
const MAX_SERIES: usize = 4;
const MAX_LABELS: usize = 12;
const MIN_POINTS: usize = 3;
/// Beyond this factor between two measures, the smaller has no bars to see, or in a trend no change.
const MAX_SPREAD: f64 = 8.0;
const MAX_TREND_SPREAD: f64 = 3.0;
const BAR_CHARS: f64 = 24.0;

static PERIOD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:\b|FY)(?:19|20)[0-9]{2}(?:\b|年)|\bFY ?[0-9]{2}\b|\b[QH][1-4]\b"));
static ASIDE: LazyLock<Regex> = LazyLock::new(|| pattern(r" \([^()]*\)$"));

/// Figures of one unit, from one of the report's tables.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Chart {
    /// Its place in the report's `tables`, from 0.
    pub table: usize,
    pub title: String,
    /// Its labels are periods.
    pub is_trend: bool,
    pub labels: Vec<String>,
    pub series: Vec<Series>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Series {
    pub name: String,
    /// One for each label.
    pub points: Vec<Point>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Point {
    pub value: f64,
    /// The figure as its cell gives it.
    pub text: String,
    /// Ids in the report's `citations`.
    pub citations: Vec<usize>,
}

/// The figure of a cell that holds just one, and what stands around it.
fn point(cell: &Cell) -> Option<(Point, String)> {
    let text = ASIDE.replace(cell.text.as_ref().filter(|_| !cell.citations.is_empty())?, "");
    let [amount] = &amounts(&text)[..] else { return None };
    let (before, after) = (&text[..amount.bytes.start], &text[amount.bytes.end..]);
    let is_bracketed = before.contains('(') && after.contains(')');
    // In "$(3.5) billion" the bracket parts the scale from its figure.
    let open = text.replace(['(', ')'], "");
    let [whole] = &amounts(&open)[..] else { return None };
    let unit =
        [&open[..whole.bytes.start], &open[whole.bytes.end..]].concat().replace(['-', '−', '+', '~'], "");
    let is_figure = !amount.is_year() && !before.contains(char::is_lowercase) && count_words(&unit) <= 2;
    let value = if amount.is_negative || is_bracketed { -whole.full() } else { whole.full() };
    let point = Point { value, text: text.to_string(), citations: cell.citations.clone() };
    (is_figure && value.is_finite() && !before.ends_with(['–', '—'])).then(|| (point, unit.trim().to_owned()))
}

/// Each row or column whose cells, under `labels`, are all figures of one unit. With that unit.
fn measures(
    names: &[&String],
    labels: &[usize],
    cell: impl Fn(usize, usize) -> Option<(Point, String)>,
) -> Vec<(Series, String)> {
    let measure = |(at, name): (usize, &&String)| {
        let (points, units): (Vec<Point>, Vec<String>) =
            labels.iter().map(|label| cell(at, *label)).collect::<Option<_>>()?;
        let unit = units.first().filter(|first| units.iter().all(|unit| unit == *first))?;
        Some((Series { name: (*name).clone(), points }, unit.clone()))
    };
    names.iter().enumerate().filter_map(measure).collect()
}

impl Series {
    /// Its shape in one line of characters, from its lowest point to its highest.
    pub(crate) fn sparkline(&self) -> String {
        const LEVELS: [&str; 8] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
        let values = || self.points.iter().map(|point| point.value);
        let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
        values()
            .map(|value| LEVELS[(((value - low) / (high - low) * 7.0).round() as usize).min(7)].repeat(2))
            .collect()
    }

    fn size(&self) -> f64 {
        self.points.iter().map(|point| point.value.abs()).fold(0.0, f64::max)
    }
}

impl Chart {
    pub(crate) fn all_of(table: &Table, place: usize) -> Vec<Self> {
        let (rows, columns) =
            (Vec::from_iter(table.rows.iter().map(|row| &row.label)), Vec::from_iter(&table.columns));
        let periods = |names: &[&String]| {
            Vec::from_iter((0..names.len()).filter(|at| {
                PERIOD.find_iter(names[*at]).count() == 1
                    || names[*at].starts_with(['Q', 'H']) && PERIOD.is_match(names[*at])
            }))
        };
        let along = |is_by_row: bool| {
            let (names, across) = if is_by_row { (&rows, &columns) } else { (&columns, &rows) };
            let periods = periods(across);
            let words = |at: &usize| PERIOD.replace_all(across[*at], "").trim().to_owned();
            // "Alder 2022" and "Birch 2022" are no trend.
            let trend = Vec::from_iter(periods.iter().copied().filter(|at| words(at) == words(&periods[0])));
            let is_trend = trend.len() > 1;
            let labels = if is_trend { trend } else { Vec::from_iter(0..across.len()) };
            let cell = |name: usize, label: usize| {
                let (row, column) = if is_by_row { (name, label) } else { (label, name) };
                point(table.rows[row].cells.get(column)?)
            };
            let measures = measures(names, &labels, cell);
            let labels = Vec::from_iter(labels.iter().map(|at| across[*at].clone()));
            Self::grouped(place, measures, labels, is_trend)
        };
        let points = |charts: &Vec<Self>| {
            (
                charts.iter().any(|own| own.is_trend),
                charts.iter().map(|own| own.bars().count()).sum::<usize>(),
            )
        };
        let best = [along(true), along(false)].into_iter().max_by_key(points);
        best.filter(|_| table.notes.is_empty()).unwrap_or_default()
    }

    fn grouped(
        table: usize,
        measures: Vec<(Series, String)>,
        labels: Vec<String>,
        is_trend: bool,
    ) -> Vec<Self> {
        let mut groups: Vec<(Vec<Series>, String)> = Vec::new();
        for (series, unit) in measures.into_iter().filter(|(series, _)| series.size() > 0.0) {
            let fits = |(others, own): &&mut (Vec<Series>, String)| {
                let spread = others[0].size() / series.size();
                *own == unit
                    && others.len() < MAX_SERIES
                    && spread.max(1.0 / spread) <= if is_trend { MAX_TREND_SPREAD } else { MAX_SPREAD }
            };
            match groups.iter_mut().find(fits) {
                Some((others, _)) => others.push(series),
                None => groups.push((vec![series], unit)),
            }
        }
        let chart = |(series, _): (Vec<Series>, String)| {
            let title = Vec::from_iter(series.iter().map(|own| own.name.as_str())).join("; ");
            Self { table, title, is_trend, labels: labels.clone(), series }
        };
        // Two figures side by side are nearly as plain in the table.
        let most = if labels.len() > 2 { MAX_CHARTS } else { 1 };
        let is_telling =
            |chart: &Self| (2..=MAX_LABELS).contains(&labels.len()) && chart.bars().count() >= MIN_POINTS;
        groups.into_iter().map(chart).filter(is_telling).take(most).collect()
    }

    /// Series by series, each point with its label.
    pub fn bars(&self) -> impl Iterator<Item = (&Series, &String, &Point)> {
        self.series.iter().flat_map(|series| {
            self.labels.iter().zip(&series.points).map(move |(label, point)| (series, label, point))
        })
    }

    /// The lowest value and the highest, with zero between them.
    pub fn range(&self) -> (f64, f64) {
        self.bars().fold((0.0, 0.0), |(low, high), (.., point)| (point.value.min(low), point.value.max(high)))
    }

    /// A bar made of characters, for formats that have no drawings. One below zero is hollow.
    pub fn text_bar(&self, point: &Point) -> String {
        let (low, high) = self.range();
        let length = (point.value.abs() / high.max(-low) * BAR_CHARS).round() as usize;
        if point.value < 0.0 { "░" } else { "█" }.repeat(length.max(usize::from(point.value != 0.0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TableRow;

    fn charts(columns: &[&str], rows: &[&[&str]]) -> Vec<(String, bool, Vec<f64>)> {
        let cell = |text: &&str| Cell { text: Some(text.to_string()), citations: vec![1] };
        let row = |cells: &&[&str]| TableRow {
            label: cells[0].into(),
            cells: cells[1..].iter().map(cell).collect(),
        };
        let columns = columns.iter().map(|name| name.to_string()).collect();
        let table =
            Table { corner: String::new(), columns, rows: rows.iter().map(row).collect(), notes: vec![] };
        let values = |own: &Chart| own.bars().map(|(.., point)| point.value).collect();
        Chart::all_of(&table, 0).iter().map(|own| (own.title.clone(), own.is_trend, values(own))).collect()
    }

    #[test]
    fn a_trend_runs_along_the_periods_and_each_unit_has_its_own_chart() {
        let rows: &[&[&str]] = &[
            &["Profit", "$900 million", "$(1.5) billion", "−$2 billion (restated)", "lower"],
            &["Margin", "4%", "5.5%", "6%", "2 points"],
            &["Staff", "90", "about 100", "110", "20"],
        ];
        assert_eq!(
            charts(&["FY2020", "FY2021", "FY2022", "Change"], rows),
            [("Profit".into(), true, vec![9e8, -1.5e9, -2e9]), ("Margin".into(), true, vec![4.0, 5.5, 6.0])]
        );
    }

    #[test]
    fn only_figures_of_one_unit_are_compared() {
        let rows: &[&[&str]] = &[
            &["Alder", "€5", "12 km", "1921"],
            &["Birch", "$7", "9 km", "1950"],
            &["Cedar", "€6", "30 km", "1987"],
        ];
        assert_eq!(
            charts(&["Fare", "Route", "Built"], rows),
            [("Route".into(), false, vec![12.0, 9.0, 30.0])]
        );
        assert_eq!(charts(&["Alder", "Birch"], &[&["Fare", "€5", "€7"]]), []);
    }
}
