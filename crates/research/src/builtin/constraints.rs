//! Whether a passage is about the thing, the period and the file that the question names.

use std::collections::HashMap;
use std::sync::LazyLock;

use inquiro_evidence::Source;
use inquiro_sources::passage::{Fit, Passage};
use inquiro_sources::rank::Ranked;
use inquiro_text::question::{Name, Period, Question};
use inquiro_text::{TermSet, other_accents, pattern, plain_words, term_set, terms};
use inquiro_workflow::plan::wanted::Wanted;
use regex::Regex;

use super::excerpt::Excerpt;
use crate::focus::Focus;

static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[,;] | (?:but|while|whereas|despite|although) "));
static SPAN_OF_YEARS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[0-9]{4} ?(?:[-–]|to|until|through|and) ?[0-9]{4}"));

pub(super) struct Constraints {
    /// What is left of the question for a passage's words to meet.
    pub focus: Focus,
    names: Vec<Name>,
    /// By the source's hash.
    fits: HashMap<String, Fit>,
    /// The pairs of words by which an instruction names a heading that was found, as "use the price list" does.
    places: Vec<TermSet>,
}

fn heading_terms(passage: &Passage, with_parents: bool) -> TermSet {
    // A caption's unit is no place.
    let caption = passage.caption().split(['(', '$']).next().unwrap_or_default();
    term_set(&format!(
        "{}; {caption}",
        if with_parents { passage.headings() } else { passage.section.clone() }
    ))
}

impl Constraints {
    pub fn new(focus: &Focus, ranked: &Ranked) -> Self {
        let passages = || ranked.passages.iter().map(|(passage, _)| passage);
        let fit = |passage: &Passage| {
            let of_page = || Fit { period: Period::of(&passage.source.title), weight: 1.0, ..Fit::default() };
            (passage.source.hash.clone(), passage.fit.clone().unwrap_or_else(of_page))
        };
        let fits: HashMap<String, Fit> = passages().rev().map(fit).collect();
        let mut names = focus.question.names.clone();
        let best = passages().next().and_then(|best| best.fit.as_ref());
        // Search knows the names that were typed without capitals.
        let is_new = |name: &&String| !name.contains(char::is_uppercase) && !name.contains(char::is_numeric);
        names.extend(
            best.iter()
                .flat_map(|fit| &fit.about)
                .filter(is_new)
                .map(|name| Name { written: name.clone(), ..Name::default() }),
        );
        let owners = names.iter().filter(|name| name.is_owner).map(|name| &name.written);
        let met: Vec<&String> =
            best.iter().flat_map(|fit| fit.file.iter().chain(&fit.about)).chain(owners).collect();
        let language = passages().next().map(|best| best.language).unwrap_or_default();
        let pairs = terms(&focus.question.asides);
        let pairs =
            pairs.array_windows::<2>().map(|pair| TermSet::from(pair.clone())).filter(|pair| pair.len() == 2);
        let headings: Vec<TermSet> = passages().map(|passage| heading_terms(passage, false)).collect();
        let places = pairs.filter(|pair| headings.iter().any(|own| pair.is_subset(own))).collect();
        Self { focus: focus.beyond(&met, language), names, fits, places }
    }

    fn question(&self) -> &Question {
        &self.focus.question
    }

    pub fn fit(&self, source: &Source) -> Option<&Fit> {
        self.fits.get(&source.hash)
    }

    /// False where another document is the file that is named, or is the same subject's for the period.
    pub fn admits_source(&self, source: &Source) -> bool {
        let (Some(own), asked) = (self.fit(source), &self.question().period) else { return true };
        let covers = |fit: &Fit| !fit.period.years.is_disjoint(&asked.years);
        let is_other_period = !asked.years.is_empty() && !own.period.years.is_empty() && !covers(own);
        let is_better = |other: &Fit| {
            other.file.is_some() && own.file.is_none()
                || is_other_period && covers(other) && other.about == own.about
        };
        !self.fits.values().any(is_better)
    }

    pub fn admits(&self, passage: &Passage, excerpt: &Excerpt) -> bool {
        self.is_in_place(passage) && self.admits_anywhere(passage, excerpt)
    }

    /// For a row that the question names by its label, whose table the asker may call by another name than its own.
    pub fn admits_anywhere(&self, passage: &Passage, excerpt: &Excerpt) -> bool {
        let fit = self.fit(&passage.source).cloned().unwrap_or_default();
        let label = format!(
            "{}; {}",
            passage.source.title,
            passage.source.document_id.as_deref().unwrap_or_default()
        );
        let headings = format!("{}; {}", passage.source.title, passage.headings());
        let statement =
            if excerpt.span.row.is_some() { &excerpt.text } else { self.statement(&excerpt.text, &fit) };
        let around = format!("{headings}; {}", passage.with_table_context());
        // The nearest text that has one of its kind decides. A key must be somewhere.
        let has_identifier = self.question().identifiers.iter().map(|own| {
            let stated = [statement, &passage.section, &headings, &passage.text]
                .into_iter()
                .find_map(|text| own.is_in(text));
            own.names(&label) && own.is_in(statement) != Some(false) || stated.unwrap_or(!own.is_key)
        });
        self.admits_source(&passage.source)
            && self.question().has_its_phrases(&around)
            && has_identifier.max().unwrap_or(true)
            && self.has_names(&fit, &format!("{headings}; {statement}"), &around)
            && self.has_period(&fit, statement, passage)
    }

    /// Whether it stands where the asker said to look, if they did.
    fn is_in_place(&self, passage: &Passage) -> bool {
        self.places.is_empty() || {
            let own = heading_terms(passage, true);
            self.places.iter().any(|pair| pair.is_subset(&own))
        }
    }

    /// For passages that each answer a part of the question.
    pub fn admits_together(&self, passages: &[Passage]) -> bool {
        let whole = passages.iter().map(Passage::with_context).collect::<Vec<_>>().join("\n");
        let (question, terms) = (self.question(), self.focus.terms_of(&whole));
        passages.iter().all(|passage| self.admits_source(&passage.source))
            && question.period.years.is_subset(&Period::of(&whole).years)
            && question.identifiers.iter().all(|own| own.is_in(&whole).unwrap_or(!own.is_key))
            && self.names.iter().all(|name| !self.focus.terms_of(&name.written).is_disjoint(&terms))
    }

    /// A sentence up to the last clause that has a word of the question. Where a document is about something else,
    /// a name or a year after that is only mentioned.
    fn statement<'a>(&self, text: &'a str, fit: &Fit) -> &'a str {
        let names = term_set(&self.names.iter().flat_map(Name::spellings).collect::<Vec<_>>().join("; "));
        let asked = &self.focus.terms - &names;
        let is_elsewhere = !fit.period.years.is_empty() || fit.about.len() < self.names.len();
        let mut ends = CLAUSE_END.find_iter(text).map(|end| end.start()).filter(|_| is_elsewhere);
        let says_no_more = |end: &usize| {
            let (before, after) = (self.focus.terms_of(&text[..*end]), self.focus.terms_of(&text[*end..]));
            !before.is_disjoint(&asked)
                && (&after - &before).is_disjoint(&asked)
                && text[..*end].contains(char::is_numeric)
        };
        ends.find(says_no_more).map_or(text, |end| &text[..end])
    }

    /// One name must be the subject of the document or stand in the statement, and so must an owner. The others
    /// may be anywhere near, or in a broad answer be left to other passages.
    fn has_names(&self, fit: &Fit, stated: &str, around: &str) -> bool {
        let is_in = |name: &Name, text: &str| {
            let (words, terms) = (format!(" {} ", plain_words(text)), self.focus.terms_of(text));
            let has = |own: &str| {
                let own_terms = self.focus.terms_of(own);
                words.contains(&format!(" {} ", plain_words(own)))
                    || own_terms.len() == 1 && own_terms.is_subset(&terms)
            };
            fit.about.contains(&name.written) || name.spellings().any(has)
        };
        let is_nearby = |name: &Name| {
            self.focus.wanted.is_broad()
                || name.is_abbreviation()
                || self.focus.terms_of(&name.written).is_subset(&self.focus.terms_of(around))
        };
        // Other languages give capitals to words that are not names.
        let mut names = self
            .names
            .iter()
            .filter(|name| {
                self.focus.is_english() || self.fits.values().any(|fit| fit.about.contains(&name.written))
            })
            .peekable();
        let has_subject =
            names.peek().is_none() || fit.file.is_some() || names.clone().any(|name| is_in(name, stated));
        has_subject && names.all(|name| is_in(name, stated) || !name.is_owner && is_nearby(name))
    }

    /// The statement's own period counts, or else that of its headings, of its document, or of its passage.
    fn has_period(&self, fit: &Fit, statement: &str, passage: &Passage) -> bool {
        let asked = &self.question().period;
        let [stated, headed, nearby] = [statement, &passage.headings(), &passage.text].map(Period::of);
        let is_spanned = |year: &u16| {
            SPAN_OF_YEARS.is_match(statement)
                && stated.years.first() <= Some(year)
                && Some(year) <= stated.years.last()
        };
        let published = Period {
            years: passage.source.published.iter().map(|date| chrono::Datelike::year(date) as u16).collect(),
            ..Period::default()
        };
        // A year in the answer to "when" is the answer, and not its period.
        let scopes = [&stated, &headed, &fit.period, &nearby, &published];
        let scopes = &scopes
            [usize::from(self.focus.wanted == Wanted::Date && stated.years.is_disjoint(&asked.years))..];
        let years = scopes.iter().map(|own| &own.years).find(|years| !years.is_empty());
        let quarters = scopes.iter().map(|own| &own.quarters).find(|quarters| !quarters.is_empty());
        let has_year = asked.years.is_empty()
            || asked.years.iter().any(is_spanned)
            || years.map_or(self.focus.wanted.is_broad(), |years| !years.is_disjoint(&asked.years));
        let has_part = match quarters {
            _ if !asked.is_part => asked.years.is_empty() || !stated.is_part || statement.contains(" — "),
            Some(quarters) if !asked.quarters.is_empty() => !quarters.is_disjoint(&asked.quarters),
            _ => scopes.iter().any(|own| own.is_part),
        };
        has_year && has_part
    }

    /// Of excerpts that all answer, keeps those from documents that still hold, that have the accents that were
    /// typed, and that search put first as the latest.
    pub fn keep_preferred(&self, excerpts: &mut Vec<Excerpt>) {
        let question = self.question();
        let rank = |excerpt: &Excerpt| {
            let source = &excerpt.span.source;
            let is_lapsed = source.status.is_some() && !question.wants_withdrawn;
            let weight = self.fit(source).filter(|_| question.wants_latest).map_or(0.0, |fit| fit.weight);
            let accents =
                other_accents(&question.core, &format!("{} {}", excerpt.span.context(), excerpt.text));
            (!is_lapsed, weight.to_bits(), std::cmp::Reverse(accents))
        };
        let best = excerpts.iter().map(rank).max();
        excerpts.retain(|excerpt| Some(rank(excerpt)) == best);
    }
}
