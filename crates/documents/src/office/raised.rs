//! The parser drops the style of raised and lowered text, so that text goes through it between marks.

use inquiro_text::{subscript, superscript};

pub(super) const RAISED: char = '\u{f8f0}';
pub(super) const LOWERED: char = '\u{f8f1}';
pub(super) const END: char = '\u{f8f2}';

pub(super) fn resolve(text: &str) -> String {
    // One exponent may be in several runs.
    let (mut plain, mut shifted) = (String::new(), (END, String::new()));
    let mut position = END;
    for c in text.chars().map(Some).chain([None]) {
        if let Some(mark @ (RAISED | LOWERED | END)) = c {
            position = mark;
            continue;
        }
        if c.is_none() || position != shifted.0 {
            let (mark, run) = std::mem::replace(&mut shifted, (position, String::new()));
            plain += &match mark {
                RAISED => superscript(&run),
                LOWERED => subscript(&run),
                _ => run,
            };
        }
        shifted.1.extend(c);
    }
    plain
}
