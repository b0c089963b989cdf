//! The questions that a request lists one by one.

use std::sync::LazyLock;

use inquiro_text::names::names;
use inquiro_text::question::{Period, Question};
use inquiro_text::{TermSet, one_line, pattern, term_set};
use regex::Regex;

/// Further parts get no subtask, and are named as gaps.
pub const MAX_PARTS: usize = 100;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|\s)(?:Q|\()?(?<number>[0-9]{1,3})[.):]\s"));
static BULLET: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*[-*•]\s"));
static QUESTION_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w)”’\x22]\?\s+|？\s*"));

static ASKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:who|what|when|where|which|why|how|name|give|list|find|describe|explain|compare|tell|state)\b",
    )
});
static ADDRESSES_US: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:can|could|would|will) you\b|\byour (?:answer|sources?|reply|report)\b")
});
pub static POINTS_BACK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(it|its|they|their|them|this|these|those|he|she|his|her|him|there)\b"));

/// The questions of a request that has two or more, in a marked list or one after another. Else none.
pub fn listed(text: &str) -> Vec<String> {
    let parts = marked(text).unwrap_or_else(|| questions(&Question::read(text).core));
    if parts.len() > 1 { parts } else { vec![] }
}

/// The items of a numbered or bulleted list of things to find out, each with what the introduction says it is about.
pub fn marked(text: &str) -> Option<Vec<String>> {
    let mut next = 1;
    let is_next = |found: &regex::Captures| {
        let is_next = found["number"].parse() == Ok(next);
        next += u32::from(is_next);
        is_next
    };
    let numbers: Vec<_> =
        NUMBER.captures_iter(text).filter(is_next).map(|found| found.get_match().range()).collect();
    let marks =
        if numbers.len() > 1 { numbers } else { BULLET.find_iter(text).map(|mark| mark.range()).collect() };
    let introduction = one_line(&text[..marks.first()?.start]);
    let ends = marks.iter().skip(1).map(|mark| mark.start).chain([text.len()]);
    let items: Vec<String> =
        marks.iter().zip(ends).map(|(mark, end)| one_line(&text[mark.end..end])).collect();
    // Other items after an introduction are its aspects, or the options that it asks about.
    if items.len() < 2 || !introduction.is_empty() && !items.iter().all(|item| asks(item)) {
        return None;
    }
    let about = |item: &String| match with_subject(item, &introduction) {
        same if same == *item
            && POINTS_BACK.is_match(item)
            && names(item).is_empty()
            && !term_set(&introduction).is_empty() =>
        {
            format!("{item} ({})", super::question::subject(&introduction))
        }
        named => named,
    };
    let items = items.iter().filter(|item| is_about_something(item)).map(about);
    Some(
        questions(&introduction)
            .into_iter()
            .filter(|asked| asked.ends_with(['?', '？']))
            .chain(items)
            .collect(),
    )
}

fn questions(text: &str) -> Vec<String> {
    let starts: Vec<usize> =
        [0].into_iter().chain(QUESTION_END.find_iter(text).map(|end| end.end())).collect();
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    let pieces = starts.iter().zip(ends).map(|(start, end)| one_line(&text[*start..end]));
    pieces.filter(|piece| asks(piece) && is_about_something(piece)).collect()
}

fn asks(text: &str) -> bool {
    text.ends_with(['?', '？']) || ASKS.is_match(text)
}

/// "Can you keep it short?" and "Give your sources." are about the answer, not about the world.
fn is_about_something(text: &str) -> bool {
    !term_set(text).is_empty() && (!ADDRESSES_US.is_match(text) || !names(text).is_empty())
}

/// The parts that none of the `asked` questions is about. Each of those stands for the one part that it fits best.
pub fn unasked<'a, 'b>(parts: &'a [String], asked: impl Iterator<Item = &'b String>) -> Vec<&'a String> {
    let mut open: Vec<(&String, TermSet)> = parts.iter().map(|part| (part, term_set(part))).collect();
    let all: Vec<TermSet> = open.iter().map(|(_, terms)| terms.clone()).collect();
    for question in asked.map(|question| term_set(question)) {
        let fit = |part: &TermSet| part.intersection(&question).count() as f64 / part.len() as f64;
        let best = all.iter().map(fit).fold(0.0, f64::max);
        if let Some(at) = open.iter().position(|(_, part)| best > 0.0 && fit(part) == best) {
            let (_, met) = open.remove(at);
            open.retain(|(_, part)| *part != met);
        }
    }
    open.into_iter().map(|(part, _)| part).collect()
}

/// A part that names nothing is about what the first one names.
pub fn with_subject(part: &str, first: &str) -> String {
    let names_nothing = names(&Period::left_out_of(part)).is_empty();
    match names(&Period::left_out_of(first)).last().filter(|_| names_nothing) {
        Some(subject) => format!("{part} ({subject})"),
        None => part.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_split_at_its_marks_and_prose_is_not() {
        let both = ["Who built it?", "How old is it?"];
        for text in [
            "1. Who built it? 2. How old is it?",
            "(1) Who built it?\n(2) How old is it?",
            "- Who built it?\n- How old is it?",
            "Who built it? How old is it? Be brief.",
            "Who built it? How old is it? Can you keep it short?",
        ] {
            assert_eq!(listed(text), both, "{text}");
        }
        assert_eq!(listed("1) Name its builder. 2) Give its age in 2020. Say why.").len(), 2);
        for text in
            ["It fell in 1902. Who rebuilt it?", "Which is best: 1) tea 2) coffee", "Is the ? operator new?"]
        {
            assert_eq!(listed(text), [""; 0], "{text}");
        }
    }

    #[test]
    fn nothing_that_is_asked_around_a_list_is_lost() {
        for (text, parts) in [
            (
                "About the Birch Tower:\n1. How tall is it?\n2. Name its builder.",
                &["How tall is it? (Birch Tower)", "Name its builder. (Birch Tower)"][..],
            ),
            (
                "Who built Alder?\n- How tall is Birch?\n- Who built Hazel?",
                &["Who built Alder?", "How tall is Birch?", "Who built Hazel?"],
            ),
            (
                "Please answer: 1. Who built Alder? 2. Give the height of Birch.",
                &["Who built Alder?", "Give the height of Birch."],
            ),
            ("Who built Alder? how tall is Birch", &["Who built Alder?", "how tall is Birch"]),
        ] {
            assert_eq!(listed(text), parts);
        }
    }

    #[test]
    fn a_question_stands_for_one_part_only() {
        let parts =
            listed("How tall is the Alder Tower? How tall is the Birch Tower? Who built the Birch Tower?");
        let asked = ["What is the height of the Alder Tower?".to_owned(), "Who built Birch Tower?".into()];
        assert_eq!(unasked(&parts, asked.iter()), [&parts[1]]);
    }
}
