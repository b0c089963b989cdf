//! `strategy: incremental`: each iteration plans one sub-goal as a group and runs it. Code checks the objective.

use inquiro_evidence::{Label, Notice};
use inquiro_report::StopReason;
use inquiro_text::{similarity, slug, term_set};

use super::state::NamedGap;
use super::{Job, Stage, SubtaskStatus};
use crate::plan::{SubtaskKind, SubtaskSpec, template};
use crate::step::{Agenda, Goal, Step};

/// A sub-goal that has failed this often is not run again.
const MAX_TRIES: usize = 2;
const SAME_GOAL: f64 = 0.8;

impl Job {
    /// Its requirements are the person's own questions, which no sub-goal can reword.
    pub(super) fn set_objective(&mut self) {
        let request = self.request.clone();
        for question in request.objective.must_answer.iter().chain([&request.query]) {
            let name = self.unused_name(&if *question == request.query {
                "answer".into()
            } else {
                format!("must_{}", slug(question))
            });
            self.plan.named_gaps.push(NamedGap {
                name,
                question: question.clone(),
                critical: true,
                label: Label::Public,
            });
        }
        self.changes.plan = true;
    }

    fn open_objective(&self) -> Vec<(String, String)> {
        let open = self.requirements().into_iter().filter(|requirement| requirement.shortfall.is_some());
        open.map(|requirement| (requirement.name, requirement.question)).collect()
    }

    pub(super) fn agenda(&self) -> Agenda {
        let goals =
            self.subtasks.iter().filter(|subtask| subtask.parent.is_none() && !subtask.is_unstarted());
        let tried: Vec<(String, bool)> = goals
            .filter_map(|goal| Some((self.question_for_planner(goal)?, goal.status == SubtaskStatus::Done)))
            .collect();
        let tries = |goal: &str| {
            tried
                .iter()
                .filter(|(other, _)| similarity(&term_set(other), &term_set(goal)) >= SAME_GOAL)
                .count()
        };
        Agenda {
            checklist: if tried.is_empty() { String::new() } else { self.checklist_for_planner() },
            open: self.open_objective().into_iter().map(|(_, question)| question).collect(),
            closed: tried
                .iter()
                .filter(|(goal, is_done)| *is_done || tries(goal) >= MAX_TRIES)
                .map(|(goal, _)| goal.clone())
                .collect(),
            objection: self.plan.obstacle.as_ref().map(|obstacle| obstacle.reason.clone()),
        }
    }

    pub(super) fn pursue(&mut self, goal: Option<Goal>) -> Result<Vec<Step>, Notice> {
        let reason = self.plan.obstacle.take().map(|obstacle| obstacle.reason);
        let agenda = self.agenda();
        let is_replaced = self.subtasks.pop_if(|last| last.is_unstarted()).is_some();
        self.rebuild_graph()?;
        self.changes.plan = true;
        let Some(goal) = goal.filter(|goal| agenda.admits(&goal.question) && self.halt().is_none()) else {
            let stop = match self.halt() {
                Some(_) if self.state.is_finishing => StopReason::FinishedEarly,
                Some(_) => StopReason::BudgetExhausted,
                None => StopReason::NoNewQueries,
            };
            self.state.iteration -= u32::from(is_replaced && self.state.iteration > 1);
            return Ok(self.stop(stop));
        };
        if !is_replaced && !self.subtasks.is_empty() {
            self.state.iteration += 1;
        }
        let id = self.unused_name(&format!("goal_{}", self.state.iteration));
        let open = self.open_objective();
        let targets: Vec<&(String, String)> = goal.answers.iter().filter_map(|at| open.get(*at)).collect();
        let same = targets.iter().find(|(_, asked)| term_set(asked) == term_set(&goal.question));
        // A step towards the objective has an answer of its own, which the next choice builds on.
        let mut produces = vec![same.map_or(id.clone(), |(name, _)| name.clone())];
        produces.extend(targets.iter().filter(|target| Some(*target) != same).map(|(name, _)| name.clone()));
        let mut spec = SubtaskSpec {
            id,
            description: template::escape(&goal.question),
            produces,
            target_gap: same.or(targets.last()).map(|(name, _)| name.clone()),
            kind: SubtaskKind::Group,
            subtasks: goal.subtasks,
            ..SubtaskSpec::default()
        };
        self.link_private_values(&mut spec.subtasks);
        self.link_private_values(std::slice::from_mut(&mut spec));
        self.push_subtask(spec.completed());
        self.withdraw_approval();
        let event = if is_replaced { "plan.revised" } else { "plan.extended" };
        self.publish_plan(event, reason.as_deref().unwrap_or("The next sub-goal was chosen."))?;
        Ok(self.enter(Stage::Researching))
    }
}

impl Agenda {
    /// Whether `goal` is neither done already nor out of tries.
    pub fn admits(&self, goal: &str) -> bool {
        let own = term_set(goal);
        !own.is_empty() && self.closed.iter().all(|closed| similarity(&term_set(closed), &own) < SAME_GOAL)
    }
}
