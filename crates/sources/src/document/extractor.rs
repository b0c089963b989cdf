//! Reads documents without risk to the service. The parsers of PDF, DOCX and HTML can panic, overflow the
//! stack, spin or swell, so they run in a helper process: this same binary, with a hidden command.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, setrlimit};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout};
use tokio::sync::Semaphore;

use super::{Document, DocumentError, Format, Origin};

pub const HELPER_COMMAND: &str = "extract-document";
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// A helper takes far longer to start than to read a page, so it is kept until it has worked this long in all.
const WORKING_LIFE: Duration = Duration::from_secs(5);
/// After a larger file it may hold much memory, and is not kept.
const ORDINARY_BYTES: usize = 1 << 20;
const MEMORY_LIMIT: u64 = 2 << 30;
const MAX_TEXT_BYTES: usize = 200 << 20;

pub struct Extractor {
    program: PathBuf,
    turns: Semaphore,
    idle: Mutex<Vec<Helper>>,
}

struct Helper {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    worked: Duration,
}

impl Extractor {
    pub fn new(program: PathBuf) -> Self {
        Self {
            program,
            idle: Mutex::default(),
            turns: Semaphore::new(std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2))),
        }
    }

    pub async fn extract(&self, origin: Origin, bytes: Vec<u8>) -> Result<Document, DocumentError> {
        let _turn = self.turns.acquire().await;
        if matches!(origin.format, Format::Text | Format::Csv | Format::Json) {
            let read = tokio::task::spawn_blocking(move || Document::read(&origin, &bytes)).await;
            return read.unwrap_or_else(|_| Err(crashed()));
        }
        match tokio::time::timeout(TIME_LIMIT, self.ask_helper(&origin, &bytes)).await {
            Ok(Ok(answer)) => serde_json::from_slice(&answer).unwrap_or_else(|_| Err(crashed())),
            Ok(Err(error)) => {
                Err(DocumentError::Aborted(format!("needs a helper process, which failed: {error}")))
            }
            Err(_) => Err(DocumentError::Aborted(format!("took longer than {} s", TIME_LIMIT.as_secs()))),
        }
    }

    /// Empty if the helper died.
    async fn ask_helper(&self, origin: &Origin, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = idle()
            .pop()
            .and_then(|mut helper| matches!(helper.process.try_wait(), Ok(None)).then_some(helper));
        let mut helper = kept.map_or_else(|| self.start_helper(), Ok)?;
        // A parser may print things of its own. No document can hold its own digest, so that marks the answer.
        let (start, mark) = (Instant::now(), inquiro_core::digest(bytes));
        helper
            .input
            .write_all(format!("{}\n", serde_json::json!([origin, bytes.len(), mark])).as_bytes())
            .await?;
        helper.input.write_all(bytes).await?;
        let mut line = Vec::new();
        while !line.starts_with(mark.as_bytes()) {
            line.clear();
            if helper.output.read_until(b'\n', &mut line).await? == 0 {
                return Ok(vec![]);
            }
        }
        helper.worked += start.elapsed();
        if helper.worked < WORKING_LIFE && bytes.len() <= ORDINARY_BYTES {
            idle().push(helper);
        }
        Ok(line.split_off(mark.len()))
    }

    fn start_helper(&self) -> io::Result<Helper> {
        let mut command = tokio::process::Command::new(&self.program);
        command
            .arg(HELPER_COMMAND)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut process = command.kill_on_drop(true).spawn()?;
        let (input, output) =
            process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Helper { process, input, output: BufReader::new(output), worked: Duration::ZERO })
    }
}

fn crashed() -> DocumentError {
    DocumentError::Aborted("crashed the parser, or needed too much memory".into())
}

/// The helper's side: for each document a line of JSON and its bytes come in, and a line goes out.
pub fn run_helper() -> io::Result<()> {
    // The limit on CPU time ends a spinning helper whose parent has been killed.
    for (resource, limit) in
        [(Resource::Data, MEMORY_LIMIT), (Resource::Cpu, TIME_LIMIT.as_secs() + 10), (Resource::Core, 0)]
    {
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
    let (mut input, mut header) = (io::stdin().lock(), String::new());
    while input.read_line(&mut header)? > 0 {
        let (origin, length, mark): (Origin, usize, String) =
            serde_json::from_str(&std::mem::take(&mut header))?;
        let mut bytes = vec![0; length];
        input.read_exact(&mut bytes)?;
        let result = Document::read(&origin, &bytes).and_then(|document| match document.text.len() {
            0..=MAX_TEXT_BYTES => Ok(document),
            _ => Err(DocumentError::Aborted(format!("gave more than {MAX_TEXT_BYTES} bytes of text"))),
        });
        io::stdout().write_all(format!("\n{mark}{}\n", serde_json::json!(result)).as_bytes())?;
    }
    Ok(())
}
