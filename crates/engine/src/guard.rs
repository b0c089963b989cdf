//! Keeps a step that has seen private text off the web, whatever its role asks for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use inquiro_core::Notice;
use inquiro_core::privacy::{Label, PRIVATE_QUERY};
use inquiro_core::request::JobRequest;
use inquiro_research::{Call, CallError, Target};

pub(crate) struct Guard {
    request: Arc<JobRequest>,
    has_seen_private_text: AtomicBool,
}

impl Guard {
    pub fn new(request: Arc<JobRequest>, label: Label) -> Self {
        Self { request, has_seen_private_text: label.is_private().into() }
    }

    /// A step counts as having seen a text from when it asks for it, so that a replay is judged alike.
    pub fn check(&self, call: &Call) -> Result<(), CallError> {
        let (reads_private_text, goes_out) = match call {
            Call::SearchCollection { .. } => (true, false),
            Call::Read(Target::Stored(source), _) => (source.document_id.is_some(), false),
            Call::SearchWeb { .. } => (false, true),
            Call::Read(Target::Page(hit), _) => (false, !self.request.sources().urls().contains(&hit.url)),
            Call::Chat(..) | Call::Keep(..) | Call::Rerank { .. } | Call::Mark { .. } => (false, false),
        };
        match self.has_seen_private_text.fetch_or(reads_private_text, Ordering::Relaxed) && goes_out {
            true => Err(CallError::Failed(Notice::new(
                PRIVATE_QUERY,
                "a step that has seen private text may not use the web",
            ))),
            false => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use inquiro_sources::rank::Query;
    use inquiro_sources::web::Hit;
    use serde_json::json;

    use super::*;

    #[test]
    fn after_a_private_read_only_the_askers_own_pages_are_fetched() {
        let request = json!({"query": "Why?", "sources": {"urls": ["https://own.example/"]}});
        let guard = Guard::new(Arc::new(serde_json::from_value(request).unwrap()), Label::Public);
        let query =
            Query { text: "why".into(), hints: String::new(), weigh: String::new(), limit: 1, per_source: 1 };
        let page =
            |url: &str| Call::Read(Target::Page(Hit { url: url.into(), ..Hit::default() }), query.clone());
        let search = Call::SearchWeb { provider: "brave".into(), query: "why".into() };
        let calls = [search, page("https://found.example/"), page("https://own.example/")];
        let allowed = || calls.each_ref().map(|call| guard.check(call).is_ok());
        assert_eq!(allowed(), [true; 3]);
        guard.check(&Call::SearchCollection { name: "memos".into(), query: query.clone() }).unwrap();
        assert_eq!(allowed(), [false, false, true]);
    }
}
