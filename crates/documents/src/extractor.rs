//! Reads files without risk to the service. Parsers can panic, overflow the stack, spin or swell, so they run in a
//! helper process: this same binary, with a hidden command.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use inquiro_evidence::{Notice, digest, warning};
use inquiro_text::shorten;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout};
use tokio::sync::Semaphore;

use crate::document::Document;
use crate::error::{DocumentError, Result, past_limit};
use crate::format::{Format, Origin};
use crate::helper::{HELPER_COMMAND, Reply, Request, Task};
use crate::html::links::PageLinks;
use crate::limits::Limits;
use crate::spool::{Spool, Spooled};
use crate::view::{PageImage, PageRequest};

/// A helper takes far longer to start than to read a page, so it is kept until it has worked this long in all.
const WORKING_LIFE: Duration = Duration::from_secs(5);
/// After a larger file it may hold much memory, and is not kept.
const ORDINARY_BYTES: usize = 1 << 20;
/// That parser spins on a few real files, which are then read as plain text.
const RST_SECONDS: u64 = 5;
/// A job waits for a file that it fetches.
const FETCHED_OCR_SECONDS: u64 = 60;
/// For one page, which a reader or a crawl waits for.
const BRIEF_SECONDS: u64 = 60;
const MAX_NAME_CHARS: usize = 1000;

pub struct Extractor {
    program: PathBuf,
    pub limits: Limits,
    at_once: usize,
    turns: Semaphore,
    idle: Mutex<Vec<Helper>>,
}

struct Helper {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    worked: Duration,
}

/// A file that is waiting to be read.
pub struct File {
    /// Of a file inside another: that one's id, a slash, and its own name.
    id: String,
    found: Result<(Origin, Spooled)>,
    /// How many archives and mailboxes it lies in.
    depth: usize,
}

/// The document of a file, or why there is none.
pub struct Entry {
    pub id: String,
    pub parsed: Result<Parsed>,
}

/// A document that waits in its spool.
pub struct Parsed {
    json: Spooled,
    text: Spooled,
    original: Spooled,
}

impl File {
    pub async fn new(
        id: String,
        origin: Result<Origin>,
        bytes: impl AsRef<[u8]> + Send + 'static,
        spool: &Spool,
    ) -> Self {
        let found = async { Ok((origin?, spool.push(bytes).await.map_err(no_room)?)) };
        Self { id, found: found.await, depth: 0 }
    }
}

impl Parsed {
    pub async fn document(&self) -> io::Result<Document> {
        let mut document: Document = serde_json::from_slice(&self.json.read().await?)?;
        document.content.text = String::from_utf8(self.text.read().await?).map_err(io::Error::other)?;
        Ok(document)
    }

    pub async fn original(&self) -> io::Result<Vec<u8>> {
        self.original.read().await
    }
}

impl Extractor {
    pub fn new(program: PathBuf, limits: Limits) -> Self {
        let at_once = std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2));
        Self { program, limits, at_once, turns: Semaphore::new(at_once), idle: Mutex::default() }
    }

    /// For each file, an entry for it and for every file inside it.
    pub async fn read_all(&self, files: Vec<File>, spool: &Spool) -> Vec<Vec<Entry>> {
        stream::iter(files)
            .map(|file| self.read(file, spool, self.limits.clone()))
            .buffered(4 * self.at_once)
            .collect()
            .await
    }

    /// One document, even of an archive or of a message with attachments.
    pub async fn read_fetched(&self, origin: Origin, bytes: Vec<u8>) -> Result<Document> {
        let (spool, name) = (Spool::default(), origin.name.clone());
        let limits = Limits {
            ocr_seconds: self.limits.ocr_seconds.min(FETCHED_OCR_SECONDS),
            // Its documents are held in memory together.
            unpacked_bytes: self.limits.unpacked_bytes.min(self.limits.member_bytes),
            ..self.limits.clone()
        };
        let mut entries =
            self.read(File::new(name.clone(), Ok(origin), bytes, &spool).await, &spool, limits).await;
        if let Some(only) = entries.pop_if(|entry| entry.id == name) {
            return only.parsed?.document().await.map_err(no_room);
        }
        let (mut documents, mut warnings) = (Vec::new(), Vec::new());
        for Entry { id, parsed } in entries {
            match parsed {
                Ok(parsed) => documents.push(parsed.document().await.map_err(no_room)?),
                Err(error) => warnings.push(Notice::new(warning::PARTLY_READ, format!("{id}: {error}"))),
            }
        }
        Document { title: name.clone(), ..Document::joined(documents, warnings) }.completed(&name)
    }

    /// A page of a PDF. It waits for no upload's turn, so the caller bounds how many are drawn at once.
    pub async fn draw_page(&self, file: Vec<u8>, page: PageRequest) -> Result<PageImage> {
        match self.ask_briefly(Task::Draw(page), file).await? {
            (Reply::Drawn(drawn), bytes) => Ok(PageImage { bytes, ..drawn?.0 }),
            _ => Err(crashed(io::ErrorKind::InvalidData.into())),
        }
    }

    pub async fn links(&self, origin: Origin, page: Vec<u8>) -> Result<PageLinks> {
        let _turn = self.turns.acquire().await;
        match self.ask_briefly(Task::Links(origin), page).await? {
            (Reply::Links(links), _) => Ok(links),
            _ => Err(crashed(io::ErrorKind::InvalidData.into())),
        }
    }

    /// For a task with one reply, and the bytes that it announces.
    async fn ask_briefly(&self, task: Task, file: Vec<u8>) -> Result<(Reply, Vec<u8>)> {
        let (mut helper, start, size) = (self.take_helper()?, Instant::now(), file.len());
        let seconds = self.limits.parse_seconds.min(BRIEF_SECONDS);
        let limits = Limits {
            parse_seconds: seconds,
            ocr_seconds: self.limits.ocr_seconds.min(seconds),
            ..self.limits.clone()
        };
        let request = Request { task, limits, bytes: size, mark: digest(&file) };
        let exchange = async {
            helper.send(&request, file).await.map_err(crashed)?;
            loop {
                match helper.reply(&request.mark).await.map_err(crashed)? {
                    Reply::PageRead => {}
                    reply @ Reply::Drawn(Ok((_, length))) => return Ok((reply, helper.bytes(length).await?)),
                    reply => return Ok((reply, vec![])),
                }
            }
        };
        let late = |_| DocumentError::Aborted(format!("took longer than {seconds} s"));
        let reply = tokio::time::timeout(Duration::from_secs(seconds), exchange).await.map_err(late)?;
        if reply.is_ok() {
            self.put_back(helper, start, size);
        }
        reply
    }

    /// Level by level. What all levels unpack counts against the one limit.
    async fn read(&self, file: File, spool: &Spool, limits: Limits) -> Vec<Entry> {
        let (mut entries, mut level, left) = (Vec::new(), vec![file], Mutex::new(limits));
        while !level.is_empty() {
            let mut read =
                stream::iter(level).map(|file| self.read_one(file, spool, &left)).buffered(self.at_once);
            level = Vec::new();
            while let Some((entry, members)) = read.next().await {
                entries.extend(entry);
                level.extend(members);
            }
        }
        entries
    }

    async fn read_one(&self, file: File, spool: &Spool, left: &Mutex<Limits>) -> (Option<Entry>, Vec<File>) {
        let mut members = Vec::new();
        let parsed = async {
            let (mut origin, original) = file.found.clone()?;
            let depth = file.depth + usize::from(matches!(origin.format, Format::Zip | Format::Mailbox));
            if depth > self.limits.archive_depth {
                return Err(past_limit(
                    &format!("it is an archive inside {}", file.depth),
                    "INQUIRO_MAX_ARCHIVE_DEPTH",
                ));
            }
            let _turn = self.turns.acquire().await;
            let mut unpacking =
                Unpacking { id: &file.id, depth, spool, left, members: &mut members, names: HashSet::new() };
            let mut parts = self.ask_helper(&origin, &original, &mut unpacking).await;
            if origin.format == Format::Rst && parts.is_err() {
                origin.format = Format::Text;
                parts = self.ask_helper(&origin, &original, &mut unpacking).await;
            }
            Ok(parts?.map(|(json, text)| Parsed { json, text, original }))
        };
        let parsed = parsed.await;
        members.retain(|_| parsed.is_ok());
        (parsed.transpose().map(|parsed| Entry { id: file.id, parsed }), members)
    }

    async fn ask_helper(
        &self,
        origin: &Origin,
        file: &Spooled,
        unpacking: &mut Unpacking<'_>,
    ) -> Result<Option<(Spooled, Spooled)>> {
        let mut helper = self.take_helper()?;
        let (start, bytes) = (Instant::now(), file.read().await.map_err(no_room)?);
        let limits = unpacking.left.lock().clone();
        let seconds = if origin.format == Format::Rst { RST_SECONDS } else { limits.parse_seconds };
        let request =
            Request { task: Task::Read(origin.clone()), limits, bytes: bytes.len(), mark: digest(&bytes) };
        helper.send(&request, bytes).await.map_err(crashed)?;
        let done = loop {
            let late = |_| {
                DocumentError::Aborted(format!(
                    "took longer than {seconds} s, the limit of INQUIRO_PARSE_SECONDS"
                ))
            };
            let reply = tokio::time::timeout(Duration::from_secs(seconds), helper.reply(&request.mark));
            match reply.await.map_err(late)?.map_err(crashed)? {
                Reply::PageRead | Reply::Drawn(_) | Reply::Links(_) => {}
                Reply::Member { name, format, bytes: Ok(length) } => {
                    let bytes = helper.spool(length, unpacking.spool).await?;
                    unpacking.add(&name, format, Ok(bytes))?
                }
                Reply::Member { name, format, bytes: Err(error) } => {
                    unpacking.add(&name, format, Err(error))?
                }
                Reply::Done(Ok(Some((json, text)))) => {
                    break Ok(Some((
                        helper.spool(json, unpacking.spool).await?,
                        helper.spool(text, unpacking.spool).await?,
                    )));
                }
                Reply::Done(other) => break other.map(|_| None),
            }
        };
        self.put_back(helper, start, file.len);
        done
    }

    fn take_helper(&self) -> Result<Helper> {
        let kept = self.idle.lock().pop();
        let kept =
            kept.and_then(|mut helper| matches!(helper.process.try_wait(), Ok(None)).then_some(helper));
        let cannot_start =
            |error| DocumentError::Aborted(format!("needs a helper process, which failed: {error}"));
        kept.map_or_else(|| self.start_helper(), Ok).map_err(cannot_start)
    }

    fn put_back(&self, mut helper: Helper, start: Instant, file_bytes: usize) {
        helper.worked += start.elapsed();
        if helper.worked < WORKING_LIFE && file_bytes <= ORDINARY_BYTES {
            self.idle.lock().push(helper);
        }
    }

    fn start_helper(&self) -> io::Result<Helper> {
        let mut command = tokio::process::Command::new(&self.program);
        let for_tesseract =
            std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "TESSDATA_PREFIX");
        command.arg(HELPER_COMMAND).env_clear().envs(for_tesseract);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.kill_on_drop(true).spawn()?;
        let (input, output) =
            process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Helper { process, input, output: BufReader::new(output), worked: Duration::ZERO })
    }
}

impl Helper {
    async fn send(&mut self, request: &Request, bytes: Vec<u8>) -> io::Result<()> {
        self.input.write_all(format!("{}\n", serde_json::json!(request)).as_bytes()).await?;
        self.input.write_all(&bytes).await
    }

    async fn reply(&mut self, mark: &str) -> io::Result<Reply> {
        let mut line = Vec::new();
        while !line.starts_with(mark.as_bytes()) {
            line.clear();
            if self.output.read_until(b'\n', &mut line).await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(serde_json::from_slice(&line[mark.len()..])?)
    }

    async fn bytes(&mut self, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.output.read_exact(&mut bytes).await.map_err(crashed)?;
        Ok(bytes)
    }

    async fn spool(&mut self, length: usize, spool: &Spool) -> Result<Spooled> {
        spool.push(self.bytes(length).await?).await.map_err(no_room)
    }
}

/// The files that have been found so far inside one.
struct Unpacking<'a> {
    id: &'a str,
    depth: usize,
    spool: &'a Spool,
    /// What the outermost file may still unpack.
    left: &'a Mutex<Limits>,
    members: &'a mut Vec<File>,
    names: HashSet<String>,
}

impl Unpacking<'_> {
    fn add(&mut self, name: &str, format: Option<Format>, bytes: Result<Spooled>) -> Result<()> {
        let mut left = self.left.lock();
        let size = bytes.as_ref().map_or(0, |bytes| bytes.len as u64);
        left.admit(1, size)?;
        left.members -= 1;
        left.unpacked_bytes -= size;
        let steps = name.split(['/', '\\']).filter(|step| !["", ".", ".."].contains(&step.trim()));
        let mut path = shorten(&steps.collect::<Vec<_>>().join("/"), MAX_NAME_CHARS);
        let origin = Format::of_file(name).or(format).map(|format| Origin::new(format, &path));
        // Attachments often share a name.
        while path.is_empty() || !self.names.insert(path.clone()) {
            path = format!("{}-{path}", self.members.len() + 1);
        }
        let found = bytes.and_then(|bytes| Ok((origin.ok_or(DocumentError::UnknownType)?, bytes)));
        self.members.push(File { id: format!("{}/{path}", self.id), found, depth: self.depth });
        Ok(())
    }
}

fn crashed(_: io::Error) -> DocumentError {
    DocumentError::Aborted("crashed the parser, or needed over 2 GiB of memory".into())
}

fn no_room(error: io::Error) -> DocumentError {
    DocumentError::Aborted(format!("needs a temporary file, which failed: {error}"))
}
