//! The values of a filled form, which are drawn over its pages and are no part of their text.

use std::collections::HashMap;

use pdfboss_core::{Document, ObjRef, Page};

use super::run::{Run, upright_box};

/// By the widget that shows it: a field's name and its value.
pub(super) struct Fields(HashMap<ObjRef, (String, String)>);

impl Fields {
    pub fn of(pdf: &Document) -> Self {
        let mut values = HashMap::new();
        for field in pdf.form_fields().into_iter().filter(|field| !field.flags.password()) {
            let name = field.alternate_name.clone().or(field.partial_name.clone()).unwrap_or_default();
            let text = Some(field.selected().join(", ")).filter(|chosen| !chosen.is_empty()).or(field.text());
            for (at, widget) in field.widgets.iter().enumerate() {
                let mark = || {
                    if field.on_widgets().contains(&at) || field.checked() == Some(true) {
                        "☒"
                    } else {
                        "☐"
                    }
                };
                let is_box = field.button_kind().is_some() && !field.flags.pushbutton();
                let value = if is_box { Some(mark().to_owned()) } else { text.clone() };
                values.extend(
                    value
                        .filter(|value| !value.trim().is_empty())
                        .map(|value| (widget.object, (name.clone(), value))),
                );
            }
        }
        Self(values)
    }

    /// Puts each value after the label on its left. One that has none there is given its field's name.
    pub fn place(&self, pdf: &Document, page: &Page, runs: &mut Vec<Run>) {
        let widgets = if self.0.is_empty() { vec![] } else { pdf.annotations(page) };
        for widget in widgets {
            let Some(((name, value), area)) =
                widget.object.and_then(|object| self.0.get(&object)).zip(widget.rect)
            else {
                continue;
            };
            let (turn, value) = (page.rotate.rem_euclid(360), inquiro_text::one_line(value));
            let area = upright_box(area, turn);
            if runs.iter().any(|run| run.is_in(&area) && value.contains(&run.text)) {
                continue;
            }
            let is_level =
                |run: &Run| run.turn == turn && (area.y0 - 0.5 * run.size..area.y1).contains(&run.y);
            let left = runs.iter().enumerate().filter(|(_, run)| is_level(run) && run.x0 < area.x0);
            let label = left.max_by(|a, b| a.1.x1.total_cmp(&b.1.x1));
            let right = runs.iter().enumerate().find(|(_, run)| {
                is_level(run) && (area.x1 - 2.0..area.x1 + 2.0 * run.size).contains(&run.x0)
            });
            let own = Run { x0: area.x0, x1: area.x1, y: area.y1 - 10.0, size: 10.0, turn, ..Run::default() };
            match (right.filter(|_| value.starts_with(['☒', '☐'])), label) {
                (Some((at, label)), _) => {
                    runs.insert(at, Run { text: value, y: label.y, size: label.size, ..own })
                }
                (None, Some((at, label))) => runs.insert(
                    at + 1,
                    Run { text: value, x0: area.x0.max(label.x1 + 3.0), y: label.y, size: label.size, ..own },
                ),
                (None, None) => {
                    let above = runs
                        .iter()
                        .enumerate()
                        .filter(|(_, run)| run.y > area.y0 && run.x0 < area.x1 && run.x1 > area.x0);
                    let at =
                        above.min_by(|a, b| a.1.y.total_cmp(&b.1.y)).map_or(runs.len(), |(at, _)| at + 1);
                    runs.insert(at, Run { text: format!("{name}: {value}"), ..own })
                }
            }
        }
    }
}
