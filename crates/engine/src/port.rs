//! A step's end of the port. It only passes messages to the job's driver, which makes the calls.

use std::collections::HashMap;

use inquiro_evidence::Notice;
use inquiro_research::{Call, CallError, Port, Reply, Target};
use inquiro_workflow::job::Wait;
use inquiro_workflow::step::StepId;
use opentelemetry::Context;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use crate::guard::Guard;

pub(crate) enum Message {
    Call(Box<Call>, Box<Caller>),
    Warning(Notice),
    /// The long wait of this number goes on, or has ended.
    Waiting(u64, Option<Wait>),
}

/// Who waits for a call.
pub(crate) struct Caller {
    pub step: StepId,
    /// The step's name among stored calls.
    pub attempt: String,
    /// The digest of the call, and its number among equal ones. A replay that asks something else can never get this call's result.
    pub key: String,
    pub deadline: Option<Instant>,
    pub asked_at: Instant,
    /// Its reply follows from a stored text, so a replay can make it again.
    pub is_repeatable: bool,
    pub trace: Context,
    pub reply: oneshot::Sender<Result<Reply, CallError>>,
}

pub(crate) struct StepPort {
    pub step: StepId,
    pub attempt: String,
    pub deadline: Option<Instant>,
    pub driver: mpsc::UnboundedSender<Message>,
    pub guard: Option<Guard>,
    pub trace: Context,
    /// How often each call has been made. A second try must not replay the failure of the first.
    pub made: Mutex<HashMap<String, u32>>,
}

impl StepPort {
    fn key_of(&self, call: &Call) -> String {
        let digest = inquiro_evidence::digest(serde_json::to_vec(call).unwrap_or_default());
        match *self.made.lock().entry(digest.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => digest,
            count => format!("{digest}.{count}"),
        }
    }
}

#[async_trait::async_trait]
impl Port for StepPort {
    async fn call(&self, call: Call) -> Result<Reply, CallError> {
        self.guard.as_ref().map_or(Ok(()), |guard| guard.check(&call))?;
        let (reply, result) = oneshot::channel();
        let key = self.key_of(&call);
        let Self { step, deadline, .. } = *self;
        let caller = Caller {
            step,
            attempt: self.attempt.clone(),
            key,
            deadline,
            asked_at: Instant::now(),
            is_repeatable: matches!(
                call,
                Call::Read(Target::Stored(_), _) | Call::Open { .. } | Call::Outline(_)
            ),
            trace: self.trace.clone(),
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
