//! Tesseract, when it is installed.

use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};

use inquiro_text::shorten;

/// Below this mean confidence, of 100, a page may be turned or set in a way that needs analysis.
const SURE: f32 = 88.0;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum OcrError {
    #[error("Tesseract is not installed (`apt install tesseract-ocr`, or `brew install tesseract`)")]
    Missing,
    #[error("Tesseract failed: {0}")]
    Failed(String),
}

/// In pixels, from the top left of the image.
pub(crate) struct Word {
    pub text: String,
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
    pub confidence: f32,
    /// The words of one line have the same.
    pub line: [u32; 3],
}

/// The languages that Tesseract has data for.
pub fn ocr_languages() -> Result<Vec<String>, OcrError> {
    Ok(run(&["--list-langs"], &[])?.lines().skip(1).map(str::to_owned).collect())
}

/// The words of each page of an image. Only a TIFF has several.
pub(crate) fn recognise(image: &[u8], languages: &str) -> Result<Vec<Vec<Word>>, OcrError> {
    let read = |mode| {
        run(&["stdin", "stdout", "-l", languages, "--psm", mode, "tsv"], image).map(|table| pages(&table))
    };
    let mean = |pages: &[Vec<Word>]| confidence(pages.iter().flatten());
    // As one block, a row of a table stays one line.
    let as_block = read("6")?;
    if mean(&as_block) >= SURE {
        return Ok(as_block);
    }
    let sure_bytes = |pages: &[Vec<Word>]| {
        pages
            .iter()
            .flatten()
            .filter(|word| word.confidence >= SURE)
            .map(|word| word.text.len())
            .sum::<usize>()
    };
    Ok(read("1").ok().filter(|analysed| sure_bytes(analysed) > sure_bytes(&as_block)).unwrap_or(as_block))
}

pub(crate) fn confidence<'a>(words: impl Iterator<Item = &'a Word>) -> f32 {
    let (sum, count) = words.fold((0.0, 0.0_f32), |(sum, count), word| (sum + word.confidence, count + 1.0));
    sum / count.max(1.0)
}

fn run(arguments: &[&str], input: &[u8]) -> Result<String, OcrError> {
    let failed = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => OcrError::Missing,
        _ => OcrError::Failed(error.to_string()),
    };
    let mut command = Command::new("tesseract");
    // Files are read side by side already, and its threads then only wait for each other.
    command.args(arguments).env("OMP_THREAD_LIMIT", "1");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(failed)?;
    // It reads all its input before it writes, and if it stops early its own message says why.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input));
    let output = child.wait_with_output().map_err(failed)?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(OcrError::Failed(shorten(&String::from_utf8_lossy(&output.stderr), 200))),
    }
}

fn pages(table: &str) -> Vec<Vec<Word>> {
    let mut pages: Vec<Vec<Word>> = Vec::new();
    for row in table.lines() {
        let fields: Vec<&str> = row.split('\t').collect();
        let numbers: Vec<f32> = fields.iter().take(11).map_while(|field| field.parse().ok()).collect();
        let &[level, _, block, paragraph, line, _, left, top, width, height, confidence] = numbers.as_slice()
        else {
            continue;
        };
        pages.extend((level == 1.0).then(Vec::new));
        if let Some((page, text)) =
            pages.last_mut().zip(fields.get(11).filter(|text| !text.trim().is_empty()))
        {
            let line = [block, paragraph, line].map(|number| number as u32);
            page.push(Word { text: text.trim().into(), left, top, width, height, confidence, line });
        }
    }
    pages
}
