//! What the local encoders add to a search of a collection.

use std::sync::Arc;

use inquiro_encoders::Encoders;
use inquiro_evidence::Notice;
use inquiro_sources::index::IndexError;
use inquiro_sources::rank::Ranked;
use inquiro_text::question::Question;
use tracing::{Instrument, info_span};

use super::encoders::LocalEncoders;
use super::open_index::OpenIndex;

const PASSAGES_RERANKED: usize = 20;

/// That of a question's wording, once the passages have theirs or are getting them.
pub(super) async fn vector(
    open_index: &Arc<OpenIndex>,
    encoders: &Arc<LocalEncoders>,
    wording: impl FnOnce() -> Result<String, IndexError> + Send + 'static,
) -> Result<Option<Vec<f32>>, Notice> {
    let Some(embedder) = encoders.embedder().await? else { return Ok(None) };
    open_index.embed(encoders, &embedder).await?;
    encoders
        .run(move || {
            Some(wording()?)
                .filter(|text| text.contains(char::is_alphabetic))
                .map(|text| embedder.embed(&text))
                .transpose()
        })
        .await
}

/// A question with a period is mostly answered by a table, where the reranker does worse than the search.
pub(super) async fn rerank(ranked: &mut Ranked, encoders: &LocalEncoders, question: &str) {
    let Question { core, period, .. } = Question::read(question);
    if period.is_empty() && ranked.passages.len() > 1 {
        let texts = ranked.passages.iter().take(PASSAGES_RERANKED).map(|(passage, _)| passage.with_context());
        let relevance =
            encoders.each(core, texts.collect(), Encoders::relevance).instrument(info_span!("rerank"));
        ranked.rerank(&relevance.await.unwrap_or_default());
    }
}
