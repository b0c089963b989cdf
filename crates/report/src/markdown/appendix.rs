//! What code says after the body: conflicts, gaps, searches, arithmetic, and how sure the report is.

use inquiro_evidence::{Notice, Source, Span};
use inquiro_text::{addresses, shorten};

use super::sources::imprint;
use super::{INFERRED, JUDGED, MAX_HEADING_CHARS, Page, bullets, marks};
use crate::escape::escape;
use crate::{ClaimKind, Confidence, Gap, JobSummary};

const MAX_MISSES_SHOWN: usize = 10;
const MAX_NEAREST_CHARS: usize = 300;

/// A model may have worded it.
fn without_foreign_addresses(text: &str, job: &JobSummary) -> String {
    let read: String =
        job.read.iter().filter_map(|source| Some(format!(" {}", source.url.as_ref()?))).collect();
    escape(&addresses::only_known(text, &format!("{}{read}", job.query)))
}

fn quoted(text: &str, job: &JobSummary) -> String {
    format!("“{}”", without_foreign_addresses(&shorten(text, MAX_HEADING_CHARS), job))
}

impl Page<'_> {
    pub(super) fn add_conflicts(&mut self, job: &JobSummary) {
        if !job.disagreements.is_empty() {
            self.add_heading("conflicts_heading");
        }
        for disagreement in &job.disagreements {
            self.blocks.push(self.phrases.fill("sources_disagree", &[&quoted(&disagreement.question, job)]));
            for finding in &disagreement.findings {
                let quote = |span: &Span| {
                    let status = imprint(&Source { status: span.source.status.clone(), ..Source::default() });
                    format!("“{}” ({}{status})", escape(&span.as_read()), escape(&span.source.title))
                };
                let quotes = Vec::from_iter(finding.spans.iter().map(quote)).join(" ");
                self.blocks.push(format!("> {quotes}{}", marks(&self.numbering.cite_all(&[finding]))));
            }
        }
    }

    pub(super) fn add_gaps(&mut self, job: &JobSummary) {
        let line = |(gap, question): &(Gap, String)| match self.phrases.gap(&gap.code) {
            Some(why) if question.is_empty() => why.to_owned(),
            Some(why) => format!("{}: {why}", quoted(question, job)),
            None => without_foreign_addresses(&gap.message, job),
        };
        self.add_list("gaps", job.gaps.iter().map(line).collect());
    }

    pub(super) fn add_misses(&mut self, job: &JobSummary) {
        if !job.misses.is_empty() {
            self.add_heading("searches");
        }
        for miss in job.misses.iter().take(MAX_MISSES_SHOWN) {
            let queries = Vec::from_iter(miss.searched.iter().map(|query| quoted(query, job))).join(", ");
            let searched = match miss.question == job.query {
                true => self.phrases.fill("searched", &[&queries]),
                false => self.phrases.fill("searched_for_part", &[&quoted(&miss.question, job), &queries]),
            };
            if miss.nearest.is_empty() {
                self.blocks.push(searched);
                continue;
            }
            let item = |span: &Span| {
                let page = span.page.map(|page| format!(", {}", self.phrases.page(page))).unwrap_or_default();
                let (place, words) =
                    (escape(&span.context()), escape(&shorten(&span.as_read(), MAX_NEAREST_CHARS)));
                format!("{place}{page}: “{words}”{}", marks(&self.numbering.cite_spans([span])))
            };
            let nearest = bullets(miss.nearest.iter().map(item));
            self.blocks.extend([format!("{searched} {}", self.phrases.get("nearest")), nearest]);
        }
    }

    /// Each with all the passages of the claim that first gives its result.
    pub(super) fn add_calculations(&mut self) {
        let (mut lines, mut listed) = (Vec::new(), Vec::new());
        for claim in self.draft.claims().filter(|own| !self.draft.is_quotations && !own.is_code) {
            let mut sums = claim.all_calculations();
            sums.retain(|sum| !listed.contains(sum));
            let written = sums
                .iter()
                .map(|sum| format!("`{}` = {}", inquiro_text::one_line(&sum.expression), sum.rounded(5)));
            let mut line = Vec::from_iter(written).join("; ");
            if !claim.assumptions.is_empty() {
                let what = if line.is_empty() { format!("“{}”", escape(&claim.text)) } else { line };
                line = self.phrases.fill("assuming", &[&what, &escape(&claim.assumptions)]);
            }
            lines.extend((!line.is_empty()).then(|| line + &marks(&self.numbering.cite_spans(&claim.spans))));
            listed.extend(sums);
        }
        self.add_list("calculations", lines);
    }

    pub(super) fn footer(&self, job: &JobSummary, confidence: Confidence, reason: &Notice) -> String {
        let (phrases, draft) = (self.phrases, self.draft);
        let has =
            |kinds: &[ClaimKind]| draft.claims().any(|claim| kinds.contains(&claim.kind) && !claim.is_code);
        let (coverage, level) =
            (format!("{:.0}", job.coverage * 100.0), phrases.get(&confidence.to_string()));
        let stopped = format!("Research stopped because {}.", job.stop_reason.in_words());
        let sentences = [
            has(&[ClaimKind::Inference, ClaimKind::Estimate]).then(|| phrases.fill("inferred", &[&INFERRED])),
            has(&[ClaimKind::Judgement]).then(|| phrases.fill("judged", &[&JUDGED])),
            Some(phrases.fill(if draft.is_quotations { "quoted_by" } else { "written_by" }, &[&job.analyst])),
            Some(phrases.fill("verdict", &[&coverage, &level, reason])),
            Some(phrases.notice(&job.stop_reason.to_string(), &stopped).to_owned()),
            (!draft.removed.is_empty()).then(|| phrases.fill("removed", &[&draft.removed.len()])),
        ];
        Vec::from_iter(sentences.into_iter().flatten()).join(" ")
    }
}
