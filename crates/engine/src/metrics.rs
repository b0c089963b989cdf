//! Prometheus metrics. Counters are this process's own; the gauges come from the database, and so are the same on every node.

use std::sync::atomic::AtomicU64;

use inquiro_store::queue::Backlog;
use inquiro_workflow::budget::{Role, Usage};
use inquiro_workflow::job::State;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

type Labels = Vec<(&'static str, String)>;

#[derive(Default)]
pub struct Metrics {
    jobs_ended: Family<Labels, Counter>,
    tokens: Family<Labels, Counter>,
    cost: Counter<f64, AtomicU64>,
    provider_errors: Family<Labels, Counter>,
    takeovers: Counter,
}

impl Metrics {
    pub(crate) fn committed(&self, state: &State) {
        if state.status.has_ended() {
            let reason = state.stop_reason.map(|reason| reason.to_string()).unwrap_or_default();
            self.jobs_ended
                .get_or_create(&vec![("status", state.status.to_string()), ("stop_reason", reason)])
                .inc();
        }
    }

    pub(crate) fn spent(&self, role: Role, usage: Usage) {
        for (direction, tokens) in [("input", usage.input_tokens), ("output", usage.output_tokens)] {
            if tokens > 0 {
                self.tokens
                    .get_or_create(&vec![("role", role.to_string()), ("direction", direction.into())])
                    .inc_by(tokens);
            }
        }
        self.cost.inc_by(usage.usd);
    }

    pub(crate) fn provider_failed(&self, provider: String, code: String) {
        self.provider_errors.get_or_create(&vec![("provider", provider), ("code", code)]).inc();
    }

    pub(crate) fn took_over(&self) {
        self.takeovers.inc();
    }

    /// In the OpenMetrics text format.
    pub fn render(&self, backlog: &Backlog) -> String {
        let mut registry = Registry::with_prefix("inquiro");
        registry.register("jobs_ended", "Jobs that ended on this node", self.jobs_ended.clone());
        registry.register("tokens", "Model tokens used by this node", self.tokens.clone());
        registry.register("cost_usd", "Dollars spent by this node on what has a price", self.cost.clone());
        registry.register(
            "provider_errors",
            "Model calls and searches that failed after their retries",
            self.provider_errors.clone(),
        );
        registry.register(
            "takeovers",
            "Jobs that this node took from a worker that had not given them back",
            self.takeovers.clone(),
        );
        for (name, help, value) in [
            ("queue_depth", "Jobs that wait for a worker", backlog.queued as f64),
            (
                "queue_age_seconds",
                "How long the oldest of them has been ready to run",
                backlog.oldest_seconds,
            ),
            ("jobs_running", "Jobs that a worker has", backlog.running as f64),
            ("jobs_parked", "Jobs that wait for a person", backlog.parked as f64),
        ] {
            let gauge = Gauge::<f64, AtomicU64>::default();
            gauge.set(value);
            registry.register(name, help, gauge);
        }
        let mut text = String::new();
        let _ = prometheus_client::encoding::text::encode(&mut text, &registry);
        text
    }
}
