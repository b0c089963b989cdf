//! Progress bars for long work in any crate. That work opens a span with the target `progress`, with `what`, `unit`, `total`
//! and `done`, so it needs to know nothing of terminals.

use std::fmt::Debug;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use inquiro_text::shorten;
use tracing::Subscriber;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

use crate::terminal::BARS;

pub const TARGET: &str = "progress";

pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>() -> impl Layer<S> {
    Bars.with_filter(filter_fn(|about| about.target() == TARGET))
}

struct Bars;

/// It lives in its span, and is cleared when that closes.
struct Bar(ProgressBar);

impl Bar {
    fn count_in(&self, numbers: &str) {
        let style = ProgressStyle::with_template(&format!("{{msg}} {{wide_bar:.cyan/dim}} {numbers}"));
        self.0.set_style(style.unwrap_or(ProgressStyle::default_bar()).progress_chars("━╸─"));
    }
}

impl Visit for Bar {
    fn record_u64(&mut self, field: &Field, value: u64) {
        if field.name() == "total" { self.0.set_length(value) } else { self.0.set_position(value) }
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        if (field.name(), value) == ("unit", "bytes") {
            self.count_in("{bytes} of {total_bytes}, {eta} left");
        }
    }

    fn record_debug(&mut self, _: &Field, what: &dyn Debug) {
        self.0.set_message(shorten(&format!("{what:?}"), 50));
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Bars {
    fn on_new_span(&self, fields: &Attributes, id: &Id, context: Context<S>) {
        let mut bar = Bar(BARS.add(ProgressBar::no_length().with_finish(ProgressFinish::AndClear)));
        bar.count_in("{pos} of {len}, {eta} left");
        fields.record(&mut bar);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(bar);
        }
    }

    fn on_record(&self, id: &Id, fields: &Record, context: Context<S>) {
        if let Some(span) = context.span(id) {
            span.extensions_mut().get_mut::<Bar>().into_iter().for_each(|bar| fields.record(bar));
        }
    }
}
