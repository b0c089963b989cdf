//! What a job works out for itself is stored like any source, so that a claim can cite it and a reader check it.

use inquiro_evidence::{Source, Span, digest};

use crate::{Call, CallError, Port};

/// Stores `record` with `result` as its last line, and returns the span of that line.
pub(crate) async fn derive(
    subtask: &str,
    record: &str,
    result: &str,
    port: &dyn Port,
) -> Result<Span, CallError> {
    let text = format!("{record}\n\n{result}");
    let source = Source {
        hash: digest(&text),
        title: format!("Derivation in {subtask}"),
        is_derivation: true,
        ..Source::default()
    };
    let end = text.chars().count();
    port.call(Call::Keep(source.clone(), text)).await?;
    Ok(Span { source, start: end - result.chars().count(), end, quote: result.into(), ..Span::default() })
}
