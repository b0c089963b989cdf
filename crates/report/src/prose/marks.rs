//! A writer's citation marks, such as `[3, 4]`, `[inference 3]` and `[3, 4; = 150 - 120]`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use inquiro_evidence::calc::calculate;
use inquiro_text::{pattern, shorten};
use regex::{Captures, Regex};

use crate::{ClaimKind, DraftClaim, Quotes};

/// These stand around a mark's index while the text is read as Markdown, which would take its `*` for emphasis.
pub(super) const OPEN: char = '\u{e000}';
pub(super) const CLOSE: char = '\u{e001}';
/// Stands before and after what is bold.
pub(super) const BOLD: char = '\u{e002}';
const MAX_RANGE: usize = 10;

static MARK: LazyLock<Regex> = LazyLock::new(|| {
    let (kind, numbers) = ("fact|inference|judge?ment|estimate", "[0-9][0-9, –-]*");
    pattern(&format!(
        r"(?s:```.*?```)|`[^`\n]+`|(?i) ?\[(?:(?<kind>{kind})[ :,]*(?<numbers>{numbers})?|(?<bare>{numbers}))(?<notes>;[^\[\]\n]*)?\]"
    ))
});

#[derive(Clone, Default)]
pub(super) struct Mark {
    kind: ClaimKind,
    numbers: BTreeSet<usize>,
    notes: Vec<String>,
}

/// `markdown` with an index in the place of each mark, and the marks.
pub(super) fn take(markdown: &str) -> (String, Vec<Mark>) {
    let mut marks = Vec::new();
    let replace = |found: &Captures| {
        if found[0].starts_with('`') {
            return found[0].to_owned();
        }
        marks.push(Mark::read(found));
        // Bold that ends in a full stop needs the space after it.
        format!(" {OPEN}{}{CLOSE}", marks.len() - 1)
    };
    (MARK.replace_all(&markdown.replace([OPEN, CLOSE, BOLD], ""), replace).into_owned(), marks)
}

impl Mark {
    fn read(found: &Captures) -> Self {
        let part = |name| found.name(name).map_or("", |part| part.as_str());
        let kind = match part("kind").to_lowercase().as_str() {
            "" | "fact" => ClaimKind::Fact,
            "inference" => ClaimKind::Inference,
            "estimate" => ClaimKind::Estimate,
            _ => ClaimKind::Judgement,
        };
        // No passage has the number 0.
        let number = |digits: &str| digits.trim().parse::<usize>().unwrap_or(0);
        let range = |item: &str| match item.split_once(['-', '–']) {
            Some((first, last)) => number(first)..=number(last).max(number(first)),
            None => number(item)..=number(item),
        };
        let items = [part("numbers"), part("bare")].into_iter().flat_map(|list| list.split(','));
        let numbers =
            items.filter(|item| !item.trim().is_empty()).flat_map(|item| range(item).take(MAX_RANGE));
        Self {
            kind,
            numbers: numbers.collect(),
            notes: part("notes").split(';').map(|note| note.trim().into()).collect(),
        }
    }
}

/// A sentence with no mark is the writer's own judgement.
pub(super) fn claim(mut claim: DraftClaim, marks: &[&Mark], quotes: &Quotes) -> DraftClaim {
    let numbers: BTreeSet<usize> = marks.iter().flat_map(|mark| &mark.numbers).copied().collect();
    claim.kind = marks.iter().map(|mark| mark.kind).find(|kind| *kind != ClaimKind::Fact).unwrap_or_default();
    for note in marks.iter().flat_map(|mark| &mark.notes) {
        if let Some(assumed) = note.strip_prefix("assuming ") {
            claim.assumptions = shorten(assumed, 300);
            claim.kind = if claim.kind == ClaimKind::Judgement { claim.kind } else { ClaimKind::Estimate };
        } else if let Some(expression) = note.split('=').find(|side| !side.trim().is_empty()) {
            claim.own_calculations.extend(calculate(expression).ok().filter(|sum| sum.operands.len() > 1));
        }
    }
    if numbers.is_empty() {
        return DraftClaim { kind: ClaimKind::Judgement, own_calculations: vec![], ..claim };
    }
    if !quotes.cite(&mut claim, &numbers) {
        claim.kind = ClaimKind::Fact;
    }
    claim
}

/// The claim as its writer would give it.
pub(super) fn written(claim: &DraftClaim, quotes: &Quotes) -> String {
    let text = match claim.text.strip_prefix(&claim.lead).filter(|_| !claim.lead.is_empty()) {
        Some(rest) => format!("**{}**{rest}", claim.lead),
        None => claim.text.clone(),
    };
    if claim.spans.is_empty() && claim.assumptions.is_empty() {
        return text;
    }
    let kind = if claim.kind == ClaimKind::Fact { String::new() } else { format!("{} ", claim.kind) };
    let sums = claim.own_calculations.iter().map(|own| format!("; = {}", own.expression));
    let assumed = (!claim.assumptions.is_empty()).then(|| format!("; assuming {}", claim.assumptions));
    format!("{text} [{kind}{}{}]", quotes.listed(&claim.spans), sums.chain(assumed).collect::<String>())
}
