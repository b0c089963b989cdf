//! Printing. Text from documents and models can hold escape codes, so control characters never get through.

use std::io::{IsTerminal, Write};
use std::sync::LazyLock;

use indicatif::MultiProgress;

/// All that redraws itself on stderr. It is hidden unless that is a terminal.
pub static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

fn printable(text: &str) -> String {
    text.trim_end_matches('\n').chars().filter(|c| !c.is_control() || matches!(c, '\n' | '\t')).collect()
}

/// A result, on stdout.
pub fn print(text: impl AsRef<str>) -> std::io::Result<()> {
    write_out((printable(text.as_ref()) + "\n").as_bytes())
}

/// A report. The definitions of its links are of use only to a viewer, so a terminal does without them.
pub fn print_markdown(markdown: &str) -> std::io::Result<()> {
    let is_shown = |block: &&str| !(block.starts_with("[1]: ") && std::io::stdout().is_terminal());
    print(Vec::from_iter(markdown.split("\n\n").filter(is_shown)).join("\n\n"))
}

/// A file gets the bytes as they are. A terminal gets only text, with no control characters.
pub fn print_file(bytes: &[u8]) -> anyhow::Result<()> {
    match std::str::from_utf8(bytes) {
        _ if !std::io::stdout().is_terminal() => Ok(write_out(bytes)?),
        Ok(text) => Ok(print(text)?),
        Err(_) => Err(crate::bad_usage("this format is not text; send it to a file with `> FILE`")),
    }
}

/// A reader that has gone, as `head` does, is no error.
fn write_out(bytes: &[u8]) -> std::io::Result<()> {
    let mut stdout = std::io::stdout();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

pub fn print_json(value: &serde_json::Value) -> std::io::Result<()> {
    // JSON leaves some control characters as they are. Escaped, they keep their value and do no harm.
    let escape =
        |c: char| if c.is_control() && c != '\n' { format!("\\u{:04x}", c as u32) } else { c.into() };
    print(format!("{value:#}").chars().map(escape).collect::<String>())
}

/// Progress and warnings, on stderr, above any bars.
pub fn note(text: impl AsRef<str>) {
    let _ = BARS.suspend(|| writeln!(std::io::stderr(), "{}", printable(text.as_ref())));
}

/// Sends each line of the log through [`note`].
pub struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        note(String::from_utf8_lossy(line));
        Ok(line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
