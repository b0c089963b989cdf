//! How a job gets its subtasks: from the person, from the planner, or as one direct question.

use serde_json::json;

use super::{Job, Stage, Subtask};
use crate::Notice;
use crate::output::{self, Field};
use crate::plan::{self, Priority, SubtaskSpec, question, template};
use crate::report::Commission;
use crate::request::Strategy;
use crate::step::{Proposal, Step};
use crate::text::{slug, term_set, unique_name};

const DIRECT_COMPLEXITY: f64 = 0.1;
const FIELDS_COMPLEXITY: f64 = 0.3;

impl Job {
    /// Stores the plan at once, where no planner is needed for it.
    pub(super) fn adopt_given_plan(&mut self) -> Result<(), Notice> {
        let request = self.request.clone();
        match (&request.plan, request.strategy) {
            (Some(plan), _) => {
                let complexity = (plan.subtasks.len() as f64 / 10.0).min(1.0);
                self.adopt(Some(Proposal { complexity, subtasks: plan.specs(), grid: None }))
            }
            // The fields say what is wanted, so they are the plan.
            (None, _) if !self.fields().is_empty() => {
                self.adopt(Some(Proposal { complexity: FIELDS_COMPLEXITY, ..Proposal::default() }))
            }
            (None, Strategy::Direct) => self.adopt(None),
            (None, Strategy::Auto)
                if question::is_one_step(&request.query) && !Commission::of(&request).has_form() =>
            {
                self.plan.may_escalate = true;
                self.adopt(None)
            }
            (None, _) => Ok(()),
        }
    }

    pub(super) fn adopt_proposal(&mut self, proposal: Option<Proposal>) -> Result<Vec<Step>, Notice> {
        if std::mem::take(&mut self.plan.may_escalate) {
            self.changes.plan = true;
            if proposal.is_none() {
                return Ok(self.enter(Stage::FillingGaps));
            }
            self.plan.superseded = self.subtasks.first().map(|direct| direct.spec.id.clone());
            self.state.iteration += 1;
        }
        self.adopt(proposal)?;
        Ok(self.enter(Stage::Researching))
    }

    fn adopt(&mut self, proposal: Option<Proposal>) -> Result<(), Notice> {
        let is_direct = proposal.is_none();
        let Proposal { complexity, subtasks, grid } = proposal.unwrap_or_else(|| Proposal {
            complexity: DIRECT_COMPLEXITY,
            subtasks: vec![plan::direct_subtask(&self.request.query)],
            grid: None,
        });
        self.plan.complexity = complexity;
        self.plan.warnings = if is_direct || grid.is_some() { vec![] } else { plan::lint(&subtasks) };
        self.plan.grid = grid;
        let is_first = self.subtasks.is_empty();
        subtasks.into_iter().for_each(|spec| self.push_subtask(spec));
        if is_first {
            self.add_fields();
            self.add_objective();
        }
        self.publish_plan()?;
        self.state.stage = Stage::Researching;
        self.state.strategy = match self.request.strategy {
            _ if is_direct => Strategy::Direct,
            Strategy::Auto if self.graph.has_edges() => Strategy::Dag,
            Strategy::Auto => Strategy::Parallel,
            chosen => chosen,
        };
        Ok(())
    }

    fn fields(&self) -> Vec<Field> {
        self.request
            .output_schema
            .iter()
            .flat_map(|schema| output::fields(schema).unwrap_or_default())
            .collect()
    }

    /// Gives each field a subtask, unless the plan already has a product of its name.
    fn add_fields(&mut self) {
        let query = &self.request.query;
        let subject = question::subject_name(query).unwrap_or(question::subject(query));
        for field in self.fields() {
            let mut name = field.path.join("_");
            if self.plan.fields.contains(&name)
                || self.subtasks.iter().all(|subtask| !subtask.spec.produces.contains(&name))
            {
                name = self.unused_name(
                    Some(slug(&name)).filter(|name| !name.is_empty()).as_deref().unwrap_or("field"),
                );
                let priority = Some(if field.is_required { Priority::Critical } else { Priority::Optional });
                let contract = plan::direct_subtask(&field.question(&subject));
                self.push_subtask(SubtaskSpec {
                    id: name.clone(),
                    produces: vec![name.clone()],
                    priority,
                    ..contract
                });
            }
            self.plan.must_answer.extend(field.is_required.then(|| name.clone()));
            self.plan.fields.push(name);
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
        unique_name(&base, |name| {
            self.subtasks.iter().any(|s| s.spec.id == name || s.spec.produces.iter().any(|p| p == name))
                || self.plan.named_gaps.iter().any(|gap| gap.name == name)
        })
    }

    pub(super) fn push_subtask(&mut self, spec: SubtaskSpec) {
        let position = self.subtasks.len();
        self.subtasks.push(Subtask { position, spec, iteration: self.state.iteration, ..Subtask::default() });
        self.changes.subtasks.insert(position);
    }

    /// Makes the subtasks that were pushed part of the graph, as a new version of the plan.
    pub(super) fn publish_plan(&mut self) -> Result<(), Notice> {
        self.rebuild_graph()?;
        self.plan.version += 1;
        self.changes.plan = true;
        let current = self.subtasks.iter().filter(|subtask| subtask.iteration == self.state.iteration);
        let ids: Vec<&str> = current.map(|subtask| subtask.spec.id.as_str()).collect();
        let data = json!({"version": self.plan.version, "iteration": self.state.iteration, "subtasks": ids});
        self.log(if self.plan.version == 1 { "plan.created" } else { "plan.extended" }, data);
        Ok(())
    }

    /// A subtask's description, with the values that are known so far.
    pub fn question(&self, position: usize) -> String {
        self.fill(&self.subtasks[position].spec.description)
    }

    pub(super) fn fill(&self, text: &str) -> String {
        template::fill(text, |name| self.product(name).map(|(_, value)| value))
    }

    /// The first value of a product in plan order, and the subtask that found it.
    pub(super) fn product(&self, name: &str) -> Option<(&Subtask, &str)> {
        let mut producers = self.graph.producers(name).iter().map(|position| &self.subtasks[*position]);
        producers.find_map(|subtask| Some((subtask, subtask.run.outputs.get(name)?.as_str())))
    }
}
