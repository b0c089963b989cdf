//! Keeps a step that has seen private text off the web, whatever its role asks for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use inquiro_evidence::{Code, Label, Notice};
use inquiro_research::{Call, CallError, Target};
use inquiro_workflow::request::JobRequest;

pub(crate) struct Guard {
    request: Arc<JobRequest>,
    has_seen_private_text: AtomicBool,
    /// The job takes the result of any other public step for public.
    may_read_private_text: bool,
}

impl Guard {
    pub fn new(request: Arc<JobRequest>, label: Label, is_script: bool) -> Self {
        let may_read_private_text = label.is_private() || is_script;
        Self { request, has_seen_private_text: label.is_private().into(), may_read_private_text }
    }

    /// A step counts as having seen a text from when it asks for it, so that a replay is judged alike.
    pub fn check(&self, call: &Call) -> Result<(), CallError> {
        let is_public = |name: &String| self.request.sources().label_of_connector(name).is_public();
        let (reads_private_text, goes_out) = match call {
            Call::SearchCollection { .. } | Call::ListDocuments { .. } => (true, false),
            Call::Read(Target::Stored(source), _) | Call::Open { source, .. } | Call::Outline(source) => {
                let is_public = source.connector.as_ref().is_some_and(is_public);
                (source.document_id.is_some() && !is_public, false)
            }
            Call::SearchConnector { name, .. } => (!is_public(name), is_public(name)),
            // It fetches only pages that a public step of an earlier run chose.
            Call::StillStand(_) | Call::StoodBefore(_) => (true, false),
            Call::SearchWeb { .. } => (false, true),
            Call::Read(Target::Page(hit), _) => (false, !self.request.sources().urls().contains(&hit.url)),
            Call::Chat(..)
            | Call::Keep(..)
            | Call::Log(_)
            | Call::ShowSection(_)
            | Call::Rerank { .. }
            | Call::Mark { .. } => (false, false),
        };
        let refusal = match () {
            () if reads_private_text && !self.may_read_private_text => {
                "a public step may not read private text"
            }
            () if self.has_seen_private_text.fetch_or(reads_private_text, Ordering::Relaxed) && goes_out => {
                "a step that has seen private text may not use the web"
            }
            () => return Ok(()),
        };
        Err(CallError::Failed(Notice::of(Code::PrivateQuery, refusal)))
    }
}

#[cfg(test)]
mod tests {
    use inquiro_sources::query::Query;
    use inquiro_sources::web::Hit;
    use serde_json::json;

    use super::*;

    #[test]
    fn after_a_private_read_only_the_askers_own_pages_are_fetched() {
        let request = json!({"query": "Why?", "sources": {"urls": ["https://own.example/"]}});
        let request: Arc<JobRequest> = serde_json::from_value(request).unwrap();
        let guard = Guard::new(request.clone(), Label::Public, true);
        let query = Query::of_words("why", 1, 1);
        let page =
            |url: &str| Call::Read(Target::Page(Hit { url: url.into(), ..Hit::default() }), query.clone());
        let search = Call::SearchWeb { provider: "brave".into(), query: "why".into() };
        let calls = [search, page("https://found.example/"), page("https://own.example/")];
        let allowed = || calls.each_ref().map(|call| guard.check(call).is_ok());
        assert_eq!(allowed(), [true; 3]);
        let private = Call::SearchCollection { name: "memos".into(), query: query.clone() };
        assert!(Guard::new(request, Label::Public, false).check(&private).is_err());
        guard.check(&private).unwrap();
        assert_eq!(allowed(), [false, false, true]);
    }
}
