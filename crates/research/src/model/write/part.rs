//! How much one call writes.

use inquiro_evidence::Finding;
use inquiro_report::Topic;
use inquiro_text::{estimate_tokens, shorten};
use inquiro_workflow::budget::Role;
use inquiro_workflow::depth::Depth;

use super::Writer;
use super::sentences::SentencesReply;

/// More than this would not fit in a small model's reply, however large its window.
const MAX_FINDINGS_PER_CALL: usize = 20;
const MAX_WORDS_PER_CALL: usize = 600;
/// Of a reply in prose, with its marks.
const TOKENS_PER_WORD: u64 = 3;
const TOKENS_PER_FINDING: u64 = 50;
const MAX_CONTEXT_TOKENS: u64 = 35_000;
/// Three drafts, and about as much as one more to check and mend.
const PROMPTS_PER_REPORT: u64 = 4;

/// A whole report, or a section of a long one or a part of that.
#[derive(Clone, Default)]
pub(super) struct Part {
    pub topics: Vec<Topic>,
    /// None where the writer chooses its own headings.
    pub heading: Option<String>,
    pub words: Option<usize>,
}

impl Part {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.topics.iter().flat_map(|topic| &topic.findings)
    }
}

impl Writer<'_> {
    /// The tokens of evidence that one prompt takes, and the findings and words that one reply does.
    fn limits(&self, part: &Part) -> (u64, usize, usize) {
        if self.is_guided {
            return (self.role.room::<SentencesReply>() / 2, MAX_FINDINGS_PER_CALL, MAX_WORDS_PER_CALL);
        }
        let reply = self.role.profile(Role::Writer).reply_tokens(super::prose::OUTPUT_TOKENS);
        let findings = if part.words.is_some() { usize::MAX } else { (reply / TOKENS_PER_FINDING) as usize };
        (self.prose_room() * 2 / 3, findings.max(1), (reply / TOKENS_PER_WORD).max(1) as usize)
    }

    /// What a finding takes of the prompt.
    pub(super) fn tokens_of(&self, topic: &Topic, finding: &Finding) -> u64 {
        let of_span = |span: &inquiro_evidence::Span| {
            estimate_tokens(&span.as_read()) + estimate_tokens(&span.context()) + 8
        };
        let quotes = if self.is_guided { 0 } else { finding.spans.iter().map(of_span).sum() };
        estimate_tokens(&finding.claim) + estimate_tokens(&shorten(&topic.question, 200)) + quotes
    }

    /// The tokens that the findings take of a prompt for the whole report.
    fn evidence_tokens(&self) -> u64 {
        self.topics.iter().flat_map(|topic| topic.findings.iter().map(|own| self.tokens_of(topic, own))).sum()
    }

    /// What the findings leave of a prompt, where the window and the budget allow several drafts.
    pub(super) fn room_for_drafts(&self) -> Option<u64> {
        let (request, words) = (&self.role.job.request, self.whole().words.unwrap_or(0) as u64);
        let room = (self.prose_room() * 3 / 5).min(request.budget.writing_tokens() / PROMPTS_PER_REPORT);
        let holds_a_draft = words * TOKENS_PER_WORD <= self.prose_room() / 8;
        room.checked_sub(self.evidence_tokens()).filter(|_| holds_a_draft && request.depth != Depth::Quick)
    }

    pub(super) fn room_for_context(&self) -> u64 {
        // The boundaries of a person's own plan hold for findings, and would not for the text around them.
        self.room_for_drafts()
            .filter(|_| self.role.job.request.plan.is_none())
            .unwrap_or(0)
            .min(MAX_CONTEXT_TOKENS)
    }

    /// Parts that each fit in one call, prompt and reply.
    pub(super) fn split(&self, whole: Part) -> Vec<Part> {
        let ((room, max_findings, max_words), total) = (self.limits(&whole), whole.findings().count().max(1));
        let calls = whole.words.unwrap_or(0).div_ceil(max_words).max(total.div_ceil(max_findings));
        let (mut parts, mut tokens, mut count) = (vec![Vec::<Topic>::new()], 0, 0);
        for (topic, finding) in
            whole.topics.iter().flat_map(|topic| topic.findings.iter().map(move |own| (topic, own)))
        {
            let size = self.tokens_of(topic, finding);
            if count > 0 && (count == total.div_ceil(calls) || tokens + size > room) {
                parts.push(vec![]);
                (tokens, count) = (0, 0);
            }
            (tokens, count) = (tokens + size, count + 1);
            let at = parts.len() - 1;
            topic.add_to(&mut parts[at], finding);
        }
        let part = |topics: Vec<Topic>| {
            let part = Part { topics, heading: whole.heading.clone(), words: None };
            Part {
                words: whole.words.map(|words| (words * part.findings().count() / total).min(max_words)),
                ..part
            }
        };
        parts.into_iter().map(part).collect()
    }
}

/// Every topic's first finding, then every topic's second, for as long as they fit. They keep their order.
pub(super) fn within(topics: &[Topic], room: u64, tokens: impl Fn(&Topic, &Finding) -> u64) -> Vec<Topic> {
    let mut places = Vec::from_iter(
        (0..topics.len()).flat_map(|at| (0..topics[at].findings.len()).map(move |rank| (rank, at))),
    );
    places.sort_unstable();
    let (mut kept, mut used) = (Vec::from_iter(topics.iter().map(Topic::clone_empty)), 0);
    for (rank, at) in places {
        used += tokens(&topics[at], &topics[at].findings[rank]);
        kept[at].findings.extend((used <= room).then(|| topics[at].findings[rank].clone()));
    }
    kept.retain(|topic| !topic.findings.is_empty());
    kept
}
