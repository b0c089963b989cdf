//! What form a person wants the report in, whether the request's `report` says so or only the question does.

use std::sync::LazyLock;

use inquiro_evidence::{Notice, require};
use inquiro_text::figures::first_value;
use inquiro_text::{capitalise, one_line, pattern, shorten};
use regex::Regex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const WORDS: std::ops::RangeInclusive<u32> = 20..=50_000;
const WORDS_PER_PAGE: f64 = 500.0;
const MAX_HEADINGS: usize = 30;

static LENGTH: LazyLock<Regex> = LazyLock::new(|| {
    let most =
        "at most|no more than|no longer than|not more than|under|below|within|up to|max(?:imum)?(?: of)?";
    let about = "about|around|roughly|approximately|some|at least";
    let lead = "keep it to|keep it|aim for|length:?|write|in|of|to";
    let number = r"[0-9][0-9,]*(?:\.[0-9]+)?k?|one|two|three|four|five|ten";
    pattern(&format!(
        r"(?i)(?<lead>(?:^|[,.;:(?] ?)|\b(?:{lead}) )?(?<hedge>(?<most>{most}) |(?:{about}) |~)?(?<low>{number})(?: ?(?:-|–|to) ?(?<high>{number}))?(?:(?<joined>-)(?<one>word|page)\b| (?<many>words|pages?)\b| ?(?<characters>字))"
    ))
});
static ASKS_A_FACT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(?:^|[.?!] )(?:who|what|which|when|where|how many|is|was|did|does)\b[^.?!,(]*$")
});
static TABLE: LazyLock<Regex> = LazyLock::new(|| {
    let kind = "comparison|summary|short|small|compact|simple|single|final|side-by-side";
    let lead = "with|include|including|add|as|in|into|plus|and|provide|give|give me|want|like|make";
    pattern(&format!(
        r"(?i),? ?\b(?:{lead}) (?:(?:a|one) (?:(?:{kind}) )*table|tabular form)\b|(?:, with|,? ?\b(?:include|including|add|provide)) tables\b|\btabulate\b|表格"
    ))
});
static OUTLINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i),? ?\b(?:with|include|use|into|have) (?:\w+ ){0,2}(?:sections|headings|chapters)(?::| on| for| about| called| titled| covering) (?<list>[^.?!\n]+)",
    )
});
static RECOMMENDATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:^|[.?!,;:] |\b(?:and|then|please) )(?:recommend|advise) |\b(?:(?:make|give|with|want) a|your) recommendation\b|\byou (?:recommend|advise)\b",
    )
});
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r"[,;] (?:and )?"));

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReportOptions {
    /// The length to aim for, without the source list. A report is never padded to reach it.
    #[schema(minimum = 20, maximum = 50000)]
    pub words: Option<u32>,
    /// The headings of its sections, in order.
    pub outline: Vec<String>,
    /// For the writer, such as "Include a table."
    pub instructions: Option<String>,
}

impl ReportOptions {
    pub fn validate(&self) -> Result<(), Notice> {
        require(self.words.is_none_or(|words| WORDS.contains(&words)), || {
            format!("`report.words` must be from {} to {}", WORDS.start(), WORDS.end())
        })?;
        require(self.outline.len() <= MAX_HEADINGS, || {
            format!("`report.outline` has more than the limit of {MAX_HEADINGS} headings")
        })?;
        require(self.outline.iter().all(|heading| !one_line(heading).is_empty()), || {
            "`report.outline` has an empty heading".into()
        })
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReportSpec {
    pub words: Option<usize>,
    /// The length is only a ceiling, so a shorter report needs no excuse.
    pub is_ceiling: bool,
    pub outline: Vec<String>,
    pub instructions: String,
    pub wants_table: bool,
    pub wants_recommendation: bool,
    /// The question without what it says about form.
    pub matter: String,
}

impl ReportSpec {
    pub fn new(query: &str, options: &ReportOptions) -> Self {
        let instructions = options.instructions.clone().unwrap_or_default();
        let (asked, told) = (Self::stated_in(query), Self::stated_in(&instructions));
        let length = [&told, &asked].into_iter().find(|stated| stated.words.is_some());
        let outline =
            [&options.outline, &told.outline, &asked.outline].into_iter().find(|list| !list.is_empty());
        Self {
            words: options.words.map(|words| words as usize).or(length.and_then(|stated| stated.words)),
            is_ceiling: options.words.is_none() && length.is_some_and(|stated| stated.is_ceiling),
            outline: outline.into_iter().flatten().map(|heading| shorten(heading, 200)).collect(),
            wants_table: asked.wants_table || told.wants_table,
            wants_recommendation: RECOMMENDATION.is_match(query) || RECOMMENDATION.is_match(&instructions),
            matter: asked.matter,
            instructions,
        }
    }

    /// Whether anything was said about the report's length or shape.
    pub fn has_form(&self) -> bool {
        self.words.is_some() || !self.outline.is_empty() || self.wants_table
    }

    fn stated_in(text: &str) -> Self {
        let mut stated = Self { matter: text.to_owned(), ..Self::default() };
        if let Some((words, found)) =
            LENGTH.captures_iter(text).find_map(|found| Some((words(text, &found)?, found)))
        {
            (stated.words, stated.is_ceiling) = (Some(words), found.name("most").is_some());
            stated.matter.replace_range(found.get_match().range(), " ");
        }
        stated.wants_table = TABLE.is_match(&stated.matter);
        stated.matter = TABLE.replace_all(&stated.matter, " ").into_owned();
        if let Some(found) = OUTLINE.captures(&stated.matter) {
            let mut headings: Vec<&str> = SEPARATOR.split(&found["list"]).collect();
            if let Some((first, last)) = headings
                .last()
                .and_then(|last| last.split_once(" and "))
                .filter(|_| !found["list"].contains(", and "))
            {
                headings.splice(headings.len() - 1.., [first, last]);
            }
            let headings = headings.into_iter().map(|heading| heading.trim_matches([' ', '"', '“', '”']));
            stated.outline =
                headings.filter(|heading| !heading.is_empty()).map(capitalise).take(MAX_HEADINGS).collect();
            stated.matter = OUTLINE.replace(&stated.matter, " ").into_owned();
        }
        if stated.matter != text {
            stated.matter = one_line(&stated.matter).replace(" .", ".").replace(" ?", "?").replace(" ,", ",");
        }
        stated
    }
}

/// None where the figure is the question's subject, as in "Which novel has 50,000 words?".
fn words(text: &str, found: &regex::Captures) -> Option<usize> {
    let is_marked = ["lead", "hedge", "joined", "characters"].iter().any(|mark| found.name(mark).is_some());
    let is_aside = found.name("lead").is_some_and(|lead| !lead.as_str().starts_with(['o', 't']));
    if !is_marked || !is_aside && ASKS_A_FACT.is_match(&text[..found.get_match().start()]) {
        return None;
    }
    let low = first_value(&found["low"])?;
    let high = found.name("high").and_then(|high| first_value(high.as_str())).unwrap_or(low);
    let is_pages =
        found.name("one").or(found.name("many")).is_some_and(|unit| unit.as_str().starts_with(['p', 'P']));
    let words = (low + high) / 2.0 * if is_pages { WORDS_PER_PAGE } else { 1.0 };
    WORDS.contains(&(words as u32)).then_some(words as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(query: &str) -> ReportSpec {
        ReportSpec::new(query, &ReportOptions::default())
    }

    #[test]
    fn tables_can_be_the_subject() {
        assert!(!of("What is the difference between views and tables?").wants_table);
        assert!(!of("How does Postgres store rows in tables?").wants_table);
        assert!(of("Compare the ferries, with tables.").wants_table);
    }

    #[test]
    fn a_recommendation_is_wanted_only_from_the_writer() {
        assert!(of("Compare the ferries and recommend one.").wants_recommendation);
        assert!(of("Which would you recommend?").wants_recommendation);
        assert!(!of("What does the survey recommend for the hull?").wants_recommendation);
    }

    #[test]
    fn a_length_is_read_from_the_question_unless_it_is_its_subject() {
        for (query, words) in [
            ("Compare the ferries. 2,000 words, with a table", Some(2000)),
            ("Write a 1500-word history of the tower.", Some(1500)),
            ("How did it evolve, in 800 to 1,200 words?", Some(1000)),
            ("Give me a two-page brief on tides", Some(1000)),
            ("写一份3000字的报告", Some(3000)),
            ("Which novel has 40,000 words?", None),
            ("Who wrote a 5,000-word essay on tides?", None),
            ("Which poem of about 300 words won?", None),
        ] {
            assert_eq!(of(query).words, words, "{query}");
        }
        assert!(of("Explain tides in under 300 words.").is_ceiling);
    }

    #[test]
    fn the_form_is_set_apart_from_the_matter() {
        let asked = of(
            "Compare Alder and Birch on price in 900 words, with a table, with sections on cost, range and risks.",
        );
        assert_eq!(asked.matter, "Compare Alder and Birch on price.");
        assert_eq!(
            (asked.outline, asked.wants_table),
            (["Cost", "Range", "Risks"].map(String::from).to_vec(), true)
        );
        assert!(!of("What is stored in a hash table?").has_form());
    }
}
