//! The helper process, and what passes between it and the service.
//!
//! A request is a line of JSON and the file's bytes. Each reply is a line of JSON and the bytes that it announces.

use std::io::{self, BufRead, Read, Write};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};

use crate::error::{DocumentError, Result};
use crate::format::{Format, Origin};
use crate::html::links::{self, PageLinks};
use crate::limits::Limits;
use crate::progress::Progress;
use crate::view::{PageImage, PageRequest};

pub const HELPER_COMMAND: &str = "extract-document";
const MEMORY_LIMIT: u64 = 2 << 30;
const MAX_TEXT_BYTES: usize = 200 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) enum Task {
    Read(Origin),
    Draw(PageRequest),
    Links(Origin),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    pub task: Task,
    pub limits: Limits,
    pub bytes: usize,
    /// A parser may print things of its own. No file can hold its own digest, so that marks the replies.
    pub mark: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    PageRead,
    Member {
        name: String,
        format: Option<Format>,
        bytes: Result<usize>,
    },
    /// The lengths of the document as JSON, and of its text. The text goes apart, so that it is never copied.
    Done(Result<Option<(usize, usize)>>),
    /// With the length of the image.
    Drawn(Result<(PageImage, usize)>),
    Links(PageLinks),
}

struct Output<'a>(&'a str);

impl Output<'_> {
    fn send(&self, reply: &Reply, parts: &[&[u8]]) -> io::Result<()> {
        let mut output = io::stdout().lock();
        output.write_all(format!("\n{}{}\n", self.0, serde_json::json!(reply)).as_bytes())?;
        parts.iter().try_for_each(|part| output.write_all(part))?;
        output.flush()
    }
}

impl Progress for Output<'_> {
    fn member(&mut self, name: &str, format: Option<Format>, bytes: Result<&[u8]>) -> Result<()> {
        let reply = Reply::Member { name: name.into(), format, bytes: bytes.clone().map(<[u8]>::len) };
        self.send(&reply, bytes.ok().as_slice()).map_err(|error| DocumentError::Aborted(error.to_string()))
    }

    fn page_read(&mut self) {
        // With the service gone, there is nobody to read for.
        if self.send(&Reply::PageRead, &[]).is_err() {
            std::process::exit(1);
        }
    }
}

pub fn run_helper() -> io::Result<()> {
    for (resource, limit) in [(Resource::Data, MEMORY_LIMIT), (Resource::Core, 0)] {
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
    let (mut input, mut line) = (io::stdin().lock(), String::new());
    while input.read_line(&mut line)? > 0 {
        let Request { task, limits, bytes, mark } = serde_json::from_str(&std::mem::take(&mut line))?;
        // This ends a spinning helper whose parent has been killed.
        let seconds = limits.parse_seconds.saturating_add(limits.ocr_seconds).saturating_add(10);
        let _ = setrlimit(Resource::Cpu, Rlimit { current: Some(seconds), ..getrlimit(Resource::Cpu) });
        let mut file = vec![0; bytes];
        input.read_exact(&mut file)?;
        let mut output = Output(&mark);
        match task {
            Task::Read(origin) => read(&origin, file, &limits, &mut output)?,
            Task::Draw(page) => draw(&page, file, &limits, &mut output)?,
            Task::Links(origin) => output.send(&Reply::Links(links::read(&file, origin.encoding())), &[])?,
        }
    }
    Ok(())
}

fn read(origin: &Origin, file: Vec<u8>, limits: &Limits, output: &mut Output) -> io::Result<()> {
    match crate::read::read(origin, file, limits, output) {
        Ok(Some(document)) if document.content.text.len() > MAX_TEXT_BYTES => {
            let error = DocumentError::TooLarge(format!("its text is over {MAX_TEXT_BYTES} bytes"));
            output.send(&Reply::Done(Err(error)), &[])
        }
        Ok(Some(mut document)) => {
            let text = std::mem::take(&mut document.content.text);
            let json = serde_json::to_vec(&document)?;
            output.send(&Reply::Done(Ok(Some((json.len(), text.len())))), &[&json, text.as_bytes()])
        }
        other => output.send(&Reply::Done(other.map(|_| None)), &[]),
    }
}

fn draw(page: &PageRequest, file: Vec<u8>, limits: &Limits, output: &mut Output) -> io::Result<()> {
    match crate::pdf::draw(file, page, limits, output) {
        Ok(mut image) => {
            let bytes = std::mem::take(&mut image.bytes);
            output.send(&Reply::Drawn(Ok((image, bytes.len()))), &[&bytes])
        }
        Err(error) => output.send(&Reply::Drawn(Err(error)), &[]),
    }
}
