//! A subtask's bounded loop over `search`, `read` and `calc`. Code makes the first search.

use futures::future::join_all;
use inquiro_evidence::calc::{Calculation, calculate};
use inquiro_evidence::{Finding, Source, Span, grounded_calculations, independent_sources};
use inquiro_sources::passage::Passage;
use inquiro_sources::query::Query;
use inquiro_sources::rank::Ranked;
use inquiro_text::{estimate_tokens, fit_tokens, one_line, shorten, term_set};
use inquiro_workflow::budget::Role;
use inquiro_workflow::plan::Tool;
use inquiro_workflow::step::{Assignment, Research};
use schemars::JsonSchema;
use serde::Deserialize;

use super::ask::{ReplySchema, RoleContext};
use super::findings::{self, FindingReply};
use super::reading::Reading;
use super::verifier;
use crate::derivation::derive;
use crate::retrieve::{rerank, retrieve};
use crate::{Call, CallError, Inquiry, Target, note_source, part};

const MAX_TURNS: usize = 6;
const MAX_FINDINGS_PER_TURN: usize = 6;
const MAX_ITEMS_PER_TURN: usize = 30;
const MAX_SENTENCES_PER_FINDING: usize = 4;
const MAX_SCOPES_SHOWN: usize = 4;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct TurnReply {
    findings: Vec<FindingReply>,
    action: Action,
    argument: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    #[default]
    Finish,
    Search,
    Read,
    Calc,
    Replan,
}

impl ReplySchema for TurnReply {
    const NAME: &'static str = "research";
    const ROLE: Role = Role::Researcher;
    const INSTRUCTIONS: &'static str = include_str!("../../prompts/researcher.txt");
    const OUTPUT_TOKENS: u64 = 700;
}

pub(super) async fn research(role: &RoleContext<'_>, assignment: &Assignment) -> Research {
    let mut research = Research::default();
    for inquiry in Inquiry::all(assignment) {
        let mut researcher = Researcher {
            role,
            inquiry: &inquiry,
            research: &mut research,
            passages: vec![],
            unseen: Ranked::default(),
            seen: vec![],
            calculations: vec![],
            notes: vec![],
            failure: None,
        };
        let result = researcher.run().await;
        let (failure, seen) = (result.err().or(researcher.failure), researcher.seen);
        let found: Vec<Finding> = verified(&research, &inquiry).cloned().collect();
        if let Some(first) = found.iter().find(|finding| finding.answer.is_some()).or(found.first()) {
            research
                .outputs
                .push((inquiry.product.into(), first.answer.clone().unwrap_or(first.claim.clone())));
        }
        let cited = found.iter().flat_map(|finding| &finding.spans).map(|span| &span.source);
        cited
            .chain(seen.iter().map(|passage| &passage.source))
            .for_each(|source| note_source(&mut research, source));
        if let Some(failure) = failure {
            research.cut_short = Some(failure.cut_short());
            role.or_warn::<()>(Err(failure));
        }
    }
    research
}

fn verified<'a>(research: &'a Research, inquiry: &'a Inquiry) -> impl Iterator<Item = &'a Finding> {
    research.findings.iter().filter(|finding| finding.is_verified() && finding.requirement == inquiry.product)
}

struct Researcher<'a> {
    role: &'a RoleContext<'a>,
    inquiry: &'a Inquiry<'a>,
    research: &'a mut Research,
    /// What the next turn shows.
    passages: Vec<Passage>,
    seen: Vec<Passage>,
    /// The rest of the last search.
    unseen: Ranked,
    calculations: Vec<Calculation>,
    /// What has happened so far, in a line each. Earlier passages are not shown again.
    notes: Vec<String>,
    /// A failure that did not stop the loop, but may be why it found nothing.
    failure: Option<CallError>,
}

impl Researcher<'_> {
    async fn run(&mut self) -> Result<(), CallError> {
        let spec = &self.inquiry.assignment.spec;
        if let Some(passages) = part::read(self.inquiry, self.role.job, self.role.port).await? {
            return self.read_through(&passages).await;
        }
        if spec.may_use(Tool::Search) || spec.may_use(Tool::Read) {
            self.search(self.inquiry.first_query()).await?;
        }
        let earlier: Vec<String> =
            self.found().map(|known| format!("Already found: {}", known.claim)).collect();
        self.notes.extend(earlier);
        let mut may_try_again = true;
        for _ in 0..MAX_TURNS {
            let passages = self.passages.clone();
            let assignment = self.inquiry.assignment;
            let findings = match () {
                () if assignment.is_list => MAX_ITEMS_PER_TURN,
                () if assignment.is_cell => MAX_FINDINGS_PER_TURN,
                () => assignment.quota.findings + 1,
            };
            let (turn, reading) = self.turn(&passages, findings).await?;
            let before = self.found().count();
            let had_rejections = self.record(turn.findings, &reading).await?;
            let quota = self.inquiry.assignment.quota;
            let is_met =
                self.found().count() >= quota.findings && independent_sources(self.found()) >= quota.sources;
            let may_use = |tool| self.inquiry.assignment.spec.may_use(tool);
            let has_news = match turn.action {
                Action::Calc if may_use(Tool::Calc) => self.calc(&turn.argument),
                Action::Replan if !turn.argument.trim().is_empty() => {
                    self.research.obstacle = Some(turn.argument);
                    break;
                }
                Action::Finish if is_met => break,
                _ if is_met && !assignment.is_list => break,
                Action::Search if may_use(Tool::Search) => self.search(&turn.argument).await?,
                Action::Read if may_use(Tool::Read) => self.read(reading.source(&turn.argument)).await?,
                // Models stop at their first finding. While passages yield any, code shows the next ones.
                _ if self.found().count() > before => {
                    let rest = std::mem::take(&mut self.unseen);
                    self.show(rest).await
                }
                _ => false,
            };
            // With nothing new to look at, one more turn is worth it only to mend a rejected finding.
            if !(has_news || had_rejections && std::mem::take(&mut may_try_again)) {
                break;
            }
        }
        Ok(())
    }

    /// Shows as many of the passages as fit, and asks for at most so many findings.
    async fn turn<'p>(
        &self,
        passages: &'p [Passage],
        findings: usize,
    ) -> Result<(TurnReply, Reading<'p>), CallError> {
        let mut reading = Reading::default();
        let prompt = |room: u64| {
            let (head, tail) = self.framing(room / 2);
            reading =
                Reading::of(passages, room.saturating_sub(estimate_tokens(&head) + estimate_tokens(&tail)));
            head + if reading.text.is_empty() { "The search found nothing.\n" } else { &reading.text } + &tail
        };
        let max_items = [("findings", findings), ("sentences", MAX_SENTENCES_PER_FINDING)];
        let turn = self.role.ask_for_at_most(&max_items, prompt).await?;
        Ok((turn, reading))
    }

    /// For a summary: every passage is shown once, in order, with no search.
    async fn read_through(&mut self, mut passages: &[Passage]) -> Result<(), CallError> {
        self.research.queries.push(self.inquiry.question.clone());
        while !passages.is_empty() {
            self.notes = vec!["These sentences are the next part of the text. Give its main points.".into()];
            let (turn, reading) = self.turn(passages, MAX_FINDINGS_PER_TURN).await?;
            self.record(turn.findings, &reading).await?;
            self.seen.push(passages[0].clone());
            passages = &passages[reading.whole_passages.max(1)..];
        }
        Ok(())
    }

    fn found(&self) -> impl Iterator<Item = &Finding> {
        let assignment = self.inquiry.assignment;
        let earlier = assignment.known.iter().filter(|known| known.requirement == self.inquiry.product);
        earlier.chain(verified(self.research, self.inquiry))
    }

    /// The prompt before and after the passages. The question comes last, where small models heed it.
    fn framing(&self, room: u64) -> (String, String) {
        let assignment = self.inquiry.assignment;
        let spec = &assignment.spec;
        let mut lines: Vec<String> =
            spec.persona.iter().map(|persona| format!("Your role: {persona}")).collect();
        if assignment.checklist.lines().filter(|line| line.starts_with('[')).count() > 1 {
            lines.push(assignment.checklist.clone());
        }
        lines.extend(assignment.inputs.iter().map(|input| match input.findings.as_slice() {
            [only] if !input.value.is_array() => format!("Known ({}): {}", input.name, only.claim),
            _ => format!("Known ({}): {}", input.name, input.text),
        }));
        if assignment.is_list {
            lines.push(
                "The answer is a list. Give one finding for each item, with that item alone as its answer."
                    .into(),
            );
        } else if assignment.quota.findings > 1 {
            lines.push(format!(
                "Give {} findings if the sentences allow, each a different point.",
                assignment.quota.findings
            ));
        }
        let tools: Vec<String> = spec.suggested_tools.iter().map(ToString::to_string).collect();
        let lists = [
            ("Not found by earlier steps", &assignment.missing_inputs),
            ("In scope", &spec.boundaries.in_scope),
            ("Out of scope", &spec.boundaries.out_of_scope),
            ("The only actions besides finish", &tools),
        ];
        for (label, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
            lines.push(format!("{label}: {}", items[..items.len().min(MAX_SCOPES_SHOWN)].join("; ")));
        }
        let head = format!("{}\n\n", fit_tokens(&lines.join("\n"), room / 3));
        let notes = self.notes.join("\n");
        let question = fit_tokens(&self.inquiry.question, room / 3);
        (
            head,
            format!(
                "\n{}\n{}Question: {question}",
                fit_tokens(&notes, room / 4),
                self.role.guidance(room / 12)
            ),
        )
    }

    /// Checks each proposed finding, by code and then by the verifier. True if any was rejected.
    async fn record(
        &mut self,
        proposed: Vec<FindingReply>,
        reading: &Reading<'_>,
    ) -> Result<bool, CallError> {
        let mut findings: Vec<Finding> = Vec::new();
        let derived = self.derivation(!proposed.is_empty()).await?;
        let most = if self.inquiry.assignment.is_list { usize::MAX } else { MAX_FINDINGS_PER_TURN };
        for form in proposed.into_iter().filter(|form| !form.claim.trim().is_empty()).take(most) {
            let finding = findings::check(&form, self.inquiry, reading, &self.calculations, derived.as_ref());
            let quoted = findings::in_its_sources_words(&finding, self.inquiry);
            for finding in [finding].into_iter().chain(quoted) {
                let is_same = |known: &Finding| {
                    (&known.claim, &known.spans, &known.requirement)
                        == (&finding.claim, &finding.spans, &finding.requirement)
                };
                let earlier = self.research.findings.iter().chain(&self.inquiry.assignment.known);
                if !earlier.chain(&findings).any(is_same) {
                    findings.push(finding);
                }
            }
        }
        // A model tends to pick one of two sources that disagree, so code puts the other forward.
        let rivals: Vec<Finding> = findings
            .iter()
            .filter(|finding| finding.is_verified() && !self.inquiry.assignment.is_list)
            .flat_map(|finding| findings::rivals(finding, &self.inquiry.question, reading))
            .collect();
        for rival in rivals {
            let is_cited = self
                .research
                .findings
                .iter()
                .chain(&findings)
                .any(|known| known.spans.contains(&rival.spans[0]));
            findings.extend((!is_cited).then_some(rival));
        }
        let verify = async |finding: &Finding| match &finding.rejection {
            Some(rejection) => Ok(Err(rejection.clone())),
            None => verifier::verify_finding(self.role, &self.inquiry.question, finding).await,
        };
        let verdicts = join_all(findings.iter().map(verify)).await;
        let (mut had_rejections, mut failure) = (false, None);
        for (mut finding, verdict) in findings.into_iter().zip(verdicts) {
            finding.rejection = verdict.unwrap_or_else(|error| Err(failure.insert(error).notice())).err();
            had_rejections |= !finding.is_verified();
            self.notes.push(match &finding.rejection {
                Some(why) => format!("Rejected, because {}: {}", why.message, finding.claim),
                None => format!("Already found: {}", finding.claim),
            });
            self.research.findings.push(finding);
        }
        failure.map_or(Ok(had_rejections), Err)
    }

    /// The record of the calculations that use only the figures of the question and of earlier steps.
    async fn derivation(&self, is_needed: bool) -> Result<Option<Span>, CallError> {
        let Inquiry { assignment, question, .. } = self.inquiry;
        let earlier: Vec<Span> = assignment
            .inputs
            .iter()
            .flat_map(|input| &input.findings)
            .flat_map(|found| found.spans.clone())
            .collect();
        let grounded = grounded_calculations(&self.calculations, &earlier, question);
        let sums: Vec<String> =
            grounded.iter().map(|sum| format!("{} = {}", sum.expression, sum.value)).collect();
        if sums.is_empty() || !is_needed {
            return Ok(None);
        }
        let result = format!("{} {}", shorten(question, 500), sums.join("; "));
        derive(&assignment.spec.id, "Calculated by code from the figures given.", &result, self.role.port)
            .await
            .map(Some)
    }

    fn query(&self, text: &str, per_source: usize) -> Query {
        let hints = self.inquiry.assignment.spec.boundaries.in_scope.join("; ");
        Query { hints, ..Query::of_question(&one_line(text), 24, per_source) }
    }

    /// False if the search is no new one, or finds nothing that has not been seen.
    async fn search(&mut self, text: &str) -> Result<bool, CallError> {
        let words = term_set(text);
        let is_repeat =
            words.is_empty() || self.research.queries.iter().any(|tried| term_set(tried) == words);
        if is_repeat && !self.notes.is_empty() {
            return Ok(false);
        }
        self.research.queries.push(shorten(text, 1000));
        self.notes.push(format!("Search tried: {}", shorten(text, 200)));
        let retrieved =
            retrieve(self.inquiry.assignment, self.role.job, self.role.port, &self.query(text, 3)).await?;
        self.failure = retrieved.failure.or(self.failure.take());
        Ok(self.show(retrieved.ranked).await)
    }

    async fn read(&mut self, source: Option<&Source>) -> Result<bool, CallError> {
        let Some(source) = source else { return Ok(false) };
        self.notes.push(format!("Read further: {}", source.title));
        let call = Call::Read(Target::Stored(source.clone()), self.query(&self.inquiry.question, 24));
        Ok(self.show(self.role.port.passages(call).await?).await)
    }

    fn calc(&mut self, expression: &str) -> bool {
        let note = match calculate(expression) {
            Ok(calculation) => {
                let note = format!("Calculated: {} = {}", calculation.expression, calculation.value);
                self.calculations.push(calculation);
                note
            }
            Err(error) => format!("The calculation failed: {error}"),
        };
        let is_new = !self.notes.contains(&note);
        self.notes.push(note);
        is_new
    }

    /// After reranking, fewer passages are enough.
    async fn show(&mut self, mut ranked: Ranked) -> bool {
        ranked.passages.retain(|(passage, _)| !self.seen.iter().any(|seen| seen.is_same_as(passage)));
        self.unseen = ranked.clone();
        let is_reranked = rerank(&mut ranked, &self.inquiry.question, self.role.job, self.role.port).await;
        let wanted = self.role.job.request.depth.pick(if is_reranked { [2, 3, 6] } else { [3, 4, 8] });
        let fresh: Vec<Passage> =
            ranked.passages.into_iter().take(wanted).map(|(passage, _)| passage).collect();
        if fresh.is_empty() {
            return false;
        }
        self.seen.extend(fresh.clone());
        self.passages = fresh;
        true
    }
}
