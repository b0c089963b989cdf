//! A capable model's writing: Markdown with citation marks, from the quotes themselves.

use inquiro_report::{Block, Demand, Draft, DraftClaim, Section, prose};
use inquiro_text::{count_words, estimate_tokens, fit_tokens, shorten};
use inquiro_workflow::budget::Role;
use inquiro_workflow::depth::Depth;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Writer;
use super::claims::short_answer;
use super::part::{Part, within};
use crate::model::ask::ReplySchema;

pub(super) const OUTPUT_TOKENS: u64 = 2000;
/// Less than a report is allowed, since its checks may yet change its length.
const LENGTH_TOLERANCE: f64 = 0.12;
const REVISE: &str = include_str!("../../../prompts/reviser.txt");
const MAX_OPEN_QUESTIONS: usize = 12;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct ProseReply {
    /// Nothing reads it, but a model that plans first keeps to its length.
    outline: String,
    body: String,
    summary: String,
    title: String,
    answer: String,
}

impl ReplySchema for ProseReply {
    const NAME: &'static str = "prose";
    const ROLE: Role = Role::Writer;
    const INSTRUCTIONS: &'static str = include_str!("../../../prompts/writer.txt");
    const OUTPUT_TOKENS: u64 = OUTPUT_TOKENS;
}

impl Writer<'_> {
    /// The whole report in one call. It is then read as its critic would, and written again.
    pub(super) async fn write_whole(&self) -> Draft {
        let whole = self.whole();
        let first = self.write(&whole, "").await;
        let faults = self.faults(&first);
        if faults.is_empty() && self.role.job.request.depth == Depth::Quick {
            return first;
        }
        let mut checked = first.clone();
        checked.all_sections_mut().flat_map(Section::claims_mut).for_each(|claim| self.check_by_code(claim));
        let section = |own: &Section| {
            let blocks = Vec::from_iter(own.blocks.iter().map(|block| self.with_faults(block)));
            format!(
                "## {}\n{}\n",
                if own.heading.is_empty() { "Summary" } else { &own.heading },
                blocks.join("\n")
            )
        };
        let text: String = checked.all_sections().map(section).collect();
        let again = format!("{REVISE}It has {} words. {}\n{text}", first.words(), faults.join(" "));
        match self.prose(&whole, "", &again).await {
            Some(second) if !second.is_empty() && self.faults(&second).len() <= faults.len() => second,
            _ => first,
        }
    }

    /// What a second draft could mend.
    fn faults(&self, draft: &Draft) -> Vec<String> {
        let (spec, words) = (&self.role.job.report_spec, draft.words());
        let wanted = spec.words.unwrap_or(0);
        let has_more_to_say =
            || self.quotes.all().map(|span| count_words(&span.quote)).sum::<usize>() >= wanted;
        let fault = |(demand, is_met)| match demand {
            _ if is_met => None,
            Demand::Recommendation => Some("It makes no recommendation.".to_owned()),
            Demand::Table => Some("It has no table.".to_owned()),
            Demand::EnoughWords if !has_more_to_say() => None,
            Demand::EnoughWords | Demand::FewEnoughWords => Some(format!("It should have {wanted}.")),
        };
        spec.demands(draft, words, draft.blocks().any(Block::is_table), LENGTH_TOLERANCE)
            .into_iter()
            .filter_map(fault)
            .collect()
    }

    /// `outline` is that of the report which `part` is a section of.
    pub(super) async fn prose(&self, part: &Part, outline: &str, advice: &str) -> Option<Draft> {
        let task = match &part.heading {
            Some(heading) => format!(
                "The report's sections are: {outline}\nWrite only \"body\", with no heading, as text for this one: {heading}\n"
            ),
            None if self.role.job.report_spec.outline.is_empty() => String::new(),
            None => format!("Use exactly these headings: {}\n", self.role.job.report_spec.outline.join("; ")),
        };
        let mut draft = self
            .ask_for_prose(part, |room| {
                format!("{}{}", fit_tokens(&task, room / 3), fit_tokens(advice, room * 2 / 3))
            })
            .await?;
        // A model that gives a summary too only says the same again.
        if part.heading.is_some() && !draft.sections.is_empty() {
            draft.opening = Section::default();
        }
        Some(draft)
    }

    /// The title, answer and summary of a report whose `body` is written, or is yet to be.
    pub(super) async fn summary(&self, body: &str, words: Option<usize>) -> Draft {
        let task = |room: u64| {
            let body = if body.is_empty() {
                String::new()
            } else {
                format!("The body is written:\n{}\n", fit_tokens(body, room * 3 / 4))
            };
            format!("{body}Write only \"summary\", \"title\" and \"answer\".\n")
        };
        let written = self.ask_for_prose(&Part { words, ..self.whole() }, task).await;
        Draft { sections: vec![], ..written.unwrap_or_default() }
    }

    async fn ask_for_prose(&self, part: &Part, task: impl Fn(u64) -> String + Sync) -> Option<Draft> {
        let role = self.role;
        let open = self.open_questions.iter().take(MAX_OPEN_QUESTIONS);
        let open: String =
            open.map(|question| format!("The research left open: {}\n", shorten(question, 300))).collect();
        // Models fall short of a length more often than they pass it.
        let bounds = |words: usize| match role.job.report_spec.is_ceiling {
            true => format!("at most {words}"),
            false => format!("{words} to {}", words + words / 10),
        };
        let length = part.words.map(|words| {
            format!(
                "Length of summary and body together, with tables and without marks: {} words\n",
                bounds(words)
            )
        });
        let prompt = |room: u64| {
            let topics = within(&part.topics, room * 2 / 3, |topic, own| self.tokens_of(topic, own));
            let wide = Some(self.quotes.evidence(&topics, self.context))
                .filter(|own| estimate_tokens(own) <= room * 2 / 3);
            let evidence = wide.unwrap_or_else(|| self.quotes.evidence(&topics, &[]));
            let (open, length) = (fit_tokens(&open, room / 30), length.as_deref().unwrap_or_default());
            format!(
                "{evidence}{open}\n{}\nToday is {}.\n{length}{}",
                task(room / 6),
                role.job.today,
                role.report_spec(room / 8)
            )
        };
        let reply: ProseReply = role.or_warn(role.ask(prompt).await)?;
        let opening =
            Section { heading: String::new(), blocks: prose::read_blocks(&reply.summary, &self.quotes) };
        let mut draft =
            Draft { opening, sections: prose::read(&reply.body, &self.quotes), ..Draft::default() };
        let is_short = part.heading.is_none() && part.words.is_none() && draft.claims().count() <= 2;
        if !is_short {
            draft.title = shorten(reply.title.trim_start_matches(['#', ' ']), 200);
        }
        let premises: Vec<&DraftClaim> = match draft.opening.claims().any(|claim| !claim.spans.is_empty()) {
            true => draft.opening.claims().collect(),
            false => draft.claims().collect(),
        };
        draft.answer = short_answer(&reply.answer, 40).map(|text| DraftClaim::concluding(text, &premises));
        Some(draft)
    }
}
