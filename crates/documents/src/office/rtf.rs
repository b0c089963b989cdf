//! Marks the raised text of an RTF file, and makes its page headers part of its text.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::raised::{END, LOWERED, RAISED};

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s-u)\\([a-z]+)(-?[0-9]+)? ?|\\.|[{}]").expect("a fixed pattern"));

pub(super) fn prepare(rtf: &[u8]) -> Vec<u8> {
    let (mut marked, mut copied) = (Vec::with_capacity(rtf.len()), 0);
    // For each open group, the position of its text and whether it is a page header.
    let (mut outer, mut position, mut is_header) = (Vec::new(), END, false);
    while let Some(token) = TOKEN.captures_at(rtf, copied) {
        let whole = token.get_match();
        marked.extend(&rtf[copied..whole.start()]);
        copied = whole.end();
        let number = token
            .get(2)
            .and_then(|digits| std::str::from_utf8(digits.as_bytes()).ok()?.parse::<usize>().ok());
        let (before, mut kept) = (position, whole.as_bytes());
        match token.get(1).map_or(kept, |word| word.as_bytes()) {
            b"{" => outer.push((position, std::mem::take(&mut is_header))),
            b"}" => {
                marked.extend(if is_header { &b"\\par "[..] } else { b"" });
                (position, is_header) = outer.pop().unwrap_or((END, false));
            }
            b"super" | b"up" if number != Some(0) => position = RAISED,
            b"sub" | b"dn" if number != Some(0) => position = LOWERED,
            b"super" | b"sub" | b"nosupersub" | b"plain" | b"up" => position = END,
            b"header" | b"headerl" | b"headerr" | b"headerf" | b"footer" | b"footerl" | b"footerr"
            | b"footerf" => (kept, is_header) = (b"", true),
            b"bin" => {
                copied = copied.saturating_add(number.unwrap_or(0)).min(rtf.len());
                kept = &rtf[whole.start()..copied];
            }
            _ => {}
        }
        marked.extend(kept);
        if position != before {
            marked.extend(format!("{{\\uc0\\u{} }}", position as i32 - 0x10000).bytes());
        }
    }
    marked.extend(&rtf[copied..]);
    marked
}
