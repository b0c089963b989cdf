//! At depth `deep`, a job looks once for evidence against what its first draft concludes.

use inquiro_evidence::{Code, Notice};
use inquiro_text::shorten;

use super::{Job, Stage, Subtask, SubtaskStatus};
use crate::depth::Depth;
use crate::plan::{Priority, SubtaskSpec, question, template};
use crate::step::Step;

pub(super) const HEADING: &str = "Evidence against";

impl Job {
    /// The challenge is part of the iteration and is no requirement: finding nothing against is not a gap.
    pub(super) fn challenge_or_evaluate(&mut self) -> Result<Vec<Step>, Notice> {
        let is_due = self.request.depth == Depth::Deep
            && self.plan.challenge.is_none()
            && self.request.output_schema.is_none()
            && self.halt().is_none();
        if !is_due {
            return Ok(self.enter(Stage::Evaluating));
        }
        let (draft, subject) = (&self.draft, self.request.report_spec().matter);
        let conclusion = match (&draft.answer, draft.claims().next()) {
            (Some(answer), _) => format!("{} {}", shorten(&subject, 300), answer.text),
            (None, Some(first)) if !draft.is_quotations => first.text.clone(),
            (None, _) => subject,
        };
        let id = self.unused_name("counter_evidence");
        let conclusion = shorten(&conclusion, 400);
        let spec = SubtaskSpec {
            id: id.clone(),
            description: template::escape(&format!("What evidence speaks against this: {conclusion}")),
            query: Some(template::escape(&format!(
                "{} criticism drawbacks disputed",
                question::subject(&conclusion)
            ))),
            target_gap: Some(id.clone()),
            priority: Some(Priority::Optional),
            ..SubtaskSpec::default()
        };
        self.plan.challenge = Some(id);
        self.push_subtask(spec.completed()).label = self.label_of_draft();
        self.publish_plan("plan.extended", "The conclusion is to be challenged.")?;
        Ok(self.enter(Stage::Researching))
    }

    pub(super) fn is_challenge(&self, subtask: &Subtask) -> bool {
        self.plan.challenge.as_ref() == Some(&subtask.spec.id)
    }

    pub(super) fn challenge_note(&self) -> Option<Notice> {
        let challenge = self.subtasks.iter().find(|subtask| self.is_challenge(subtask))?;
        let reason = challenge.run.reason.as_ref().filter(|_| challenge.status != SubtaskStatus::Done)?;
        Some(match reason.known_code() {
            Some(Code::Unanswered) => {
                Notice::new("no_counter_evidence", "A search for evidence against the conclusion found none.")
            }
            _ => Notice::new(
                "not_challenged",
                format!("The search for evidence against the conclusion did not finish: {reason}."),
            ),
        })
    }
}
