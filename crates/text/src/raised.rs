//! Superscripts and subscripts, which plain text would run into the figure beside them.

use unicode_normalization::UnicodeNormalization;

const PLAIN: &str = "0123456789+-−–=()";
const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾";
const LOWERED: &str = "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎";

pub fn is_superscript(c: char) -> bool {
    !c.is_ascii() && RAISED.contains(c)
}

/// Raised text, written so that it stays apart from its neighbour.
pub fn superscript(text: &str) -> String {
    let mark = text.trim();
    let is_ordinal = ["st", "nd", "rd", "th", "er", "re", "e", "ème", "o"].contains(&&*mark.to_lowercase());
    let is_apart = mark.starts_with(['[', '(']) || !mark.contains(char::is_alphanumeric);
    if is_ordinal || is_apart || mark.chars().all(is_superscript) {
        return text.to_owned();
    }
    text.replacen(mark, &transcribe(mark, RAISED).unwrap_or_else(|| format!("^({mark})")), 1)
}

pub fn subscript(text: &str) -> String {
    transcribe(text, LOWERED).unwrap_or_else(|| text.to_owned())
}

fn transcribe(text: &str, alphabet: &str) -> Option<String> {
    let twin = |c: char| PLAIN.chars().zip(alphabet.chars()).find(|(plain, _)| *plain == c);
    text.chars().map(|c| if ", ".contains(c) { Some(c) } else { Some(twin(c)?.1) }).collect()
}

/// Unicode's compatibility form, except where that would turn 10⁴ into 104, or 2½ into 21⁄2.
pub fn normalize(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let is_apart = |c: char| is_superscript(c) || matches!(c, '₀'..='₉' | '¼'..='¾' | '⅐'..='⅞');
    for piece in text.split_inclusive(is_apart) {
        let last = piece.chars().next_back().filter(|c| is_apart(*c));
        plain.extend(piece[..piece.len() - last.map_or(0, char::len_utf8)].nfkc());
        match last {
            Some(raised) if is_superscript(raised) => plain.push(raised),
            Some(other) => {
                plain.extend(plain.ends_with(|c: char| c.is_ascii_digit()).then_some('\u{200b}'));
                plain.extend(other.nfkc());
            }
            None => {}
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn raised_text_stays_apart() {
        let raised = ["-12", "(1) ", "th", "a", "(b)", "[3]", "®"].map(superscript);
        assert_eq!(raised, ["⁻¹²", "(1) ", "th", "^(a)", "(b)", "[3]", "®"]);
        assert_eq!(["2", "max"].map(subscript), ["₂", "max"]);
    }
}
