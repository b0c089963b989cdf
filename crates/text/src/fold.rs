//! Words without case or accents, so that one matches however it was typed.

use unicode_normalization::UnicodeNormalization;

pub fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let is_accent =
        |c: &char| matches!(c, '\u{0300}'..='\u{036f}' | '\u{0591}'..='\u{05c7}' | '\u{064b}'..='\u{065f}');
    let mut folded = String::new();
    for c in word.to_lowercase().nfc() {
        match c {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            // A letter of its own, which the Russian stemmer needs, and syllables that have no accent to lose.
            'й' | '\u{ac00}'..='\u{d7af}' => folded.push(c),
            _ => folded.extend(c.nfd().filter(|c| !is_accent(c))),
        }
    }
    folded
}

/// Every word of `text`, folded, with one space between them. Unlike its terms, they tell one phrase from another.
pub fn plain_words(text: &str) -> String {
    let folded = fold(text);
    folded.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// How many words of `typed` are in `text` only with other accents, and so may be other words.
pub fn other_accents(typed: &str, text: &str) -> usize {
    if typed.is_ascii() && text.is_ascii() {
        return 0;
    }
    let words = |text: &str| -> Vec<(String, String)> {
        let lower: String = text.to_lowercase().nfc().collect();
        let words = lower.split(|c: char| !c.is_alphabetic()).filter(|word| word.chars().count() > 1);
        words.map(|word| (fold(word), word.to_owned())).collect()
    };
    let written = words(text);
    let is_other = |word: &&(String, String)| {
        written.iter().any(|(folded, _)| *folded == word.0) && !written.contains(word)
    };
    words(typed).iter().filter(is_other).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_counts_as_another_only_where_its_own_spelling_is_absent() {
        assert_eq!(other_accents("giá bàn", "Giá bán là 5."), 1);
        assert_eq!(other_accents("giá bàn", "Giá bán của ba\u{300}n là 5."), 0);
        assert_eq!(other_accents("resume", "Send a résumé."), 1);
    }
}
