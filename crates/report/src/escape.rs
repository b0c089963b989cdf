//! Keeps text from being read as Markdown.

use inquiro_text::one_line;

pub(super) fn escape_url(url: &str) -> String {
    let encode = |c: char| match c {
        '(' | ')' | '<' | '>' | '\\' | '"' | '`' | '\0'..=' ' | '\u{7f}' => format!("%{:02X}", c as u32),
        _ => c.to_string(),
    };
    url.chars().map(encode).collect()
}

/// Markdown that shows `text` on one line. Only simple code spans keep their meaning.
pub(super) fn escape(text: &str) -> String {
    let line = one_line(text);
    let pieces: Vec<&str> = line.split('`').collect();
    let has_code_spans =
        pieces.len() % 2 == 1 && pieces[1..].iter().rev().skip(1).all(|piece| !piece.is_empty());
    let escaped = if has_code_spans {
        let piece = |(index, piece): (usize, &&str)| {
            if index % 2 == 1 { format!("`{piece}`") } else { escape_inline(piece) }
        };
        pieces.iter().enumerate().map(piece).collect()
    } else {
        escape_inline(&line)
    };
    escape_block_marker(escaped)
}

fn escape_inline(text: &str) -> String {
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '|' | '~' => true,
            '_' => !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)),
            '&' => after.split(' ').next().is_some_and(|word| word.contains(';')),
            '#' => after.is_empty(),
            _ => false,
        };
        escaped.extend(is_markup.then_some('\\'));
        escaped.push(c);
    }
    escaped
}

fn escape_block_marker(mut line: String) -> String {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = line.len() - after_digits.len();
    let starts_list = digits > 0 && (after_digits.starts_with(". ") || after_digits.starts_with(") "));
    if starts_list || line.starts_with(['#', '>', '-', '+', '=']) {
        line.insert(digits, '\\');
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        for (text, expected) in [
            ("![x](http://a) <img src=x>", r"!\[x\](http://a) \<img src=x>"),
            ("# one\n\n- two\u{1b}", r"\# one - two"),
            ("1984. A *year* [1]", r"1984\. A \*year\* \[1\]"),
            ("`Vec<T>` in snake_case & _more_", r"`Vec<T>` in snake_case & \_more\_"),
            ("``` <b> `", r"\`\`\` \<b> \`"),
            (r"\`<b>`", r"\\`<b>`"),
            ("`a``<b>`", r"\`a\`\`\<b>\`"),
        ] {
            assert_eq!(escape(text), expected);
        }
    }
}
