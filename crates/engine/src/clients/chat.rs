//! Model calls: the role's model, then the fallback, each through its own limiter.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use inquiro_evidence::Notice;
use inquiro_llm::{ChatError, ChatErrorKind, ChatModel, ChatReply, ChatRequest, Expected, Message, Provider};
use inquiro_research::{CallError, Reply};
use inquiro_workflow::budget::{Cost, Price, Role, Usage};
use tracing::{Instrument, info_span};
use tracing_opentelemetry::OpenTelemetrySpanExt;

use super::limiter::{Callee, Limiter, RetryKind};
use super::{CallOutcome, Down};
use crate::trace;

/// The longest pause that a call waits out. With a fallback at hand it is less patient.
const PATIENCE: Duration = Duration::from_secs(15 * 60);
const PATIENCE_WITH_FALLBACK: Duration = Duration::from_secs(60);

const PROBE_TOKENS: u64 = 4096;

pub struct Model {
    pub client: Box<dyn ChatModel>,
    pub limiter: Limiter,
    pub price: Option<Price>,
}

#[derive(Default)]
pub struct Models {
    pub by_role: HashMap<Role, Arc<Model>>,
    pub fallback: Option<Arc<Model>>,
}

impl Models {
    /// Each model once, in order of name.
    pub fn all(&self) -> Vec<&Arc<Model>> {
        let mut all: Vec<&Arc<Model>> = self.by_role.values().chain(&self.fallback).collect();
        all.sort_by_key(|model| model.client.info().label());
        all.dedup_by_key(|model| model.client.info().label());
        all
    }

    pub(super) fn labels(&self) -> BTreeMap<String, String> {
        self.by_role.iter().map(|(role, model)| (role.to_string(), model.client.info().label())).collect()
    }

    pub(crate) fn worst_case(&self, role: Role, request: &ChatRequest) -> Cost {
        let usage = most_usage(request);
        let prices =
            self.by_role.get(&role).into_iter().chain(&self.fallback).filter_map(|model| model.price);
        Cost {
            usd: prices.map(|price| price.of(usage, most_written(request)).usd).fold(0.0, f64::max),
            ..usage.cost()
        }
    }

    pub(super) async fn chat(&self, role: Role, request: &ChatRequest) -> CallOutcome {
        let Some(model) = self.by_role.get(&role) else {
            return CallOutcome::dropped(CallError::Failed(Notice::new(
                "no_model",
                "no model is configured",
            )));
        };
        let Some(fallback) = self.fallback.as_ref().filter(|fallback| !Arc::ptr_eq(fallback, model)) else {
            return model.call(role, request, PATIENCE).await;
        };
        let first = model.call(role, request, PATIENCE_WITH_FALLBACK).await;
        let Err(CallError::Failed(cause)) = &first.result else { return first };
        let mut second = fallback.call(role, request, PATIENCE).await;
        second.warnings.push(Notice::new(
            "model_fallback",
            format!("{} was used, because {cause}", fallback.client.info().label()),
        ));
        second.usage.iter_mut().zip(first.usage).for_each(|(usage, lost)| usage.add(lost));
        second.is_fatal &= first.is_fatal;
        second.down = second.down.or(first.down).filter(|_| second.result.is_err());
        second.provider_errors.extend(first.provider_errors);
        second
    }

    /// One call outside any job, with no budget.
    pub async fn ask(&self, role: Role, request: &ChatRequest) -> Result<Reply, CallError> {
        self.chat(role, request).await.result
    }

    /// Whether every role has a model whose account lets it work.
    pub(crate) async fn accept_calls(&self) -> bool {
        for (role, model) in &self.by_role {
            if self.chat(*role, &model.probe()).await.is_fatal {
                return false;
            }
        }
        true
    }
}

impl Model {
    /// The smallest call that shows whether a model works. It has room to think first.
    pub fn probe(&self) -> ChatRequest {
        let schema = serde_json::json!({
            "type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"], "additionalProperties": false,
        });
        ChatRequest {
            system: r#"Reply with this JSON only: {"ok":true}"#.into(),
            messages: vec![Message::user("Ready?")],
            expected: Expected::Json { name: "probe", schema },
            max_output_tokens: PROBE_TOKENS.min(self.client.info().window / 2),
            min_output_tokens: 32,
        }
    }

    async fn call(&self, role: Role, request: &ChatRequest, patience: Duration) -> CallOutcome {
        let info = self.client.info();
        let span = info_span!(
            "chat",
            otel.name = format!("chat {}", info.name),
            otel.kind = "client",
            gen_ai.operation.name = "chat",
            gen_ai.provider.name = info.provider.telemetry_name(),
            gen_ai.request.model = info.name,
            gen_ai.request.max_tokens = request.max_output_tokens as i64,
            gen_ai.output.type = if matches!(request.expected, Expected::Json { .. }) { "json" } else { "text" },
            gen_ai.agent.name = %role,
            server.address = info.base_url.host_str(),
        );
        let retry_kind = |error: &ChatError| match error.kind {
            ChatErrorKind::RateLimited(wait) => RetryKind::RateLimited(wait),
            ChatErrorKind::Unavailable => RetryKind::Transient,
            // With `NoReply` another try needs a reservation of its own, so it is the job's to make.
            _ => RetryKind::Final,
        };
        let callee = || Callee {
            name: info.label(),
            when_refused: "lower INQUIRO_MODEL_CONCURRENCY, set INQUIRO_MODEL_FALLBACK, or raise the account's limit",
            when_full: "raise INQUIRO_MODEL_CONCURRENCY if its server can take more at once",
        };
        let result = self
            .limiter
            .run(patience, callee, || self.client.chat(request), retry_kind)
            .instrument(span.clone())
            .await;
        let paused = || ChatError {
            kind: ChatErrorKind::RateLimited(None),
            message: "it asked for a long pause".into(),
        };
        let outcome = match result.unwrap_or_else(|| Err(paused())) {
            Ok(reply) => self.answered(request, reply),
            Err(error) => {
                let is_fatal = matches!(
                    error.kind,
                    ChatErrorKind::KeyRefused | ChatErrorKind::NoCredit | ChatErrorKind::DailyQuota
                );
                let is_unanswered = error.kind == ChatErrorKind::NoReply;
                let is_down = is_unanswered
                    || matches!(error.kind, ChatErrorKind::Unavailable | ChatErrorKind::RateLimited(_));
                let billed = is_unanswered
                    .then(|| self.price.unwrap_or_default().of(most_usage(request), most_written(request)));
                let error = self.explain(&error);
                let provider_errors = vec![(info.provider.to_string(), error.notice().code)];
                CallOutcome {
                    is_fatal,
                    down: is_down.then_some(Down::Model),
                    is_unanswered,
                    provider_errors,
                    ..CallOutcome::new(Err(error), billed.unwrap_or_default())
                }
            }
        };
        match (&outcome.result, outcome.usage) {
            (Err(error), _) => trace::mark_failed(&span, &error.notice().code),
            (Ok(_), usage) => {
                let usage = usage.unwrap_or_default();
                span.set_attribute("gen_ai.usage.input_tokens", usage.input_tokens as i64);
                span.set_attribute("gen_ai.usage.output_tokens", usage.output_tokens as i64);
                span.set_attribute("gen_ai.usage.cache_read.input_tokens", usage.cached_input_tokens as i64);
                span.set_attribute("gen_ai.usage.reasoning.output_tokens", usage.reasoning_tokens as i64);
            }
        }
        outcome
    }

    fn answered(&self, request: &ChatRequest, reply: ChatReply) -> CallOutcome {
        let (info, estimate, tokens) = (self.client.info(), request.estimated_tokens(), reply.tokens);
        let input_tokens = tokens.input.filter(|tokens| *tokens > 0).unwrap_or(estimate);
        let output_tokens = tokens.output.unwrap_or_else(|| reply.turn.estimated_tokens());
        let usage = Usage {
            input_tokens,
            cached_input_tokens: tokens.cache_read.min(input_tokens),
            output_tokens,
            reasoning_tokens: tokens.reasoning.min(output_tokens),
            model_calls: 1,
            ..Usage::default()
        };
        let usage = self.price.unwrap_or_default().of(usage, tokens.cache_written.min(input_tokens));
        let mut outcome = CallOutcome::new(Ok(Reply::Chat { reply, is_budget_low: false }), usage);
        // Ollama's own API is told not to cut, and leaves cached tokens out of its count.
        if info.provider != Provider::Ollama && estimate > 3000 && input_tokens < estimate / 3 {
            let message = format!(
                "{} seems to cut long prompts; lower INQUIRO_MODEL_CONTEXT to its real window",
                info.label()
            );
            outcome.warnings.push(Notice::new("prompt_cut", message));
        }
        outcome
    }

    pub fn explain(&self, error: &ChatError) -> CallError {
        let info = self.client.info();
        let notice = |code, what: &str| Notice::new(code, format!("{} {what} ({error})", info.label()));
        CallError::Failed(match error.kind {
            ChatErrorKind::ContextOverflow => return CallError::Overflow,
            ChatErrorKind::NoTools => return CallError::NoTools,
            ChatErrorKind::Filtered => {
                return CallError::Unusable(notice("model_refused", "filtered the prompt"));
            }
            ChatErrorKind::KeyRefused => {
                notice("key_refused", &format!("refused the key; check {}", info.provider.key_variable()))
            }
            ChatErrorKind::NoCredit => notice(
                "no_credit",
                "says that the account is empty, or at its spending limit; add credit or raise that",
            ),
            ChatErrorKind::DailyQuota => notice("daily_quota", "has used up its quota for the day"),
            ChatErrorKind::RateLimited(_) => notice("rate_limited", "keeps refusing calls for their rate"),
            ChatErrorKind::Unavailable => notice("model_unavailable", "could not be reached"),
            ChatErrorKind::NoReply => notice("model_unavailable", "did not finish its reply"),
            ChatErrorKind::Rejected | ChatErrorKind::Cut => notice("model_rejected", "rejected the request"),
        })
    }
}

fn most_usage(request: &ChatRequest) -> Usage {
    let (input_tokens, output_tokens) = (request.estimated_tokens(), request.max_output_tokens);
    Usage { input_tokens, output_tokens, model_calls: 1, ..Usage::default() }
}

/// Only a transcript is put into a cache.
fn most_written(request: &ChatRequest) -> u64 {
    if request.is_transcript() { request.estimated_tokens() } else { 0 }
}
