//! A step's end of the port. It only passes messages to the job's driver, which makes the calls.

use inquiro_evidence::Notice;
use inquiro_research::{Call, CallError, Port, Reply};
use inquiro_workflow::step::StepId;
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;
use tracing::Span;

use crate::guard::Guard;

pub(crate) enum Message {
    Call(Box<Call>, Box<Caller>),
    Warning(Notice),
}

/// Who waits for a call.
pub(crate) struct Caller {
    pub step: StepId,
    /// The step's name among stored calls.
    pub attempt: String,
    /// The digest of the call. A replay that asks something else can never get this call's result.
    pub key: String,
    pub deadline: Option<Instant>,
    pub asked_at: Instant,
    pub span: Span,
    pub reply: oneshot::Sender<Result<Reply, CallError>>,
}

pub(crate) struct StepPort {
    pub step: StepId,
    pub attempt: String,
    pub deadline: Option<Instant>,
    pub driver: mpsc::UnboundedSender<Message>,
    pub guard: Option<Guard>,
}

#[async_trait::async_trait]
impl Port for StepPort {
    async fn call(&self, call: Call) -> Result<Reply, CallError> {
        self.guard.as_ref().map_or(Ok(()), |guard| guard.check(&call))?;
        let (reply, result) = oneshot::channel();
        let key = inquiro_evidence::digest(serde_json::to_vec(&call).unwrap_or_default());
        let Self { step, deadline, .. } = *self;
        let caller = Caller {
            step,
            attempt: self.attempt.clone(),
            key,
            deadline,
            asked_at: Instant::now(),
            span: Span::current(),
            reply,
        };
        let _ = self.driver.send(Message::Call(Box::new(call), Box::new(caller)));
        result
            .await
            .unwrap_or_else(|_| Err(CallError::Failed(Notice::new("internal_error", "a call was dropped"))))
    }

    fn warn(&self, warning: Notice) {
        let _ = self.driver.send(Message::Warning(warning));
    }
}
