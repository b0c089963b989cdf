//! The first stage of a search: how well each document meets the question's constraints.

use std::collections::{BTreeSet, HashMap};

use inquiro_text::question::{Name, Period, Question};
use inquiro_text::{fold, plain_words};
use rustc_hash::FxHashSet;

use super::catalog::{Catalog, Entry, abbreviated_as};
use super::snapshot::Snapshot;
use crate::passage::{Fit, OTHER_SUBJECT};

/// A name in this share of a document's passages, and in this many, is its subject and not one that it mentions.
const SUBJECT: (f64, usize) = (0.04, 5);
/// Of a document of a neighbouring year, or of another part of the year. It may give the figures for comparison.
const NEAR_PERIOD: f64 = 0.75;
const WITHDRAWN: f64 = 0.5;

/// The documents that are about one of the question's names.
struct Subject {
    name: String,
    documents: FxHashSet<u64>,
    /// From 0 for a name that is as common in other documents, to 1.
    strength: f64,
    is_owner: bool,
}

pub(super) struct Selection<'a> {
    question: &'a Question,
    catalog: &'a Catalog,
    subjects: Vec<Subject>,
    files: HashMap<u64, &'a String>,
    /// The documents that have one of the question's keys, if it has any.
    with_key: Option<FxHashSet<u64>>,
    /// Names that every passage of their long documents is about, so that having them says nothing.
    pub implied: Vec<String>,
}

impl<'a> Selection<'a> {
    pub fn new(
        question: &'a Question,
        snapshot: &Snapshot,
        catalog: &'a Catalog,
        is_visible: &dyn Fn(u64) -> bool,
    ) -> tantivy::Result<Self> {
        let entries =
            || catalog.entries.iter().map(|(key, entry)| (*key, entry)).filter(|(key, _)| is_visible(*key));
        let mut selection = Self {
            question,
            catalog,
            subjects: vec![],
            files: HashMap::new(),
            with_key: None,
            implied: vec![],
        };
        if question.core.is_empty() {
            return Ok(selection);
        }
        for names in &question.files {
            let named = |name: &'a String| {
                let folded = fold(name);
                Vec::from_iter(
                    entries().filter(|(_, entry)| entry.is_file(&folded)).map(|(key, _)| (key, name)),
                )
            };
            selection
                .files
                .extend(names.iter().map(named).find(|files| !files.is_empty()).unwrap_or_default());
        }
        selection.implied.extend(BTreeSet::from_iter(selection.files.values().copied().cloned()));
        let mentions = |words: &str| {
            snapshot.mentions(words).map(|counts| counts.into_iter().filter(|(key, _)| is_visible(*key)))
        };
        for key in question.identifiers.iter().filter(|own| own.is_key) {
            let with_key = selection.with_key.get_or_insert_default();
            with_key.extend(mentions(&key.written)?.map(|(document, _)| document));
            let is_named = |entry: &Entry| entry.name.contains(char::is_numeric) && key.names(&entry.name);
            let documents: FxHashSet<u64> =
                entries().filter(|(_, entry)| is_named(entry)).map(|(key, _)| key).collect();
            with_key.extend(&documents);
            selection.subjects.push(Subject {
                name: key.written.clone(),
                documents,
                strength: 0.5,
                is_owner: false,
            });
        }
        let owners = || {
            let has_visible = |(_, keys): &(&String, &Vec<u64>)| keys.iter().any(|key| is_visible(*key));
            catalog.owners.iter().filter(has_visible).map(|(owner, _)| owner)
        };
        let called = |name: &str| Vec::from_iter(catalog.called(name).filter(|key| is_visible(*key)));
        for name in names(question, owners()) {
            let squeezed: Vec<String> =
                name.spellings().map(|own| plain_words(own).replace(' ', "")).collect();
            let mut titled: FxHashSet<u64> = squeezed.iter().flat_map(|name| called(name)).collect();
            let (mut spelled, is_short_for) = (name.written.clone(), abbreviated_as(&name));
            if titled.is_empty()
                && name.is_abbreviation()
                && let Some(owner) = owners().find(|owner| is_short_for(owner))
            {
                titled.extend(called(&owner.replace(' ', "")));
                spelled = owner.clone();
            }
            let (mut documents, titled_entries) =
                (titled.clone(), || titled.iter().map(|key| &catalog.entries[key]));
            let (mut own, mut elsewhere) = (titled_entries().map(|entry| entry.passages).sum::<usize>(), 0);
            for (key, count) in mentions(&spelled)?.filter(|(key, _)| !titled.contains(key)) {
                let passages = || catalog.entries.get(&key).map_or(0, |entry| entry.passages);
                let is_subject = count >= SUBJECT.1 && count as f64 >= SUBJECT.0 * passages() as f64;
                documents.extend(is_subject.then_some(key));
                *if is_subject && titled.is_empty() { &mut own } else { &mut elsewhere } += count;
            }
            // A common word that happens to have a capital is frequent in many documents, and in no title.
            let doubt = if titled.is_empty() {
                0.5 * (1.0 - documents.len() as f64 / entries().count().max(1) as f64)
            } else {
                2.0
            };
            let strength = (doubt * own as f64 / (own + elsewhere).max(1) as f64).min(1.0);
            if strength == 1.0 && own > SUBJECT.1 * titled.len() {
                selection.implied.push(name.written.clone());
            }
            let is_owners = |owner: &String| {
                squeezed.iter().any(|name| owner.replace(' ', "").starts_with(name)) || *owner == spelled
            };
            let is_owner =
                strength == 1.0 && titled_entries().any(|entry| entry.owner.as_ref().is_some_and(is_owners));
            selection.subjects.push(Subject { name: name.written, documents, strength, is_owner });
        }
        selection.subjects.retain(|subject| !subject.documents.is_empty());
        Ok(selection)
    }

    /// The question asks for things by their keys, and no document has any of them.
    pub fn is_absent(&self) -> bool {
        self.with_key.as_ref().is_some_and(FxHashSet::is_empty)
    }

    pub fn has_owner(&self) -> bool {
        self.subjects.iter().any(|subject| subject.is_owner)
    }

    /// From 1, for a document that meets every constraint, down. None gets 0, since a name may be spelled otherwise.
    pub fn weight(&self, key: u64) -> f64 {
        let Some(entry) = self.catalog.entries.get(&key) else { return 1.0 };
        let lacked = self.subjects.iter().filter(|subject| !subject.documents.contains(&key));
        let misses = [
            (!self.files.is_empty() && !self.files.contains_key(&key), OTHER_SUBJECT * OTHER_SUBJECT),
            (self.with_key.as_ref().is_some_and(|documents| !documents.contains(&key)), OTHER_SUBJECT),
            (entry.is_withdrawn && !self.question.wants_withdrawn, WITHDRAWN),
        ];
        let missed = misses.into_iter().filter(|(is_missed, _)| *is_missed).map(|(_, weight)| weight);
        let of_names = lacked.map(|subject| OTHER_SUBJECT.powf(subject.strength));
        missed.chain(of_names).product::<f64>()
            * NEAR_PERIOD.powi(distance(&self.question.period, &entry.period))
    }

    pub fn fit(&self, key: u64) -> Fit {
        let about = self.subjects.iter().filter(|subject| subject.documents.contains(&key));
        Fit {
            weight: self.weight(key),
            meaning: 0.0,
            is_owned: about.clone().any(|subject| subject.is_owner),
            about: about.map(|subject| subject.name.clone()).collect(),
            file: self.files.get(&key).copied().cloned(),
            period: self.catalog.entries.get(&key).map(|entry| entry.period.clone()).unwrap_or_default(),
        }
    }
}

/// Those that the question writes as names, and the documents' owners wherever it has them.
fn names<'a>(question: &Question, owners: impl Iterator<Item = &'a String>) -> Vec<Name> {
    let mut names = question.names.clone();
    let asked = format!(" {} ", plain_words(&format!("{} {}", question.core, question.asides)));
    for owner in owners.filter(|owner| asked.contains(*owner) && asked.contains(&format!(" {owner} "))) {
        if question.names.iter().flat_map(Name::spellings).all(|name| plain_words(name) != *owner) {
            names.push(Name { written: owner.clone(), ..Name::default() });
        }
    }
    names
}

/// In steps. The report on the last year that is asked about also gives the years before.
fn distance(asked: &Period, own: &Period) -> i32 {
    let years = match (asked.years.last(), own.years.is_empty()) {
        (None, _) => 0,
        (Some(_), true) => 1,
        (Some(last), false) if own.years.contains(last) => 0,
        (Some(last), false)
            if own.years.iter().any(|year| year.abs_diff(*last) == 1 || asked.years.contains(year)) =>
        {
            1
        }
        (Some(_), false) => 2,
    };
    // The last quarter's report covers the year too.
    let is_other_part = match asked.is_part {
        true => {
            !own.is_part
                || !asked.quarters.is_empty()
                    && !own.quarters.is_empty()
                    && asked.quarters.is_disjoint(&own.quarters)
        }
        false => !asked.years.is_empty() && own.is_part && !own.quarters.contains(&4),
    };
    years + i32::from(is_other_part)
}
