//! Changing a plan that exists: a person edits it, or the planner replaces its unfinished part.

use std::collections::HashSet;

use inquiro_evidence::{Code, Label, Notice};
use inquiro_text::{shorten, unique_name};

use super::approval::needs_more;
use super::state::Obstacle;
use super::{Job, PlanInfo, ReadingKind, Stage, Status, Subtask, SubtaskStatus};
use crate::depth::Depth;
use crate::plan::{PlanInput, Strategy, SubtaskSpec, edit, nesting};
use crate::step::{Planning, Proposal, Step};

impl Subtask {
    /// It is part of the plan that a person edits, and not one that the job makes from that plan.
    pub(super) fn is_planned(&self) -> bool {
        self.parent.is_none() && !self.spec.is_added_by_job()
    }

    /// Nothing has been done for it, so it can be changed or dropped and nothing is lost.
    pub fn is_unstarted(&self) -> bool {
        (self.status == SubtaskStatus::Pending || self.lacked_input())
            && !self.run.is_expanded
            && self.parent.is_none()
    }
}

impl Job {
    /// A researcher says that its subtask is impossible, or that the plan's premise is wrong.
    pub(super) fn meet_obstacle(&mut self, position: usize, words: &str) {
        let subtask = &self.subtasks[position];
        let may_replan = self.plan.replans < self.settings.max_replans
            && self.plan.obstacle.is_none()
            && self.request.depth != Depth::Quick
            && self.state.strategy != Strategy::Incremental
            && self.request.strategy != Strategy::Direct
            && !self.is_challenge(subtask)
            && self.halt().is_none();
        if may_replan {
            let reason = format!(
                "On \"{}\" the researcher says: {}",
                shorten(&self.question(position), 200),
                shorten(words, 500)
            );
            self.plan.obstacle = Some(Obstacle { subtask: Some(subtask.spec.id.clone()), reason });
            self.plan.replans += 1;
            self.changes.plan = true;
        }
    }

    /// The positions of what a new plan takes the place of. What the person's objective asks for stays.
    fn replaceable(&self, obstacle: &Obstacle) -> HashSet<usize> {
        let blocked =
            self.subtasks.iter().find(|subtask| Some(&subtask.spec.id) == obstacle.subtask.as_ref());
        let blocked =
            blocked.filter(|subtask| subtask.status != SubtaskStatus::Done && subtask.parent.is_none());
        let is_blocked = |subtask: &Subtask| {
            let shares_a_product = |blocked: &Subtask| {
                subtask.spec.produces.iter().any(|name| blocked.spec.produces.contains(name))
            };
            subtask.status != SubtaskStatus::Done
                && !subtask.run.is_expanded
                && blocked.is_some_and(shares_a_product)
        };
        let is_objective = |name: &String| {
            self.plan.must_answer.contains(name) || self.is_field(name) || self.is_in_grid(name)
        };
        let candidates = self.subtasks.iter().filter(|subtask| subtask.is_unstarted() || is_blocked(subtask));
        let mut positions: HashSet<usize> = candidates
            .filter(|subtask| !subtask.spec.produces.iter().any(is_objective))
            .map(|subtask| subtask.position)
            .collect();
        let mut kept: Vec<&Subtask> =
            self.subtasks.iter().filter(|subtask| !positions.contains(&subtask.position)).collect();
        // Whatever a subtask that stays refers to stays too.
        while let Some(Subtask { spec, .. }) = kept.pop() {
            let is_needed = |other: &&Subtask| {
                spec.dependencies.contains(&other.spec.id)
                    || other.spec.produces.iter().any(|name| spec.consumes.contains(name))
            };
            kept.extend(
                self.subtasks.iter().filter(is_needed).filter(|other| positions.remove(&other.position)),
            );
        }
        positions
    }

    pub(super) fn planning(&self) -> Planning {
        let Some(obstacle) = &self.plan.obstacle else { return Planning::default() };
        let replaceable = self.replaceable(obstacle);
        let done = self.subtasks.iter().filter(|subtask| subtask.parent.is_none()).filter_map(|subtask| {
            Some(format!(
                "{} -> {}",
                shorten(&self.question_for_planner(subtask)?, 200),
                shorten(&self.answer_for_planner(subtask)?, 300)
            ))
        });
        let unfinished = self.subtasks.iter().filter(|subtask| replaceable.contains(&subtask.position));
        Planning {
            reason: Some(obstacle.reason.clone()),
            impossible: (self.subtasks.iter())
                .find(|subtask| {
                    Some(&subtask.spec.id) == obstacle.subtask.as_ref()
                        && subtask.status != SubtaskStatus::Done
                })
                .and_then(|subtask| Some(shorten(&self.question_for_planner(subtask)?, 400))),
            done: done.collect(),
            unfinished: unfinished
                .filter_map(|subtask| Some(shorten(&self.question_for_planner(subtask)?, 200)))
                .collect(),
        }
    }

    /// Without a proposal the old plan goes on.
    pub(super) fn replan(
        &mut self,
        obstacle: Obstacle,
        proposal: Option<Proposal>,
    ) -> Result<Vec<Step>, Notice> {
        self.changes.plan = true;
        let Some(proposal) = proposal else { return Ok(self.enter(Stage::Researching)) };
        if self.subtasks.iter().all(Subtask::is_unstarted) {
            self.subtasks.clear();
            let PlanInfo { version, guidance, replans, returns, reading, .. } =
                std::mem::take(&mut self.plan);
            self.plan = PlanInfo { version, guidance, replans, returns, reading, ..PlanInfo::default() };
            self.adopt(Some(proposal), &obstacle.reason)?;
            return Ok(self.enter(Stage::Researching));
        }
        let replaceable = self.replaceable(&obstacle);
        let old = self.subtasks.extract_if(.., |subtask| replaceable.contains(&subtask.position));
        let old: Vec<SubtaskSpec> = old.map(|subtask| subtask.spec).collect();
        let mut taken: Vec<String> = Vec::new();
        let mut new = nesting::renamed(&proposal.subtasks, |base| {
            taken.push(unique_name(base, |name| self.is_taken(name) || taken.iter().any(|own| own == name)));
            taken[taken.len() - 1].clone()
        });
        self.link_private_values(&mut new);
        self.plan.left_out.extend(proposal.left_out);
        if needs_more(&old, &new) || self.plan.is_unapproved {
            self.withdraw_approval();
        }
        if obstacle.subtask.is_some() {
            self.note(Notice::new(
                "replanned",
                format!("The plan was changed on the way. {}", obstacle.reason),
            ));
        }
        (self.plan.questions, self.plan.may_escalate) = (proposal.questions, false);
        for spec in new {
            self.push_subtask(spec);
        }
        self.publish_revision(&obstacle.reason)?;
        Ok(self.enter(Stage::Researching))
    }

    /// `plan` is the whole new plan. What has started must be in it as it is.
    pub(super) fn edit(&mut self, version: Option<u32>, plan: PlanInput) -> Result<(), Notice> {
        self.require_status(&[Status::AwaitingApproval, Status::Paused], "edited")?;
        self.require_version(version)?;
        if self.reading() == Some(ReadingKind::Rewrite) {
            return Err(Notice::of(
                Code::WrongStatus,
                "a rewrite does no research, so its plan cannot be edited",
            ));
        }
        self.read_by_rule();
        let specs = self.following_edits(&plan).specs();
        let mut started =
            self.subtasks.iter().filter(|subtask| !subtask.is_unstarted() && subtask.is_planned());
        if let Some(lost) = started.find(|subtask| !specs.contains(&subtask.spec)) {
            let message =
                format!("subtask `{}` has started, so it cannot be changed or removed", lost.spec.id);
            return Err(Notice::of(Code::SubtaskStarted, message));
        }
        let has_new_work = specs.iter().any(|spec| self.subtasks.iter().all(|subtask| subtask.spec != *spec));
        if has_new_work && self.iterations.last().is_some_and(|last| last.iteration == self.state.iteration) {
            self.state.iteration += 1;
        }
        let mut old = std::mem::take(&mut self.subtasks);
        for spec in specs {
            let same = old.iter().position(|subtask| subtask.spec == spec && subtask.parent.is_none());
            // One that lacked an input gets another chance, since the edit may supply it.
            match same
                .map(|at| old.remove(at))
                .filter(|kept| !has_new_work || kept.status != SubtaskStatus::Skipped || !kept.is_unstarted())
            {
                Some(kept) => self.subtasks.push(kept),
                None => {
                    self.push_subtask(spec);
                }
            }
        }
        self.subtasks.extend(old.into_iter().filter(|subtask| !subtask.is_planned()));
        self.plan.grid = self.plan.grid.take().and_then(|grid| grid.following(&plan.specs()));
        self.add_what_the_request_asks();
        if has_new_work || self.state.stage == Stage::Planning {
            (self.state.stage, self.state.stop_reason) = (Stage::Researching, None);
            (self.plan.obstacle, self.plan.may_escalate) = (None, false);
        }
        self.plan.warnings = crate::plan::lint(&plan.specs());
        self.publish_revision("A person edited the plan.")
    }

    /// A person's plan, without what was derived from a question that they have changed.
    pub(super) fn following_edits(&self, plan: &PlanInput) -> PlanInput {
        let planned = || self.subtasks.iter().filter(|subtask| subtask.is_planned());
        let before: Vec<SubtaskSpec> = planned().map(|subtask| subtask.spec.clone()).collect();
        let written: Vec<&str> = planned()
            .filter(|subtask| subtask.run.wrote_script)
            .filter_map(|subtask| subtask.spec.script.as_deref())
            .collect();
        let mut subtasks: Vec<SubtaskSpec> =
            plan.subtasks.iter().filter(|spec| !spec.is_added_by_job()).cloned().collect();
        edit::follow_questions(&mut subtasks, &before, &written);
        PlanInput { subtasks }
    }

    fn publish_revision(&mut self, reason: &str) -> Result<(), Notice> {
        self.subtasks.iter_mut().enumerate().for_each(|(position, subtask)| subtask.position = position);
        self.changes.subtasks = (0..self.subtasks.len()).collect();
        self.publish_plan("plan.revised", reason)?;
        self.settle_strategy();
        Ok(())
    }

    /// A script that a model wrote becomes part of the plan before it runs.
    pub(super) fn keep_script(&mut self, position: usize, script: String) -> Result<(), Notice> {
        let inputs = self.subtasks[position].spec.consumes.iter().map(|name| self.label_of_product(name));
        let label = inputs.fold(self.subtasks[position].label, Label::max);
        let subtask = self.subtask_mut(position);
        subtask.label = label;
        (subtask.spec.script, subtask.run.wrote_script, subtask.status) =
            (Some(script), true, SubtaskStatus::Pending);
        let reason = format!("A script was written for `{}`.", subtask.spec.id);
        self.withdraw_approval();
        self.publish_plan("plan.revised", &reason)
    }
}
