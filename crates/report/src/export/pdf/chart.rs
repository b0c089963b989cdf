//! A chart as bars, or for a short trend as columns. Each figure has its citations.

use super::lines::{ACCENT, Colour, Look, Paragraph, REASONED, RULE};
use super::shape::Shaper;
use super::sheet::{Column, LEFT, Sheet, WIDTH};
use crate::export::chart::{extent, is_in_columns};
use crate::export::document::{Inline, Style};
use crate::{Chart, Point, Series};

const COLOURS: [Colour; 4] = [ACCENT, [0x17, 0x73, 0x3f], [0x8f, 0x5a, 0x00], REASONED];
const TEXT: Look = Look::plain(8.5);
const LABELS: Column = Column { x: LEFT, width: 0.27 * WIDTH };
const BARS: Column = Column { x: LEFT + 0.29 * WIDTH, width: 0.47 * WIDTH };
const FIGURES: Column = Column { x: LEFT + 0.78 * WIDTH, width: 0.22 * WIDTH };
const COLUMNS_HEIGHT: f32 = 90.0;

pub(super) fn lay_out(chart: &Chart, sheet: &mut Sheet, shaper: &mut Shaper) {
    for (series, colour) in chart.series.iter().zip(COLOURS.into_iter().cycle()) {
        let point = |(label, point): (&String, &Point)| {
            let text = Inline::Text(point.text.clone(), Style::default());
            let figure = Vec::from_iter(
                [text].into_iter().chain(point.citations.iter().copied().map(Inline::Citation)),
            );
            let (label, figure) =
                (Paragraph::of_text(label, TEXT, shaper), Paragraph::of_line(&figure, TEXT, shaper));
            Bar { label, figure, value: point.value, colour }
        };
        let bars: Vec<Bar> = chart.labels.iter().zip(&series.points).map(point).collect();
        let name = Paragraph::of_text(&series.name, Look::bold(9.0), shaper);
        if is_in_columns(chart) {
            as_columns(chart, series, &name, &bars, sheet);
        } else {
            as_bars(chart, &name, &bars, sheet);
        }
        sheet.skip(8.0);
    }
}

struct Bar {
    label: Paragraph,
    figure: Paragraph,
    value: f64,
    colour: Colour,
}

fn height(paragraph: &Paragraph, width: f32) -> f32 {
    paragraph.lines(width).len() as f32 * paragraph.look.line_height()
}

fn as_bars(chart: &Chart, name: &Paragraph, bars: &[Bar], sheet: &mut Sheet) {
    let row = |bar: &Bar| height(&bar.label, LABELS.width).max(height(&bar.figure, FIGURES.width)) + 3.0;
    sheet.keep_together(height(name, WIDTH) + bars.iter().map(row).sum::<f32>());
    sheet.write(name);
    for bar in bars {
        sheet.keep_together(row(bar));
        let (y, (start, length)) = (sheet.at.y + 2.0, extent(bar.value, chart.range()));
        sheet.put(&bar.label, LABELS, y);
        let column = Column { x: BARS.x + start as f32 * BARS.width, width: length as f32 * BARS.width };
        sheet.fill(column, y + 1.0, 10.0, bar.colour);
        sheet.put(&bar.figure, FIGURES, y);
        sheet.at.y += row(bar);
    }
}

/// The series share a scale, but each takes only the height that it needs.
fn as_columns(chart: &Chart, series: &Series, name: &Paragraph, bars: &[Bar], sheet: &mut Sheet) {
    let step = WIDTH / bars.len() as f32;
    let length = |value: f64| extent(value, chart.range()).1 as f32 * COLUMNS_HEIGHT;
    let values = || series.points.iter().map(|point| point.value);
    let (above, below) = (length(values().fold(0.0, f64::max)), length(values().fold(0.0, f64::min)));
    let tallest =
        |of: fn(&Bar) -> &Paragraph| bars.iter().map(|bar| height(of(bar), step)).fold(0.0, f32::max) + 3.0;
    let (figures, labels) = (tallest(|bar| &bar.figure), tallest(|bar| &bar.label));
    sheet.keep_together(height(name, WIDTH) + figures + above + below + labels);
    sheet.write(name);
    let zero = sheet.at.y + figures + above;
    sheet.fill(Column::WHOLE, zero, 0.5, RULE);
    for (at, bar) in bars.iter().enumerate() {
        let (column, top) =
            (Column { x: LEFT + at as f32 * step, width: step }, zero - length(bar.value.max(0.0)));
        sheet.put_centred(&bar.figure, column, top - height(&bar.figure, step) - 1.0);
        sheet.fill(
            Column { x: column.x + step / 2.0 - 17.0, width: 34.0 },
            top,
            length(bar.value),
            bar.colour,
        );
        sheet.put_centred(&bar.label, column, zero + below + 3.0);
    }
    sheet.at.y = zero + below + labels;
}
