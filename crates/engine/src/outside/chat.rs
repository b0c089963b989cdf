//! Model calls.

use std::sync::Arc;

use backon::Retryable;
use inquiro_core::Notice;
use inquiro_core::budget::{Cost, Role, Usage};
use inquiro_core::text::estimate_tokens;
use inquiro_models::{ChatErrorKind, ChatModel, ChatRequest};
use inquiro_research::{CallError, Reply};
use tracing::{Instrument, info_span};
use tracing_opentelemetry::OpenTelemetrySpanExt;

use super::{Made, retries};
use crate::trace;

#[derive(Default)]
pub struct Models {
    pub model: Option<Arc<dyn ChatModel>>,
}

impl Models {
    pub(super) fn hosts(&self) -> Vec<String> {
        self.model.iter().filter_map(|model| model.info().base_url.host_str()).map(str::to_owned).collect()
    }

    pub(super) fn worst_case(&self, request: &ChatRequest) -> Cost {
        Cost { tokens: prompt_tokens(request) + request.max_output_tokens, usd: 0.0 }
    }

    pub(super) async fn chat(&self, role: Role, request: &ChatRequest) -> Made {
        let Some(model) = &self.model else {
            return Made::dropped(CallError::Failed(Notice::new("no_model", "no model is configured")));
        };
        let info = model.info();
        let span = info_span!(
            "chat",
            otel.name = format!("chat {}", info.name),
            otel.kind = "client",
            gen_ai.operation.name = "chat",
            gen_ai.provider.name = info.provider,
            gen_ai.request.model = info.name,
            gen_ai.request.max_tokens = request.max_output_tokens as i64,
            gen_ai.output.type = "json",
            gen_ai.agent.name = %role,
            server.address = info.base_url.host_str(),
        );
        let attempts =
            (|| model.chat(request)).retry(retries()).when(|error| error.kind == ChatErrorKind::Unavailable);
        match attempts.instrument(span.clone()).await {
            Ok(reply) => {
                let input_tokens = reply.input_tokens.unwrap_or_else(|| prompt_tokens(request));
                let output_tokens = reply.output_tokens.unwrap_or_else(|| estimate_tokens(&reply.text));
                span.set_attribute("gen_ai.usage.input_tokens", input_tokens as i64);
                span.set_attribute("gen_ai.usage.output_tokens", output_tokens as i64);
                Made::new(
                    Ok(Reply::Chat(reply)),
                    Usage { input_tokens, output_tokens, model_calls: 1, ..Usage::default() },
                )
            }
            Err(error) => {
                let failed =
                    |code, what| CallError::Failed(Notice::new(code, format!("the model {what}: {error}")));
                let failure = match error.kind {
                    ChatErrorKind::ContextOverflow => CallError::Overflow,
                    ChatErrorKind::KeyRefused => failed("key_refused", "refused the key"),
                    ChatErrorKind::Unavailable => failed("model_unavailable", "could not be reached"),
                    ChatErrorKind::Rejected => failed("model_rejected", "rejected the request"),
                };
                trace::mark_failed(&span, &failure.notice().code);
                Made {
                    is_fatal: error.kind == ChatErrorKind::KeyRefused,
                    ..Made::new(Err(failure), Usage::default())
                }
            }
        }
    }
}

fn prompt_tokens(request: &ChatRequest) -> u64 {
    estimate_tokens(&request.system) + estimate_tokens(&request.user)
}
