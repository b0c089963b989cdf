//! Runs a script in a helper process, this same binary with a hidden command, so that it can harm nothing else.

use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Stdio;

use inquiro_evidence::{Code, Notice};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::{Semaphore, SemaphorePermit};

pub const HELPER_COMMAND: &str = "run-script";
const SCRIPTS_AT_ONCE: usize = 8;
const MAX_MESSAGE_BYTES: u64 = 256 << 10;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ScriptLimits {
    /// Of CPU. Waiting for a tool does not count.
    pub seconds: u64,
    pub bytes: usize,
    pub tool_calls: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Start {
    pub script: String,
    pub inputs: Value,
    pub limits: ScriptLimits,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Message {
    Tool { name: String, args: Vec<Value> },
    Done(Value),
    Failed(String),
}

pub struct Sandbox {
    program: PathBuf,
    pub(super) limits: ScriptLimits,
    turns: Semaphore,
}

/// A running script, which is killed when this is dropped.
pub(super) struct Session<'a> {
    helper: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    limits: ScriptLimits,
    _turn: Option<SemaphorePermit<'a>>,
}

pub(super) fn past_limit(limit: impl std::fmt::Display) -> Notice {
    Notice::of(Code::ScriptLimit, format!("the script went past its limit of {limit}"))
}

impl Sandbox {
    pub fn new(program: PathBuf, limits: ScriptLimits) -> Self {
        Self { program, limits, turns: Semaphore::new(SCRIPTS_AT_ONCE) }
    }

    pub(super) async fn start(&self, script: &str, inputs: Value) -> Result<Session<'_>, Notice> {
        let turn = self.turns.acquire().await.ok();
        let broken = |cause: String| {
            Notice::new("internal_error", format!("the script's helper process failed: {cause}"))
        };
        let mut command = Command::new(&self.program);
        command
            .arg(HELPER_COMMAND)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut helper = command.kill_on_drop(true).spawn().map_err(|error| broken(error.to_string()))?;
        let (input, output) =
            helper.stdin.take().zip(helper.stdout.take()).ok_or_else(|| broken("it has no pipes".into()))?;
        let mut session =
            Session { helper, input, output: BufReader::new(output), limits: self.limits, _turn: turn };
        session.send(json!(Start { script: script.into(), inputs, limits: self.limits })).await;
        Ok(session)
    }
}

impl Session<'_> {
    /// A helper that has died shows itself at the next read.
    pub async fn send(&mut self, value: Value) {
        let _ = self.input.write_all(format!("{value}\n").as_bytes()).await;
    }

    /// A script that throws, or passes a limit, is an error.
    pub async fn next(&mut self) -> Result<Message, Notice> {
        let mut line = String::new();
        let length = (&mut self.output).take(MAX_MESSAGE_BYTES).read_line(&mut line).await;
        let memory = || past_limit(format!("{} MiB of memory", self.limits.bytes >> 20));
        if !line.ends_with('\n') && length.is_ok_and(|length| length == 0) {
            let signal = self.helper.wait().await.ok().and_then(|status| status.signal());
            let is_out_of_time = [rustix::process::Signal::XCPU, rustix::process::Signal::KILL]
                .iter()
                .any(|own| Some(own.as_raw()) == signal);
            return Err(if is_out_of_time {
                past_limit(format!("{} s of CPU", self.limits.seconds))
            } else {
                memory()
            });
        }
        // Postgres stores no NUL in text.
        match serde_json::from_str(&line.replace("\\\\", "\\u005c").replace("\\u0000", "")) {
            Ok(Message::Failed(cause)) if cause.contains("out of memory") => Err(memory()),
            Ok(Message::Failed(cause)) if cause.contains("call stack") => Err(past_limit("nested calls")),
            Ok(Message::Failed(cause)) => {
                Err(Notice::of(Code::ScriptFailed, format!("the script failed: {cause}")))
            }
            Ok(message) => Ok(message),
            Err(_) => Err(past_limit(format!(
                "{} KiB of well-formed text for a result or an argument",
                MAX_MESSAGE_BYTES >> 10
            ))),
        }
    }
}
