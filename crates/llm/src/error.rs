//! Sorts the many ways in which model servers say no into the few that call for different handling.

use std::time::Duration;

use serde_json::{Value, json};

const OVERFLOW_SIGNS: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "input is too long",
    "input too long",
    "maximum input length",
    "exceed the configured limit",
    "while limit is",
    "max_new_tokens",
    "exceeds the maximum number of tokens",
    "request_too_large",
];
const NO_CREDIT_SIGNS: &[&str] = &[
    "insufficient_quota",
    "credit_balance",
    "credit balance",
    "billing_error",
    "_usage_limit_exceeded",
    "_spend_limit_",
    "reached your specified",
    "credits are depleted",
];

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct ChatError {
    pub kind: ChatErrorKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ChatErrorKind {
    KeyRefused,
    /// The account is empty, or has reached its limit on spending.
    NoCredit,
    /// The model's quota for the day is used up, whatever wait the server names.
    DailyQuota,
    /// With the wait that the server asked for, if it did.
    RateLimited(Option<Duration>),
    ContextOverflow,
    /// The cap on output came before any text, and the server calls that an error.
    Cut,
    NoTools,
    /// A content filter stopped the prompt.
    Filtered,
    /// Worth trying again.
    Unavailable,
    /// The request was sent and no whole reply came, so it may be billed.
    NoReply,
    /// The same request would be refused again.
    Rejected,
}

impl ChatError {
    /// The error that an event of a stream stands for, if it is one.
    pub(crate) fn in_event(event: &Value) -> Option<Self> {
        let wrapped = match event["type"].as_str() {
            Some("response.failed") => json!({"error": event["response"]["error"]}),
            Some("error") if event["error"].is_null() => json!({"error": event}),
            _ if error_in(event).is_none() && event["choices"][0]["finish_reason"] != "error" => return None,
            _ => event.clone(),
        };
        Self::in_reply(200, None, &wrapped.to_string(), &wrapped)
    }

    /// The error in a reply, if it is one. A 200 can be.
    pub(crate) fn in_reply(status: u16, wait: Option<Duration>, body: &str, json: &Value) -> Option<Self> {
        let error = error_in(json);
        let status = match (status, error) {
            (300.., _) => status,
            (_, Some(error)) => status_in(error),
            (_, None) if json.is_object() && json["choices"][0]["finish_reason"] != "error" => return None,
            (_, None) => 502,
        };
        let error = error.unwrap_or(json);
        let said = error["message"].as_str().or(error.as_str()).unwrap_or(body);
        let text = body.to_lowercase();
        let has_any = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
        let wait = wait.or_else(|| retry_delay(error));
        let kind = match status {
            _ if has_any(NO_CREDIT_SIGNS) => ChatErrorKind::NoCredit,
            429 if has_any(&["perday", "per day", "per-day"]) && !is_rolling(&text) => {
                ChatErrorKind::DailyQuota
            }
            429 if has_any(&["request too large"]) => ChatErrorKind::ContextOverflow,
            400 if has_any(&["model output limit was reached"]) => ChatErrorKind::Cut,
            402 if wait.is_none() => ChatErrorKind::NoCredit,
            402 | 429 => ChatErrorKind::RateLimited(wait),
            400 | 403 if has_any(&["content_filter", "moderation"]) => ChatErrorKind::Filtered,
            401 | 403 => ChatErrorKind::KeyRefused,
            400 if has_any(&["api key not valid", "api_key_invalid"]) => ChatErrorKind::KeyRefused,
            413 => ChatErrorKind::ContextOverflow,
            _ if has_any(OVERFLOW_SIGNS) => ChatErrorKind::ContextOverflow,
            503 | 529 if wait.is_some() => ChatErrorKind::RateLimited(wait),
            504 | 524 => ChatErrorKind::NoReply,
            408 | 409 | 500.. => ChatErrorKind::Unavailable,
            _ => ChatErrorKind::Rejected,
        };
        Some(Self { kind, message: format!("HTTP {status}: {said}") })
    }
}

/// Gemini wraps its error in an array, and OpenRouter may put one inside a choice.
fn error_in(json: &Value) -> Option<&Value> {
    [&json["error"], &json[0]["error"], &json["choices"][0]["error"]]
        .into_iter()
        .find(|error| !error.is_null())
}

/// A daily limit that refills as time passes says when, and that wait does cure it.
fn is_rolling(text: &str) -> bool {
    text.contains("try again in")
}

/// Gemini names its wait in the body, as "34.07s".
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

/// The status that an error inside a 200 stands for.
fn status_in(error: &Value) -> u16 {
    let code = &error["code"];
    let number = code.as_u64().or(code.as_str().and_then(|code| code.parse().ok()));
    match number {
        Some(status @ 400..600) => status as u16,
        _ if code == "rate_limit_exceeded" || error["type"] == "rate_limit_error" => 429,
        _ if code == "invalid_api_key" => 401,
        _ if code == "invalid_prompt" || error["type"] == "invalid_request_error" => 400,
        _ => 502,
    }
}

impl From<reqwest::Error> for ChatError {
    fn from(error: reqwest::Error) -> Self {
        let was_sent = !error.is_connect() && (error.is_timeout() || error.is_body() || error.is_decode());
        Self {
            kind: if was_sent { ChatErrorKind::NoReply } else { ChatErrorKind::Unavailable },
            message: inquiro_text::error_chain(&error.without_url()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ChatErrorKind::*;
    use super::*;

    #[test]
    fn each_vendors_way_of_saying_no_is_understood() {
        let error = |fields: Value| json!({"error": fields});
        for (status, body, expected) in [
            (429, error(json!({"type": "tokens", "code": "rate_limit_exceeded"})), RateLimited(None)),
            (429, error(json!({"type": "insufficient_quota", "code": "credit_balance_exhausted"})), NoCredit),
            (429, json!([{"error": {"code": 429, "status": "RESOURCE_EXHAUSTED"}}]), RateLimited(None)),
            (400, json!([{"error": {"code": 400, "message": "API key not valid."}}]), KeyRefused),
            (400, error(json!({"code": "context_length_exceeded"})), ContextOverflow),
            (400, error(json!({"code": 400, "type": "exceed_context_size_error"})), ContextOverflow),
            (
                400,
                json!({"object": "error", "message": "This model's maximum context length is 4096"}),
                ContextOverflow,
            ),
            (
                400,
                error(json!({"type": "invalid_request_error", "message": "prompt is too long"})),
                ContextOverflow,
            ),
            (400, error(json!("the input length exceeds the context length")), ContextOverflow),
            (400, error(json!({"message": "Your credit balance is too low"})), NoCredit),
            (400, error(json!({"code": "content_filter"})), Filtered),
            (402, error(json!({"code": 402})), NoCredit),
            (429, error(json!({"code": "project_spend_limit_exceeded"})), NoCredit),
            (429, error(json!({"details": {"error_code": "enforced_spend_limit_reached"}})), NoCredit),
            (400, error(json!({"message": "You have reached your specified API usage limits"})), NoCredit),
            (429, error(json!({"message": "Your prepayment credits are depleted"})), NoCredit),
            (
                429,
                error(json!({"code": "rate_limit_exceeded", "message": "Request too large for it"})),
                ContextOverflow,
            ),
            (
                429,
                error(json!({"details": [{"retryDelay": "34.5s"}]})),
                RateLimited(Some(Duration::from_millis(34_500))),
            ),
            (429, error(json!({"details": [{"retryDelay": "-1e99s"}]})), RateLimited(None)),
            (
                429,
                error(
                    json!({"details": [{"violations": [{"quotaId": "RequestsPerDayPerModel"}]}, {"retryDelay": "3s"}]}),
                ),
                DailyQuota,
            ),
            (
                429,
                error(json!({"message": "Limit on tokens per day reached. Try again in 2m"})),
                RateLimited(None),
            ),
            (400, error(json!({"message": "max_tokens or model output limit was reached"})), Cut),
            (400, error(json!("input length and max_tokens exceed context limit")), ContextOverflow),
            (400, error(json!("Input tokens exceed the configured limit")), ContextOverflow),
            (400, error(json!("over the maximum input length")), ContextOverflow),
            (400, error(json!("Input too long")), ContextOverflow),
            (400, error(json!("length is 9000 while limit is 8192")), ContextOverflow),
            (422, error(json!("inputs + max_new_tokens must be <= 4096")), ContextOverflow),
            (401, error(json!({"type": "authentication_error"})), KeyRefused),
            (404, error(json!("model not found")), Rejected),
            (529, error(json!({"type": "overloaded_error"})), Unavailable),
            (200, error(json!({"code": 502, "message": "upstream"})), Unavailable),
            (200, error(json!({"code": "429"})), RateLimited(None)),
            (200, json!({"choices": [{"finish_reason": "error"}]}), Unavailable),
            (200, json!("<html>a proxy</html>"), Unavailable),
        ] {
            assert_eq!(
                ChatError::in_reply(status, None, &body.to_string(), &body).unwrap().kind,
                expected,
                "{body}"
            );
        }
        let answer = json!({"error": null, "choices": [{"message": {"content": "insufficient_quota"}}]});
        assert_eq!(ChatError::in_reply(200, None, &answer.to_string(), &answer), None);
    }
}
