//! Plans that must be accepted before they run: by a person, or by a critic when the stakes are low.

use inquiro_evidence::{Code, Notice};
use inquiro_text::{one_line, shorten};
use serde_json::json;

use super::state::Obstacle;
use super::{Job, Stage, Status, Subtask, SubtaskStatus};
use crate::plan::{SubtaskKind, SubtaskSpec, Tool};
use crate::request::Approval;
use crate::step::{Critique, Step};

const MAX_RETURNS: u32 = 2;
const LOW_STAKES_SUBTASKS: usize = 8;
const LOW_STAKES_TOKENS: usize = 60_000;
const LOW_STAKES_USD: f64 = 0.5;
const MAX_GUIDANCE: usize = 50;
const MAX_GUIDANCE_CHARS: usize = 2000;

impl Job {
    /// From here on no subtask starts until the plan is accepted.
    pub(super) fn withdraw_approval(&mut self) {
        self.plan.is_unapproved = self.request.approval != Approval::None;
        self.changes.plan = true;
    }

    pub(super) fn seek_approval(&mut self) -> Vec<Step> {
        let has_new_script = self.unstarted().any(|subtask| subtask.run.wrote_script);
        match self.request.approval {
            Approval::Critic if !has_new_script => self.enter(Stage::Reviewing),
            _ => self.await_person(),
        }
    }

    pub(super) fn await_person(&mut self) -> Vec<Step> {
        (self.state.status, self.state.stage) = (Status::AwaitingApproval, Stage::Researching);
        self.log(
            "job.awaiting_approval",
            json!({"version": self.plan.version, "questions": self.plan.questions}),
        );
        vec![]
    }

    /// The critic can only send a plan back or let code's own rules apply.
    pub(super) fn heed_critic(&mut self, critique: Option<Critique>) -> Vec<Step> {
        let objections = critique.as_ref().map(|critique| critique.objections.join(" ")).unwrap_or_default();
        self.log(
            "plan.reviewed",
            json!({"version": self.plan.version, "objections": critique.as_ref().map(|c| &c.objections)}),
        );
        self.changes.plan = true;
        let doubt = match critique {
            _ if self.halt().is_some() => return self.enter(Stage::Researching),
            None => Some("the critic gave no verdict".to_owned()),
            Some(_) if objections.is_empty() => self.high_stakes(),
            Some(_) if self.plan.returns < MAX_RETURNS && self.request.plan.is_none() => {
                self.plan.returns += 1;
                self.plan.obstacle =
                    Some(Obstacle { subtask: None, reason: format!("The critic objects: {objections}") });
                return self.enter(Stage::Planning);
            }
            Some(_) => Some(format!("the critic objects: {objections}")),
        };
        let Some(doubt) = doubt else {
            self.grant("critic");
            return self.enter(Stage::Researching);
        };
        self.plan
            .warnings
            .push(Notice::new("needs_a_person", format!("a person must approve, because {doubt}")));
        self.await_person()
    }

    fn unstarted(&self) -> impl Iterator<Item = &Subtask> {
        // A group's own subtasks count too: a script may have been written for one.
        let waits_in_group =
            |subtask: &Subtask| subtask.parent.is_some() && subtask.status == SubtaskStatus::Pending;
        self.subtasks.iter().filter(move |subtask| subtask.is_unstarted() || waits_in_group(subtask))
    }

    fn high_stakes(&self) -> Option<String> {
        let specs = flattened(self.unstarted().map(|subtask| &subtask.spec));
        let (tokens, spent) =
            (specs.len() * self.request.depth.pick([3000, 6000, 15_000]), self.state.ledger.total);
        let usd =
            tokens as f64 * spent.usd / (spent.input_tokens as f64 + spent.output_tokens as f64).max(1.0);
        Some(match () {
            () if specs.iter().any(|spec| spec.kind == SubtaskKind::Compute) => {
                "the plan runs a script".into()
            }
            () if specs.iter().any(|spec| spec.for_each.is_some()) => {
                "the plan runs over a list of unknown length".into()
            }
            () if specs.len() > LOW_STAKES_SUBTASKS => {
                format!("the plan has more than {LOW_STAKES_SUBTASKS} subtasks")
            }
            () if tokens > LOW_STAKES_TOKENS => format!("the plan is estimated at {tokens} tokens"),
            () if usd > LOW_STAKES_USD => format!("the plan is estimated at ${usd:.2}"),
            () if !self.plan.questions.is_empty() => "the planner has questions".into(),
            () => return None,
        })
    }

    fn grant(&mut self, by: &str) {
        (self.plan.is_unapproved, self.changes.plan) = (false, true);
        self.plan.questions.clear();
        self.log("plan.approved", json!({"version": self.plan.version, "by": by}));
    }

    pub(super) fn require_version(&self, version: Option<u32>) -> Result<(), Notice> {
        let current = self.plan.version;
        match version.filter(|version| *version != current) {
            Some(stale) => {
                Err(Notice::of(Code::StaleVersion, format!("the plan is at version {current}, not {stale}")))
            }
            None => Ok(()),
        }
    }

    /// `answers` are to the planner's questions, in order.
    pub(super) fn approve(&mut self, version: Option<u32>, answers: Vec<String>) -> Result<(), Notice> {
        self.require_status(&[Status::AwaitingApproval], "approved")?;
        self.require_version(version)?;
        let questions = self.plan.questions.clone();
        if answers.len() > questions.len() {
            let message = format!(
                "there are {} answers, but the plan has {} questions",
                answers.len(),
                questions.len()
            );
            return Err(Notice::new("invalid_request", message));
        }
        for (question, answer) in
            questions.iter().zip(answers).filter(|(_, answer)| !one_line(answer).is_empty())
        {
            self.steer(&format!("{question} {answer}"))?;
        }
        self.grant("person");
        self.state.status = Status::Queued;
        Ok(())
    }

    /// With feedback it plans again. Without, there is nothing better to try, and the job ends.
    pub(super) fn reject(&mut self, version: Option<u32>, feedback: Option<String>) -> Result<(), Notice> {
        self.require_status(&[Status::AwaitingApproval], "rejected")?;
        self.require_version(version)?;
        let feedback = feedback.map(|words| one_line(&words)).filter(|words| !words.is_empty());
        self.log("plan.rejected", json!({"version": self.plan.version, "feedback": feedback}));
        let Some(feedback) = feedback else {
            self.end(Status::Cancelled);
            return Ok(());
        };
        self.steer(&feedback)?;
        self.plan.obstacle =
            Some(Obstacle { subtask: None, reason: format!("The person rejected the plan: {feedback}") });
        (self.state.status, self.state.stage) = (Status::Queued, Stage::Planning);
        Ok(())
    }

    /// Every step that starts from now on sees it.
    pub(super) fn steer(&mut self, guidance: &str) -> Result<(), Notice> {
        check_guidance(guidance)?;
        if self.plan.guidance.len() < MAX_GUIDANCE {
            self.plan.guidance.push(one_line(guidance));
            self.changes.plan = true;
            self.log("job.steered", json!({"guidance": shorten(guidance, 300)}));
        } else {
            self.warn(Notice::new(
                "guidance_ignored",
                format!("a job takes at most {MAX_GUIDANCE} pieces of guidance"),
            ));
        }
        Ok(())
    }
}

pub fn check_guidance(guidance: &str) -> Result<(), Notice> {
    let is_valid = (1..=MAX_GUIDANCE_CHARS).contains(&one_line(guidance).chars().count());
    inquiro_evidence::require(is_valid, || {
        format!("guidance, feedback and answers must be 1 to {MAX_GUIDANCE_CHARS} characters")
    })
}

fn flattened<'a>(specs: impl Iterator<Item = &'a SubtaskSpec>) -> Vec<&'a SubtaskSpec> {
    let mut all: Vec<&SubtaskSpec> = specs.collect();
    let mut at = 0;
    while let Some(spec) = all.get(at).copied() {
        all.extend(&spec.subtasks);
        at += 1;
    }
    all
}

/// Whether `new` asks for anything that the approval of `old` did not cover.
pub(super) fn needs_more(old: &[SubtaskSpec], new: &[SubtaskSpec]) -> bool {
    let [old, new] = [old, new].map(|specs| flattened(specs.iter()));
    let uses = |specs: &[&SubtaskSpec], tool| specs.iter().any(|spec| spec.may_use(tool));
    let lists = |specs: &[&SubtaskSpec]| specs.iter().filter(|spec| spec.for_each.is_some()).count();
    new.len() > old.len()
        || lists(&new) > lists(&old)
        || [Tool::Search, Tool::Read, Tool::Calc]
            .into_iter()
            .any(|tool| uses(&new, tool) && !uses(&old, tool))
}
