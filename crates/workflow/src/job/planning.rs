//! How a job gets its subtasks: from the person, from the planner, or as one direct question.

use inquiro_evidence::{Label, Notice};
use inquiro_text::{slug, term_set, unique_name};
use serde_json::json;

use super::{Job, PlanVersion, Run, Stage, Subtask, SubtaskStatus};
use crate::plan::{self, Priority, Strategy, SubtaskSpec, parts, question, template};
use crate::step::{Proposal, Step, as_text};

pub(super) const FOLLOW_UP: &str =
    "The question follows up on earlier research. Plan only what that has not found.";
const DIRECT_COMPLEXITY: f64 = 0.1;
const FIELDS_COMPLEXITY: f64 = 0.3;

impl Job {
    /// Stores the plan at once, where no planner is needed for it.
    pub(super) fn adopt_given_plan(&mut self) -> Result<(), Notice> {
        let request = self.request.clone();
        match (&request.plan, request.strategy) {
            (Some(plan), _) => {
                let complexity = (plan.subtasks.len() as f64 / 10.0).min(1.0);
                self.adopt(
                    Some(Proposal { complexity, subtasks: plan.specs(), ..Proposal::default() }),
                    "The request gave it.",
                )
            }
            (None, Strategy::Incremental) => {
                self.set_objective();
                Ok(())
            }
            // The fields say what is wanted, so they are the plan.
            (None, _) if !self.fields().is_empty() => self.adopt(
                Some(Proposal { complexity: FIELDS_COMPLEXITY, ..Proposal::default() }),
                "The output has these fields.",
            ),
            (None, Strategy::Direct) => self.adopt(None, "The request asks for one look-up."),
            (None, Strategy::Auto)
                if question::is_one_step(&request.query) && !request.report_spec().has_form() =>
            {
                self.plan.may_escalate = true;
                self.adopt(None, "The question needs one look-up.")
            }
            (None, _) => Ok(()),
        }
    }

    pub(super) fn adopt_proposal(&mut self, proposal: Option<Proposal>) -> Result<Vec<Step>, Notice> {
        if let Some(obstacle) = self.plan.obstacle.take() {
            // A person who sends a plan back may want a part dropped.
            let is_whole_plan =
                obstacle.reason == FOLLOW_UP || obstacle.subtask.is_none() && self.plan.guidance.is_empty();
            let proposal = if is_whole_plan { self.with_every_part(proposal) } else { proposal };
            return self.replan(obstacle, proposal);
        }
        if std::mem::take(&mut self.plan.may_escalate) {
            self.changes.plan = true;
            if proposal.is_none() {
                return Ok(self.enter(Stage::FillingGaps));
            }
            self.plan.superseded = self.subtasks.first().map(|direct| direct.spec.id.clone());
            self.state.iteration += 1;
        }
        let proposal = self.with_every_part(proposal);
        self.adopt(proposal, "The planner made it.")?;
        Ok(self.enter(Stage::Researching))
    }

    /// A planner may not drop one of the questions that the request lists.
    fn with_every_part(&self, proposal: Option<Proposal>) -> Option<Proposal> {
        let mut listed = parts::listed(&self.request.report_spec().matter);
        let done = || self.subtasks.iter().filter(|subtask| subtask.status == SubtaskStatus::Done);
        listed.retain(|part| done().all(|subtask| term_set(&subtask.spec.description) != term_set(part)));
        if listed.is_empty() {
            return proposal;
        }
        let mut proposal = proposal.unwrap_or_default();
        let asked = proposal.subtasks.iter().map(|spec| &spec.description).chain(&proposal.left_out);
        for part in parts::unasked(&listed, asked) {
            if proposal.subtasks.len() >= parts::MAX_PARTS {
                proposal.left_out.push(part.clone());
                continue;
            }
            let is_taken =
                |name: &str| self.is_taken(name) || proposal.subtasks.iter().any(|own| own.id == name);
            let id = unique_name(&format!("part_{}", slug(part)), is_taken);
            let contract = plan::direct_subtask(&parts::with_subject(part, &listed[0]));
            proposal.subtasks.push(SubtaskSpec { produces: vec![id.clone()], id, ..contract });
        }
        Some(proposal)
    }

    pub(super) fn adopt(&mut self, proposal: Option<Proposal>, reason: &str) -> Result<(), Notice> {
        let is_direct = proposal.is_none();
        let Proposal { complexity, subtasks, grid, questions, left_out } =
            proposal.unwrap_or_else(|| Proposal {
                complexity: DIRECT_COMPLEXITY,
                subtasks: vec![plan::direct_subtask(&self.request.query)],
                ..Proposal::default()
            });
        self.plan.warnings = if is_direct || grid.is_some() { vec![] } else { plan::lint(&subtasks) };
        (self.plan.complexity, self.plan.grid, self.plan.questions) = (complexity, grid, questions);
        self.plan.left_out = left_out;
        let is_first = self.subtasks.is_empty();
        for spec in subtasks {
            self.push_subtask(spec);
        }
        if is_first {
            self.add_what_the_request_asks();
        }
        self.withdraw_approval();
        self.publish_plan(if is_first { "plan.revised" } else { "plan.extended" }, reason)?;
        self.state.stage = Stage::Researching;
        self.settle_strategy();
        if is_direct {
            self.state.strategy = Strategy::Direct;
        }
        Ok(())
    }

    pub(super) fn settle_strategy(&mut self) {
        self.state.strategy = match self.request.strategy {
            Strategy::Auto | Strategy::Direct if self.graph.has_edges() => Strategy::Dag,
            Strategy::Auto => Strategy::Parallel,
            Strategy::Direct if self.subtasks.len() > 1 => Strategy::Parallel,
            chosen => chosen,
        };
    }

    /// No plan can leave out the request's own fields and questions.
    pub(super) fn add_what_the_request_asks(&mut self) {
        (self.plan.fields, self.plan.columns, self.plan.must_answer) = Default::default();
        if self.request.strategy != Strategy::Incremental {
            self.add_fields();
            self.add_objective();
        }
    }

    /// Gives each `must_answer` question a subtask, unless the plan already asks it.
    fn add_objective(&mut self) {
        for asked in self.request.objective.must_answer.clone() {
            let wanted = term_set(&asked);
            let same = self.subtasks.iter().find(|subtask| term_set(&subtask.spec.description) == wanted);
            if let Some(subtask) = same {
                self.plan.must_answer.extend(subtask.spec.produces.clone());
                continue;
            }
            let id = self.unused_name(&format!("must_{}", slug(&asked)));
            self.plan.must_answer.push(id.clone());
            let (produces, priority) = (vec![id.clone()], Some(Priority::Critical));
            self.push_subtask(SubtaskSpec { id, produces, priority, ..plan::direct_subtask(&asked) });
        }
    }

    pub(super) fn unused_name(&self, base: &str) -> String {
        let base: String = base.chars().take(80).collect();
        unique_name(&base, |name| self.is_taken(name))
    }

    pub(super) fn is_taken(&self, name: &str) -> bool {
        self.subtasks.iter().any(|s| s.spec.id == name || s.spec.produces.iter().any(|p| p == name))
            || self.plan.named_gaps.iter().any(|gap| gap.name == name)
    }

    /// It is public, as the words of a person and of a guarded planner are. Who made it from more must say so.
    pub(super) fn push_subtask(&mut self, spec: SubtaskSpec) -> &mut Subtask {
        let (position, iteration) = (self.subtasks.len(), self.state.iteration);
        let label = Label::public_if(self.request.guards_private_text());
        self.subtasks.push(Subtask { position, spec, label, iteration, ..Subtask::default() });
        self.subtask_mut(position)
    }

    /// Makes the subtasks as they now are the graph, and a new version of the plan. The first is always `plan.created`.
    pub(super) fn publish_plan(&mut self, event: &str, reason: &str) -> Result<(), Notice> {
        self.rebuild_graph()?;
        self.plan.version += 1;
        self.plan.reason = reason.to_owned();
        self.changes.plan = true;
        let bare = |subtask: &Subtask| Subtask {
            findings: vec![],
            run: Run { sources: vec![], ..subtask.run.clone() },
            spec: subtask.spec.clone(),
            parent: subtask.parent.clone(),
            ..*subtask
        };
        self.changes.plan_versions.push(PlanVersion {
            plan: self.plan.clone(),
            subtasks: self.subtasks.iter().map(bare).collect(),
        });
        let open = self.subtasks.iter().filter(|subtask| subtask.status == SubtaskStatus::Pending);
        let ids: Vec<&str> = open.map(|subtask| subtask.spec.id.as_str()).collect();
        let data = json!({"version": self.plan.version, "iteration": self.state.iteration, "subtasks": ids, "reason": reason});
        self.log(if self.plan.version == 1 { "plan.created" } else { event }, data);
        Ok(())
    }

    /// A subtask's description, with the values that are known so far.
    pub fn question(&self, position: usize) -> String {
        self.fill(&self.subtasks[position].spec.description)
    }

    pub(super) fn fill(&self, text: &str) -> String {
        let lists: Vec<(&str, String)> = (template::names(text))
            .filter(|name| {
                self.product(name).is_some_and(|(producer, _)| producer.spec.for_each.is_none())
                    && self.is_list(name)
            })
            .map(|name| (name, as_text(&self.items(name).into())))
            .collect();
        let whole_list =
            |name: &str| lists.iter().find(|(own, _)| *own == name).map(|(_, items)| items.as_str());
        template::fill(text, |name| whole_list(name).or_else(|| self.product(name).map(|(_, value)| value)))
    }

    /// The first value of a product in plan order, and the subtask that found it.
    pub(super) fn product(&self, name: &str) -> Option<(&Subtask, &str)> {
        let mut producers = self.graph.producers(name).iter().map(|position| &self.subtasks[*position]);
        producers.find_map(|subtask| Some((subtask, subtask.run.outputs.get(name)?.as_str())))
    }
}
