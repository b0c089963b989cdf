//! Prometheus metrics. Counters are this process's own; the gauges come from the database, and so are the same on every node.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use inquiro_store::queue::Backlog;
use inquiro_workflow::budget::{Role, Usage};
use inquiro_workflow::job::State;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

type Labels = Vec<(&'static str, String)>;

/// From a poll to a long job.
const BUCKET_SECONDS: [f64; 16] =
    [0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0, 3600.0];

struct Latencies(Family<Labels, Histogram>);

impl Default for Latencies {
    fn default() -> Self {
        Self(Family::new_with_constructor(|| Histogram::new(BUCKET_SECONDS)))
    }
}

impl Latencies {
    fn observe(&self, labels: Labels, seconds: f64) {
        self.0.get_or_create(&labels).observe(seconds);
    }
}

#[derive(Default)]
pub struct Metrics {
    jobs_ended: Family<Labels, Counter>,
    tokens: Family<Labels, Counter>,
    cost: Counter<f64, AtomicU64>,
    provider_errors: Family<Labels, Counter>,
    takeovers: Counter,
    jobs: Latencies,
    queueing: Latencies,
    calls: Latencies,
    requests: Latencies,
}

impl Metrics {
    pub(crate) fn job_ended(&self, state: &State, seconds: f64) {
        let status = ("status", state.status.to_string());
        let reason = state.stop_reason.map(|reason| reason.to_string()).unwrap_or_default();
        self.jobs_ended.get_or_create(&vec![status.clone(), ("stop_reason", reason)]).inc();
        self.jobs.observe(vec![status], seconds);
    }

    pub(crate) fn left_queue(&self, seconds: f64) {
        self.queueing.observe(vec![], seconds);
    }

    pub(crate) fn call_ended(&self, kind: Option<&str>, time: Duration) {
        if let Some(kind) = kind {
            self.calls.observe(vec![("kind", kind.into())], time.as_secs_f64());
        }
    }

    /// `route` is the pattern, so that there are few.
    pub fn request_ended(&self, method: &str, route: &str, status: u16, time: Duration) {
        let labels = vec![("method", method.into()), ("route", route.into()), ("status", status.to_string())];
        self.requests.observe(labels, time.as_secs_f64());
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
        for (name, help, latencies) in [
            ("job_duration_seconds", "From a job's acceptance to its end", &self.jobs),
            ("queue_wait_seconds", "How long a job waited for a worker", &self.queueing),
            ("call_duration_seconds", "A job's calls, with their waits and retries", &self.calls),
            ("request_duration_seconds", "Until the head of the reply to an API request", &self.requests),
        ] {
            registry.register(name, help, latencies.0.clone());
        }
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
