//! A chart in HTML. Its words are the page's own text, and its colours those of the page's theme.

use maud::{Markup, html};

use crate::Chart;

/// Of the drawing of a trend, in its own units.
const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 150.0;
const MARGIN: f64 = 22.0;
/// More columns leave no room for their figures.
const MAX_COLUMNS: usize = 7;

pub(super) fn is_in_columns(chart: &Chart) -> bool {
    chart.is_trend && chart.labels.len() <= MAX_COLUMNS
}

pub(super) fn render(chart: &Chart) -> Markup {
    html! {
        figure.chart aria-label=(chart.title) {
            @for (at, series) in chart.series.iter().enumerate() {
                div class={ "series-" (at) } {
                    h3 dir="auto" { (series.name) }
                    @if is_in_columns(chart) { (columns(chart, at)) } @else { (bars(chart, at)) }
                }
            }
        }
    }
}

/// Where a bar from zero to `value` starts, and its length, as shares of `range`.
pub(super) fn extent(value: f64, (low, high): (f64, f64)) -> (f64, f64) {
    ((value.min(0.0) - low) / (high - low), value.abs() / (high - low))
}

fn rounded(value: f64) -> String {
    format!("{value:.1}")
}

fn columns(chart: &Chart, series: usize) -> Markup {
    let points = &chart.series[series].points;
    let (low, high) = chart.range();
    // The series share a scale, but each takes only the height that it needs.
    let (own_low, own_high) =
        points.iter().fold((0.0, 0.0), |(low, high), own| (own.value.min(low), own.value.max(high)));
    let y = |value: f64| MARGIN + (own_high - value) / (high - low) * HEIGHT;
    let step = WIDTH / points.len() as f64;
    html! {
        svg viewBox={ "0 0 " (WIDTH) " " (rounded(y(own_low) + MARGIN)) } role="img" aria-label=(chart.series[series].name) {
            line x1="0" x2=(WIDTH) y1=(rounded(y(0.0))) y2=(rounded(y(0.0))) {}
            @for (at, (label, point)) in chart.labels.iter().zip(points).enumerate() {
                @let (middle, top) = ((at as f64 + 0.5) * step, y(point.value.max(0.0)));
                rect x=(rounded(middle - 24.0)) width="48" y=(rounded(top)) height=(rounded(extent(point.value, (low, high)).1 * HEIGHT)) {}
                text x=(rounded(middle)) y=(rounded(top - 6.0)) { (point.text) }
                text.axis x=(rounded(middle)) y=(rounded(y(own_low) + MARGIN - 5.0)) { (label) }
            }
        }
    }
}

fn bars(chart: &Chart, series: usize) -> Markup {
    html! {
        div.bars {
            @for (label, point) in chart.labels.iter().zip(&chart.series[series].points) {
                @let (start, length) = extent(point.value, chart.range());
                span dir="auto" { (label) }
                svg viewBox="0 0 100 1" preserveAspectRatio="none" aria-hidden="true" {
                    rect x=(rounded(start * 100.0)) width=(rounded(length * 100.0)) height="1" {}
                }
                span dir="auto" { (point.text) }
            }
        }
    }
}
