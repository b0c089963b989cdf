//! The figures of a text, those of a list or range together, and the terms that stand near each.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::read::{Figure, figures};
use crate::{pattern, sentences, terms};

/// A term with this many others between it and a figure counts half as much as the one beside it.
const HALF_DISTANCE: f64 = 3.0;
const MAX_DISTANCE: usize = 25;
/// What a term counts for in another sentence or clause.
const OTHER_CLAUSE: f64 = 0.25;
/// A claim sets figures side by side, and the terms past one of them are seldom about the next.
const PAST_ANOTHER: f64 = 0.3;

/// What stands between two members of a list or range, with any sign or letters that are joined to them.
static JOINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[^\s,.;:]{0,4}(?: percent)?(?:,? (?:and|or|to) |, | ?[-–] ?|[/:])[^\s(]{0,4}$")
});
/// What follows one of these is about something else, as another sentence would be.
static CONTRAST: LazyLock<Regex> = LazyLock::new(|| pattern(r" (?:while|whereas|but) |;"));
static BASELINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:from|than|versus|vs\.?|compared (?:to|with)) (?:in |fiscal |FY ?)*$"));

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Year,
    Share,
    Money,
    Plain,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    List,
    Range,
    /// Its parts make one thing, as those of a date, a time or a score do.
    Compound,
}

/// One figure, or all those of a list or range. The words around it are about each of them.
pub(super) struct Phrase {
    pub kind: Kind,
    pub form: Form,
    /// Each has a value.
    pub figures: Vec<Figure>,
    /// It is a year that something is compared with.
    pub is_baseline: bool,
    /// Counted from 0.
    pub sentence: usize,
    places: Range<usize>,
}

/// From 1, for a phrase's own terms and those beside it, down to 0.
pub(super) type Nearness<'a> = BTreeMap<&'a str, f64>;

#[derive(Default)]
pub(super) struct Phrases {
    pub all: Vec<Phrase>,
    tokens: Vec<Token>,
}

struct Token {
    term: String,
    clause: usize,
}

impl Phrases {
    pub fn of(text: &str) -> Self {
        let (mut phrases, mut number) = (Self::default(), 0);
        let all = text.lines().flat_map(|line| sentences(line).into_iter().map(|bytes| &line[bytes]));
        for (sentence, text) in all.enumerate() {
            for clause in CONTRAST.split(text) {
                phrases.all.extend(read_clause(clause, sentence, number, &mut phrases.tokens));
                // An item's number belongs with the item.
                number += usize::from(clause.contains(char::is_alphabetic));
            }
        }
        phrases
    }

    pub fn terms(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().map(|token| token.term.as_str())
    }

    pub fn near_in_claim(&self, phrase: &Phrase) -> Nearness<'_> {
        let (Range { start, end }, alike) =
            (phrase.places.clone(), |other: &&Phrase| other.kind == phrase.kind);
        let places = || self.all.iter().filter(alike).map(|other| &other.places);
        let from = places().map(|other| other.end).filter(|other| *other <= start).max().unwrap_or(0);
        let to = places().map(|other| other.start).find(|other| *other >= end).unwrap_or(usize::MAX);
        self.near(phrase, |place, _| if (from..to).contains(&place) { 1.0 } else { PAST_ANOTHER })
    }

    pub fn near_in_evidence(&self, phrase: &Phrase, is_wanted: impl Fn(&str) -> bool) -> Nearness<'_> {
        self.near(phrase, |_, term| f64::from(is_wanted(term)))
    }

    fn near(&self, phrase: &Phrase, share_of: impl Fn(usize, &str) -> f64) -> Nearness<'_> {
        let (Range { start, end }, mut near) = (phrase.places.clone(), Nearness::new());
        let own_clause = self.tokens[start].clause;
        for place in start.saturating_sub(MAX_DISTANCE)..self.tokens.len().min(end + MAX_DISTANCE) {
            let Token { term, clause } = &self.tokens[place];
            let between = start.saturating_sub(place + 1).max(place.saturating_sub(end));
            let share = share_of(place, term) * if *clause == own_clause { 1.0 } else { OTHER_CLAUSE };
            if share > 0.0 {
                let best = near.entry(term).or_default();
                *best = best.max(share * HALF_DISTANCE / (HALF_DISTANCE + between as f64));
            }
        }
        near
    }
}

/// Adds the clause's terms and figures to `tokens`.
fn read_clause(text: &str, sentence: usize, clause: usize, tokens: &mut Vec<Token>) -> Vec<Phrase> {
    let token = |term| Token { term, clause };
    let (mut phrases, mut end) = (Vec::<Phrase>::new(), 0);
    for figure in figures(text).filter(|figure| !figure.values.is_empty()) {
        let (between, kind) = (&text[end..figure.bytes.start], kind_of(&figure, text));
        tokens.extend(terms(between).into_iter().chain([figure.term()]).map(token));
        end = figure.bytes.end;
        match phrases.last_mut().filter(|last| goes_on(last.kind, kind, between)) {
            Some(last) => {
                last.kind = if kind == Kind::Plain { last.kind } else { kind };
                last.form = match () {
                    () if between.contains(" to ") && last.figures.len() == 1 => Form::Range,
                    () if between.contains(' ') => Form::List,
                    () => Form::Compound,
                };
                last.figures.push(figure);
                last.places.end = tokens.len();
            }
            None => phrases.push(Phrase {
                kind,
                form: Form::List,
                is_baseline: kind == Kind::Year && BASELINE.is_match(between),
                places: tokens.len() - 1..tokens.len(),
                sentence,
                figures: vec![figure],
            }),
        }
    }
    tokens.extend(terms(&text[end..]).into_iter().map(token));
    phrases
}

/// "3 to 5%" and "$3-5" write their sign once. A comma between two kinds makes no list: "in week 12, 40%".
fn goes_on(list: Kind, next: Kind, between: &str) -> bool {
    let shares_its_sign = matches!((list, next), (Kind::Plain, Kind::Share) | (Kind::Money, Kind::Plain));
    (list == next || shares_its_sign && !between.contains(',')) && JOINT.is_match(between)
}

fn kind_of(figure: &Figure, text: &str) -> Kind {
    let before = text[..figure.bytes.start].trim_end_matches([' ', '(']);
    match () {
        () if figure.unit.as_deref() == Some("%") => Kind::Share,
        () if before.ends_with(['$', '€', '£']) => Kind::Money,
        () if figure.written.len() == 4 && (1000.0..2100.0).contains(&figure.values[0]) => Kind::Year,
        () => Kind::Plain,
    }
}
