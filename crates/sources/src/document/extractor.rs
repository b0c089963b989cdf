//! Reads documents without risk to the service. The parsers of PDF, DOCX and HTML can panic, overflow the
//! stack, spin or swell, so they run in a helper process: this same binary, with a hidden command.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, setrlimit};
use tokio::io::AsyncWriteExt;
use tokio::sync::Semaphore;

use super::{Document, DocumentError, Format, Origin};

pub const HELPER_COMMAND: &str = "extract-document";
const TIME_LIMIT: Duration = Duration::from_secs(120);
const MEMORY_LIMIT: u64 = 2 << 30;
const MAX_TEXT_BYTES: usize = 200 << 20;

pub struct Extractor {
    program: PathBuf,
    turns: Semaphore,
}

impl Extractor {
    pub fn new(program: PathBuf) -> Self {
        Self {
            program,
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
            // A parser may have printed something of its own first.
            Ok(Ok(output)) => {
                serde_json::from_slice(output.rsplit(|byte| *byte == b'\n').next().unwrap_or_default())
                    .unwrap_or_else(|_| Err(crashed()))
            }
            Ok(Err(error)) => {
                Err(DocumentError::Aborted(format!("needs a helper process, which failed: {error}")))
            }
            Err(_) => Err(DocumentError::Aborted(format!("took longer than {} s", TIME_LIMIT.as_secs()))),
        }
    }

    async fn ask_helper(&self, origin: &Origin, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let mut command = tokio::process::Command::new(&self.program);
        command
            .arg(HELPER_COMMAND)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut helper = command.kill_on_drop(true).spawn()?;
        if let Some(mut input) = helper.stdin.take() {
            input.write_all(format!("{}\n", serde_json::json!(origin)).as_bytes()).await?;
            input.write_all(bytes).await?;
        }
        Ok(helper.wait_with_output().await?.stdout)
    }
}

fn crashed() -> DocumentError {
    DocumentError::Aborted("crashed the parser, or needed too much memory".into())
}

/// The helper's side: a line of JSON and the bytes come in, and a line of JSON goes out.
pub fn run_helper() -> io::Result<()> {
    // The limit on CPU time ends a spinning helper whose parent has been killed.
    for (resource, limit) in
        [(Resource::Data, MEMORY_LIMIT), (Resource::Cpu, TIME_LIMIT.as_secs() + 10), (Resource::Core, 0)]
    {
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
    let (mut input, mut origin, mut bytes) = (io::stdin().lock(), String::new(), Vec::new());
    input.read_line(&mut origin)?;
    input.read_to_end(&mut bytes)?;
    let result = Document::read(&serde_json::from_str(&origin)?, &bytes).and_then(|document| match document
        .text
        .len()
    {
        0..=MAX_TEXT_BYTES => Ok(document),
        _ => Err(DocumentError::Aborted(format!("gave more than {MAX_TEXT_BYTES} bytes of text"))),
    });
    let mut output = io::stdout().lock();
    write!(output, "\n{}", serde_json::json!(result))?;
    output.flush()
}
