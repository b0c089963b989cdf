//! Shows when a call is held up: as a span, and if it is for long, on its job.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use inquiro_workflow::Timestamp;
use inquiro_workflow::job::Wait;
use opentelemetry::trace::SpanBuilder;
use opentelemetry::{Context, KeyValue};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::timeout;

use crate::port::Message;
use crate::{now, trace};

const WORTH_A_SPAN: Duration = Duration::from_millis(20);
const LONG: Duration = Duration::from_secs(3);

static WAITS: AtomicU64 = AtomicU64::new(0);

/// The step that a call is for, and its job's driver.
#[derive(Clone)]
pub(crate) struct Watcher {
    pub step: Context,
    pub driver: UnboundedSender<Message>,
}

tokio::task_local! {
    /// Unset for a call outside any job.
    pub(crate) static WATCHER: Watcher;
}

/// `why` is asked while it waits.
pub(crate) async fn shown<T>(waiting: impl Future<Output = T>, why: impl Fn() -> Wait) -> T {
    let (mut waiting, since) = (std::pin::pin!(waiting), now());
    if let Ok(done) = timeout(WORTH_A_SPAN, &mut waiting).await {
        return done;
    }
    let Ok(watcher) = WATCHER.try_with(Watcher::clone) else { return waiting.await };
    let number = WAITS.fetch_add(1, Ordering::Relaxed);
    let mut shown = Box::new(Shown { watcher, number, since, wait: why(), is_long: false });
    loop {
        if let Ok(done) = timeout(LONG, &mut waiting).await {
            return done;
        }
        (shown.wait, shown.is_long) = (why(), true);
        let _ = shown.watcher.driver.send(Message::Waiting(number, Some(shown.wait.clone())));
    }
}

pub(crate) async fn pause(time: Duration, code: &str, message: String) {
    let wait = Wait { code: code.into(), message, next_try_at: now().checked_add(time) };
    shown(tokio::time::sleep(time), || wait.clone()).await;
}

/// A wait also ends when its call is dropped.
struct Shown {
    watcher: Watcher,
    number: u64,
    since: Timestamp,
    wait: Wait,
    is_long: bool,
}

impl Drop for Shown {
    fn drop(&mut self) {
        let Wait { code, message, .. } = self.wait.clone();
        let span = SpanBuilder::from_name(format!("wait: {code}"));
        let span =
            span.with_attributes([KeyValue::new("wait.code", code), KeyValue::new("wait.message", message)]);
        trace::send(span, self.since..now(), None, &self.watcher.step);
        if self.is_long {
            let _ = self.watcher.driver.send(Message::Waiting(self.number, None));
        }
    }
}
