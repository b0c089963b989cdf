//! Picks the sentences of a passage that are worth quoting for a question.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use inquiro_evidence::Span;
use inquiro_evidence::conflict::contradict;
use inquiro_sources::passage::{Kind, Passage};
use inquiro_sources::rank::TermStats;
use inquiro_text::{TermSet, similarity, term_set};
use inquiro_workflow::plan::wanted::Wanted;
use regex::Regex;

use crate::Inquiry;
use crate::focus::Focus;

/// The share of a question that an excerpt, with its passage and title, must cover to count as answering it.
pub(super) const ANSWERS_IT: f64 = 0.62;
/// An excerpt that reads worse than this is left out of a broad answer.
const TOO_AWKWARD: f64 = 0.6;
const READS_WELL: f64 = 0.35;
const REPEATS: f64 = 0.6;
const SHORT_EXCERPT_BYTES: usize = 220;
const MAX_EXCERPT_BYTES: usize = 560;

static LEANS_BACK: LazyLock<Regex> = LazyLock::new(|| {
    let openers = "It|Its|This|That|These|Those|They|Their|He|She|His|Her|Such|However|But|And|Also|So|Thus\
        |Therefore|Instead|Otherwise|Then|Similarly|Furthermore|Moreover|Additionally|For example|In particular\
        |In other words|As a result|Both|Or|Further|Finally|The (?:latter|former)|Here";
    Regex::new(&format!(r"^(?:{openers})\b")).expect("a fixed pattern")
});
static POINTS_ELSEWHERE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^\(|\b(above|below|the following|this example|(section|figure|blog post)s?)\b")
        .expect("a fixed pattern")
});
static SUMMING_UP: LazyLock<TermSet> =
    LazyLock::new(|| term_set("summary abstract overview introduction motivation background conclusion"));
static ASIDE: LazyLock<TermSet> = LazyLock::new(|| {
    term_set("alternatives drawbacks unresolved future appendix references acknowledgements footnotes prior")
});

pub(super) struct Excerpt {
    pub span: Span,
    pub text: String,
    /// The sentence that matched, without those around it.
    pub core: String,
    pub terms: TermSet,
    pub score: f64,
    pub answer: Option<String>,
    pub is_answer_guessed: bool,
}

impl Excerpt {
    pub fn around(passage: &Passage, index: usize, is_broad: bool) -> Self {
        Self::of(passage, index, widen(passage, index, is_broad), is_broad)
    }

    /// The sentence at `index` with the rest of its paragraph, or of its list.
    pub fn block(passage: &Passage, index: usize) -> Self {
        let sentences = &passage.sentences;
        let joins = |at: &usize| {
            !sentences[*at].starts_block
                || [at - 1, *at].iter().all(|at| sentences[*at].kind == Kind::ListItem)
        };
        let first = (1..=index).rev().find(|at| !joins(at)).unwrap_or(0);
        let last = (index + 1..sentences.len()).take_while(joins).last().unwrap_or(index);
        match sentences[index].row {
            Some(_) => Self::around(passage, index, false),
            None => Self::of(passage, index, first..=*widen(passage, last, false).end(), false),
        }
    }

    fn of(passage: &Passage, index: usize, range: RangeInclusive<usize>, is_broad: bool) -> Self {
        let span = passage.span(range.clone());
        let text = span.as_read();
        let score = -awkwardness(passage, &range, &text, is_broad);
        Self {
            span,
            terms: term_set(&text),
            text,
            core: passage.span(index..=index).as_read(),
            score,
            answer: None,
            is_answer_guessed: false,
        }
    }

    /// Its words without a table's caption, which every row of the table shares.
    pub fn own_words(&self) -> &str {
        let caption = self.span.row.as_ref().map_or("", |row| row.caption.as_str());
        self.text.strip_prefix(caption).unwrap_or(&self.text)
    }

    /// The first sentences of a passage, if they can stand alone.
    pub fn lead(passage: &Passage) -> Option<Self> {
        let first = passage.sentences.iter().position(|sentence| sentence.kind == Kind::Prose)?;
        Some(Self::around(passage, first, true)).filter(|lead| lead.score > -TOO_AWKWARD)
    }
}

/// The excerpts of `passage` that bear on a broad question, one for each sentence that does.
pub(super) fn excerpts(passage: &Passage, focus: &Focus, stats: &TermStats) -> Vec<Excerpt> {
    let headings = focus.terms_of(&format!("{}; {}", passage.source.title, passage.section));
    let in_passage = focus.coverage(&(&headings | &focus.terms_of(&passage.with_table_context())), stats);
    if in_passage < ANSWERS_IT {
        return vec![];
    }
    let placing = placing(passage, &focus.terms);
    let excerpt = |index: usize| {
        let excerpt = Excerpt::around(passage, index, true);
        let alone = focus.coverage(&focus.terms_of(&excerpt.core), stats);
        let with_headings = focus.coverage(&(&headings | &focus.terms_of(&excerpt.text)), stats);
        let answers = (with_headings + in_passage) / 2.0 >= ANSWERS_IT
            && (alone > 0.0 || index == 0)
            && (focus.wanted != Wanted::Account || focus.is_worded_in(excerpt.own_words(), &headings))
            && excerpt.score > -TOO_AWKWARD
            && focus.could_be_answered_by(&excerpt.core);
        let cue = if focus.is_cued_by(&format!("{} {}", passage.section, excerpt.core)) { 0.25 } else { 0.0 };
        let score = excerpt.score + alone + with_headings + 0.5 * in_passage + cue + placing;
        answers.then_some(Excerpt { score, ..excerpt })
    };
    quotable(passage).filter_map(excerpt).collect()
}

pub(super) fn quotable(passage: &Passage) -> impl DoubleEndedIterator<Item = usize> {
    (0..passage.sentences.len()).filter(|index| passage.sentences[*index].kind.is_quotable())
}

/// A summary is worth more than an aside, unless the aside is what was asked for.
pub(super) fn placing(passage: &Passage, asked: &TermSet) -> f64 {
    let section = term_set(&passage.section);
    match () {
        () if !section.is_disjoint(&SUMMING_UP) => 0.3,
        () if !(&section - asked).is_disjoint(&ASIDE) => -0.4,
        () => 0.0,
    }
}

/// Every excerpt of `passage` that can stand alone in a digest, scored only by how well it reads.
pub(super) fn readable_excerpts(passage: &Passage) -> impl Iterator<Item = Excerpt> {
    quotable(passage)
        .map(|index| Excerpt::around(passage, index, true))
        .filter(|excerpt| excerpt.score > -READS_WELL)
}

/// Takes in the sentence before one that leans on it, and for a broad question those that follow a short one.
fn widen(passage: &Passage, index: usize, is_broad: bool) -> RangeInclusive<usize> {
    let sentences = &passage.sentences;
    let length = |first: usize, last: usize| sentences[last].bytes.end - sentences[first].bytes.start;
    let (mut first, mut last) = (index, index);
    while first > 0
        && !sentences[first].starts_block
        && LEANS_BACK.is_match(passage.sentence(first))
        && length(first - 1, last) <= MAX_EXCERPT_BYTES
    {
        first -= 1;
    }
    while is_broad
        && sentences.get(last + 1).is_some_and(|next| !next.starts_block)
        && (length(first, last) < SHORT_EXCERPT_BYTES || LEANS_BACK.is_match(passage.sentence(last + 1)))
        && length(first, last + 1) <= MAX_EXCERPT_BYTES
        && !passage.sentence(last + 1).ends_with(':')
    {
        last += 1;
    }
    // A sentence that announces a list is whole only with its items.
    if passage.sentence(last).ends_with(':') {
        let items = sentences[last + 1..].iter().take_while(|next| next.kind == Kind::ListItem).count();
        last += if length(first, last + items) <= MAX_EXCERPT_BYTES { items } else { 0 };
    }
    first..=last
}

/// How badly an excerpt reads on its own.
fn awkwardness(passage: &Passage, range: &RangeInclusive<usize>, text: &str, is_broad: bool) -> f64 {
    let code_bytes: usize = text.split('`').skip(1).step_by(2).map(str::len).sum();
    let is_whole = passage.sentences[*range.start()].row.is_some()
        || text.trim_end_matches(['"', '”', ')', '*']).ends_with(['.', '!', '。', '！']);
    let faults = [
        (
            !is_whole,
            if is_broad && text.ends_with([':', '|']) {
                0.9
            } else if is_broad {
                0.5
            } else {
                0.15
            },
        ),
        (text.ends_with('?'), 0.6),
        (text.starts_with(char::is_lowercase), if is_broad { 0.4 } else { 0.3 }),
        (is_broad && LEANS_BACK.is_match(text) && passage.start > 1000, 0.2),
        (is_broad && POINTS_ELSEWHERE.is_match(text), 0.4),
        (is_broad && text.len() < 70, 0.4),
        (is_broad && passage.sentences[*range.start()].kind != Kind::Prose, 0.1),
        (code_bytes * 3 > text.len(), 0.3),
    ];
    faults.iter().filter(|(applies, _)| *applies).map(|(_, penalty)| penalty).sum()
}

/// The best excerpts that are in scope, do not overlap, and repeat neither each other nor `earlier` ones.
pub(super) fn best_distinct(
    mut candidates: Vec<Excerpt>,
    inquiry: &Inquiry,
    earlier: &[&Excerpt],
    limit: usize,
) -> Vec<Excerpt> {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut chosen: Vec<Excerpt> = Vec::new();
    for candidate in candidates {
        let clashes = |other: &Excerpt| {
            candidate.span.overlaps(&other.span)
                || similarity(&candidate.terms, &other.terms) > REPEATS
                    && !contradict(&candidate.core, &other.core)
        };
        let is_known = || {
            inquiry
                .assignment
                .known
                .iter()
                .flat_map(|known| &known.spans)
                .any(|span| span.overlaps(&candidate.span))
        };
        if chosen.len() < limit
            && !is_known()
            && !chosen.iter().chain(earlier.iter().copied()).any(clashes)
            && [&candidate.text, &candidate.span.source.title]
                .iter()
                .all(|text| inquiry.assignment.spec.boundaries.check(&inquiry.question, text).is_ok())
        {
            chosen.push(candidate);
        }
    }
    chosen
}
