//! Printing. Text from documents and models can hold escape codes, so control characters never get through.

use std::io::Write;

fn printable(text: &str) -> String {
    text.trim_end_matches('\n').chars().filter(|c| !c.is_control() || matches!(c, '\n' | '\t')).collect()
}

/// A result, on stdout. A reader that has gone, as `head` does, is no error.
pub fn print(text: impl AsRef<str>) -> std::io::Result<()> {
    match writeln!(std::io::stdout(), "{}", printable(text.as_ref())) {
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

/// Progress and warnings, on stderr.
pub fn note(text: impl AsRef<str>) {
    let _ = writeln!(std::io::stderr(), "{}", printable(text.as_ref()));
}
