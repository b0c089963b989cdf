//! A capable model's writing: Markdown with citation marks, from the quotes themselves.

use inquiro_report::{Block, Demand, Draft, DraftClaim, Section, prose};
use inquiro_text::{count_words, estimate_tokens, fit_tokens, shorten};
use inquiro_workflow::budget::Role;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Writer;
use super::claims::short_answer;
use super::part::{Part, within};
use crate::model::ask::ReplySchema;

pub(super) const OUTPUT_TOKENS: u64 = 2000;
/// Less than a report is allowed, since its checks may yet change its length.
const LENGTH_TOLERANCE: f64 = 0.08;
const UNMARKED: &str = "Write it with no citation marks: you will add those later.\n";
const NEW_VERSION: &str = "The person has read the report below, and wants it as their instructions say. Write that version. \
    Keep its answer, and change no more than they ask for. A table takes the place of the prose that it holds. \
    Give it a title, in its own language.\n";
const CITING: &str = include_str!("../../../prompts/citing.txt");
const MARK: &str = include_str!("../../../prompts/marker.txt");
const REVISE: &str = include_str!("../../../prompts/reviser.txt");
const MAX_OPEN_QUESTIONS: usize = 12;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ProseReply {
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

fn title_of(reply: &ProseReply) -> String {
    shorten(reply.title.trim_start_matches(['#', ' ']), 200)
}

impl Writer<'_> {
    /// The whole report, if there is room to write it three times. A model that cites as it goes writes a string of
    /// facts, so it first drafts and revises with no marks.
    pub(super) async fn draft_revise_and_cite(&self) -> Option<Draft> {
        let (whole, headings) = (&self.room_for_drafts().map(|_| self.whole())?, self.headings());
        let first = self.ask_for_prose(whole, "", |_| format!("{headings}{UNMARKED}")).await?;
        let task = format!("{headings}{REVISE}{}", self.with_length(&first, whole));
        let revised = self.ask_for_prose(whole, "", |_| task.clone()).await.unwrap_or(first);
        let task = format!("{MARK}{}", self.with_length(&revised, whole));
        let cited = self.read(&self.ask_for_prose(whole, CITING, |_| task.clone()).await?, whole);
        Some(cited).filter(Draft::cites_anything)
    }

    /// `earlier` as the person's instructions now want it.
    pub(super) async fn new_version(&self, earlier: &Draft) -> Option<Draft> {
        let section = |own: &Section| {
            let blocks = own.blocks.iter().map(|block| prose::write(block, &self.quotes) + "\n\n");
            let heading =
                if own.heading.is_empty() { String::new() } else { format!("## {}\n\n", own.heading) };
            heading + &blocks.collect::<String>()
        };
        let text: String = earlier.all_sections().map(section).collect();
        let title = if earlier.title.is_empty() { &self.role.job.request.query } else { &earlier.title };
        let answer =
            earlier.answer.as_ref().map(|answer| format!("Answer: {}\n\n", answer.text)).unwrap_or_default();
        let task = |room| {
            format!("{}{NEW_VERSION}\n# {title}\n\n{answer}{}", self.headings(), fit_tokens(&text, room))
        };
        let whole = self.whole();
        let reply = self.ask_for_prose(&whole, CITING, task).await?;
        Some(Draft { title: title_of(&reply), ..self.read(&reply, &whole) }).filter(Draft::cites_anything)
    }

    /// The text of a reply, after what code has found wrong with its form.
    fn with_length(&self, reply: &ProseReply, part: &Part) -> String {
        let (draft, ProseReply { title, summary, body, .. }) = (self.read(reply, part), reply);
        format!(
            "It has {} words. {}\n\n# {title}\n\n{summary}\n\n{body}\n",
            draft.words(),
            self.faults(&draft).join(" ")
        )
    }

    fn headings(&self) -> String {
        let given = &self.role.job.report_spec.outline;
        if given.is_empty() {
            String::new()
        } else {
            format!("Use exactly these headings: {}\n", given.join("; "))
        }
    }

    /// The tokens of a prompt that are left beside its instructions.
    pub(super) fn prose_room(&self) -> u64 {
        self.role.room::<ProseReply>().saturating_sub(estimate_tokens(CITING))
    }

    /// What the next draft could mend.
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
    pub(super) async fn prose(&self, part: &Part, outline: &str) -> Option<Draft> {
        let task = match &part.heading {
            Some(heading) => format!(
                "The report's sections are: {outline}\nWrite only \"body\", with no heading, as text for this one: {heading}\n"
            ),
            None => self.headings(),
        };
        let mut draft =
            self.read(&self.ask_for_prose(part, CITING, |room| fit_tokens(&task, room).into()).await?, part);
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
        let part = Part { words, ..self.whole() };
        let written = self.ask_for_prose(&part, CITING, task).await.map(|reply| self.read(&reply, &part));
        Draft { sections: vec![], ..written.unwrap_or_default() }
    }

    /// What differs from call to call comes after the evidence, which a cache then holds.
    async fn ask_for_prose(
        &self,
        part: &Part,
        citing: &str,
        task: impl Fn(u64) -> String + Sync,
    ) -> Option<ProseReply> {
        let role = self.role;
        let open = self.open_questions.iter().take(MAX_OPEN_QUESTIONS);
        let open: String =
            open.map(|question| format!("The research left open: {}\n", shorten(question, 300))).collect();
        // No source states the date, so a sentence that gave it would fail its check.
        let today =
            format!("Today is {}. Choose tenses by that date, but do not write it.\n", role.job.today);
        let bound = if role.job.report_spec.is_ceiling { "at most" } else { "about" };
        let length = part.words.map(|words| {
            format!("Length of summary and body together, with tables: {bound} {words} words\n")
        });
        let prompt = |room: u64| {
            let room = room.saturating_sub(estimate_tokens(CITING));
            let topics = within(&part.topics, room * 2 / 3, |topic, own| self.tokens_of(topic, own));
            let wide = Some(self.quotes.evidence(&topics, self.context))
                .filter(|own| estimate_tokens(own) <= room * 2 / 3);
            let evidence = wide.unwrap_or_else(|| self.quotes.evidence(&topics, &[]));
            let (open, length) = (fit_tokens(&open, room / 30), length.as_deref().unwrap_or_default());
            let (task, asked) = (task(room / 6), role.report_spec(room / 8));
            format!("{evidence}{open}\n{today}{task}\n{citing}{length}{asked}")
        };
        role.or_warn(role.ask(prompt).await)
    }

    fn read(&self, reply: &ProseReply, part: &Part) -> Draft {
        let opening =
            Section { heading: String::new(), blocks: prose::read_blocks(&reply.summary, &self.quotes) };
        let mut draft =
            Draft { opening, sections: prose::read(&reply.body, &self.quotes), ..Draft::default() };
        let is_short = part.heading.is_none() && part.words.is_none() && draft.claims().count() <= 2;
        if !is_short {
            draft.title = title_of(reply);
        }
        // A long report's is a verdict on all of it, and cites nothing unless it has a figure.
        let has_figure = reply.answer.contains(char::is_numeric);
        let has_opening = draft.opening.claims().any(|claim| !claim.spans.is_empty());
        let premises = match () {
            () if !draft.title.is_empty() && !has_figure => vec![],
            () if has_opening => draft.opening.claims().collect(),
            () => draft.claims().collect(),
        };
        draft.answer = short_answer(&reply.answer, 40).map(|text| DraftClaim::concluding(text, &premises));
        draft
    }
}
