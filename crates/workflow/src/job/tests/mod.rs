//! Seeded runs of the state machine over random graphs, outcomes, event orders and crashes.

mod crashes;

use std::collections::HashSet;

use fastrand::Rng;
use inquiro_evidence::{Finding, Span};

use super::*;
use crate::coverage::{Advice, AdvisedGap};
use crate::limits::Limits;
use crate::plan::{PlanInput, PlanStep, SubtaskKind, SubtaskSpec, derive_subtasks, template};
use crate::request::Objective;
use crate::step::{Assignment, Critique, CutShort, Intent, Proposal, Research};

fn random_request(rng: &mut Rng) -> JobRequest {
    let mut subtasks: Vec<SubtaskSpec> = Vec::new();
    for n in 0..rng.usize(1..14) {
        let mut spec =
            SubtaskSpec { id: format!("t{n}"), description: format!("topic t{n}"), ..Default::default() };
        spec.produces = (0..rng.usize(1..3)).map(|product| format!("p{n}_{product}")).collect();
        for earlier in &subtasks {
            let name = rng.choice(&earlier.produces).unwrap().clone();
            match rng.u8(..12) {
                0 => spec.dependencies.push(earlier.id.clone()),
                1 => spec.consumes.push(name),
                2 => spec.description += &format!(" {{{name}}}"),
                3 if rng.u8(..4) == 0 => spec.for_each = Some(name),
                _ => {}
            }
        }
        match rng.u8(..10) {
            0 => spec.kind = SubtaskKind::Compute,
            1 => {
                let inner = |id: &str, description: String| SubtaskSpec {
                    id: id.into(),
                    description,
                    ..Default::default()
                };
                spec.subtasks = vec![inner("x", spec.description.clone()), inner("y", "{x}".into())];
                spec.kind = SubtaskKind::Group;
            }
            _ => {}
        }
        subtasks.push(spec);
    }
    rng.shuffle(&mut subtasks);
    JobRequest {
        query: "question".into(),
        strategy: if rng.u8(..5) == 0 { Strategy::Sequential } else { Strategy::Auto },
        strict_waves: rng.bool(),
        max_parallel: Some(rng.u32(1..6)),
        max_iterations: Some(rng.u32(1..5)),
        objective: Objective { must_answer: vec![], min_sources: rng.u32(..3) },
        approval: [Approval::None, Approval::None, Approval::Required, Approval::Critic][rng.usize(..4)],
        plan: Some(PlanInput { subtasks }),
        ..Default::default()
    }
}

fn found(assignment: &Assignment, wanted: impl FnMut(&&String) -> bool) -> Research {
    let mut research = Research::default();
    for name in assignment.spec.produces.iter().filter(wanted) {
        let (subtask, requirement) = (assignment.spec.id.clone(), name.clone());
        let claim = format!("about {name}");
        research.findings.push(Finding {
            subtask,
            requirement,
            claim,
            answer: Some("Ada, Bo and Cy".into()),
            spans: vec![Span::default()],
            ..Default::default()
        });
        research.outputs.push((name.clone(), format!("value of {name}")));
    }
    research
}

fn random_outcome(work: Work, rng: &mut Rng) -> Outcome {
    match work {
        Work::Plan(_) => {
            let step = |n| PlanStep {
                question: format!("new topic{n}"),
                product: format!("n{n}"),
                scope: String::new(),
            };
            let steps: Vec<PlanStep> = (0..rng.u8(1..4)).map(step).collect();
            let subtasks = derive_subtasks(&steps, "", Strategy::Auto).unwrap();
            Outcome::Planned(rng.bool().then(|| Proposal { subtasks, ..Proposal::default() }))
        }
        Work::Understand(conversation) => Outcome::Understood(match rng.u8(..4) {
            0 => None,
            1 => Some(Intent::Rewrite { words: Some(50), language: None, wants_table: rng.bool() }),
            kind => Some(Intent::Question {
                question: "whole question".into(),
                evidence: (0..conversation.evidence.len()).filter(|_| rng.bool()).collect(),
                subtasks: Vec::from_iter((kind == 2).then(|| crate::plan::direct_subtask("what is new"))),
            }),
        }),
        Work::ChooseGoal(_) => Outcome::Chose(None),
        Work::Critique { .. } => {
            Outcome::Critiqued(Some(Critique { objections: vec!["no".into(); rng.usize(..2)] }))
        }
        Work::WriteScript(_) => Outcome::Scripted("1".into()),
        Work::Research(assignment) | Work::Compute { assignment, .. } | Work::Conclude(assignment) => {
            Outcome::Researched(Research {
                obstacle: (rng.u8(..12) == 0).then(|| "impossible".into()),
                queries: assignment.query.iter().cloned().collect(),
                cut_short: (rng.u8(..8) == 0).then(|| CutShort::Failed(Notice::new("search_failed", "down"))),
                ..found(&assignment, |_| rng.u8(..3) > 0)
            })
        }
        Work::Write { topics, .. } | Work::WriteFromThread { topics, .. } => {
            Outcome::Written(Draft::of_topics(&topics))
        }
        Work::Compare { .. } => Outcome::Compared { still_stand: vec![], stood_before: vec![] },
        Work::Evaluate { .. } => Outcome::Evaluated(rng.bool().then(|| Advice {
            may_reopen: rng.bool(),
            coverage: rng.f64(),
            should_continue: true,
            gaps: vec![AdvisedGap { question: format!("gap{}", rng.u8(..4)), critical: rng.bool() }],
        })),
        Work::ProposeQueries { gaps } => {
            Outcome::Proposed(gaps.iter().map(|_| vec![format!("q{}", rng.u8(..20))]).collect())
        }
        Work::Check { draft, .. } => Outcome::Checked(*draft),
    }
}

/// What a database would hold: only what `Changes` told it about.
#[derive(Default)]
struct Disk {
    subtasks: Vec<Subtask>,
    plan: Option<PlanInfo>,
    draft: Option<Draft>,
    iterations: Vec<Iteration>,
    events: u32,
    reports: usize,
}

impl Disk {
    fn commit(&mut self, job: &mut Job) {
        let changes = job.take_changes();
        self.subtasks.resize(job.subtasks.len(), Subtask::default());
        changes
            .subtasks
            .iter()
            .for_each(|position| self.subtasks[*position] = job.subtasks[*position].clone());
        self.plan = changes.plan.then(|| job.plan.clone()).or(self.plan.take());
        self.draft = changes.draft.then(|| job.draft.clone()).or(self.draft.take());
        self.iterations.extend(changes.iterations);
        self.reports += changes.report.iter().count();
        for event in changes.events {
            self.events += 1;
            assert_eq!(event.seq, self.events);
        }
    }

    fn load(&self, job: &Job) -> Job {
        let Self { plan, subtasks, iterations, draft, .. } = self;
        let stored = json!({
            "request": job.given, "inheritance": job.inheritance, "state": job.state, "plan": plan, "subtasks": subtasks, "iterations": iterations, "draft": draft,
        });
        let loaded = Job::restore(serde_json::from_value(stored).unwrap()).unwrap();
        assert_eq!((&loaded.subtasks, &loaded.plan, &loaded.draft), (&job.subtasks, &job.plan, &job.draft));
        loaded
    }
}

/// Works from the contracts, not from the graph that is under test.
fn assert_may_start(job: &Job, assignment: &Assignment) {
    let spec = &assignment.spec;
    for other in job.subtasks.iter().filter(|other| !other.status.has_ended()) {
        assert!(!spec.dependencies.contains(&other.spec.id), "{} started before {}", spec.id, other.spec.id);
        assert!(
            !other.spec.produces.iter().any(|name| spec.consumes.contains(name)),
            "{} lacks an input",
            spec.id
        );
        assert!(!job.request.strict_waves || other.wave >= assignment.wave, "{} jumped its wave", spec.id);
    }
    assert_eq!(template::names(&assignment.question).count(), 0, "{}", assignment.question);
    assert!(spec.consumes.is_empty() || !assignment.inputs.is_empty());
    assert_eq!(assignment.inputs.len() + assignment.missing_inputs.len(), spec.consumes.len());
}

fn claimed() -> Event {
    Event::Claimed { analyst: "test".into(), settings: Settings::default() }
}

#[test]
fn no_subtask_starts_early_none_runs_twice_and_every_job_ends() {
    let now = Timestamp::default();
    let mut endings = HashSet::new();
    for seed in 0..600 {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let request = random_request(&mut rng);
        request.validate(&Limits::default()).unwrap();
        let mut job = Job::accept(request, "test", now).unwrap();
        let (mut disk, mut in_flight, mut finished) = (Disk::default(), Vec::<Step>::new(), HashSet::new());
        let mut started = HashSet::new();
        let (mut event, mut edits, mut was_approved) = (Event::Steer("begin".into()), 0, false);
        for turn in 0.. {
            assert!(turn < 900, "the job does not end");
            let steps = job.apply(event, now).unwrap();
            was_approved |= job.changes.events.iter().any(|event| event.kind == "plan.approved");
            for step in steps {
                assert!(in_flight.iter().all(|other| other.id != step.id), "{} runs twice at once", step.id);
                if let Work::Research(assignment) = &step.work {
                    assert!(!finished.contains(&step.name), "{} runs again", step.name);
                    if started.insert(step.name.clone()) {
                        assert_may_start(&job, assignment);
                    }
                    assert!(job.request.approval == Approval::None || was_approved, "it ran unapproved");
                }
                in_flight.push(step);
            }
            disk.commit(&mut job);
            if job.state.status.has_ended() {
                break;
            }
            if job.state.status != Status::Running {
                // As a worker would after any command: it starts afresh from what is stored.
                (job, in_flight) = (disk.load(&job), vec![]);
                event = match (job.state.status, rng.u8(..6)) {
                    (Status::Queued, _) => claimed(),
                    (_, 0) => {
                        let own = job.subtasks.iter().filter(|subtask| subtask.parent.is_none());
                        let mut subtasks: Vec<SubtaskSpec> =
                            own.map(|subtask| subtask.spec.clone()).collect();
                        subtasks.insert(
                            0,
                            SubtaskSpec {
                                id: format!("added{turn}"),
                                description: "added".into(),
                                ..Default::default()
                            },
                        );
                        edits += 1;
                        Event::Edit { version: None, plan: PlanInput { subtasks } }
                    }
                    (Status::Paused, _) => Event::Resume,
                    (_, 1) => Event::Reject { version: None, feedback: Some("again".into()) },
                    _ => Event::Approve { version: None, answers: vec![] },
                };
                continue;
            }
            assert!((1..=job.request.max_parallel()).contains(&in_flight.len()));
            event = match rng.u8(..100) {
                0 => Event::Cancel,
                1 => Event::Finish,
                2..5 => Event::Pause,
                5..12 => {
                    (job, in_flight) = (disk.load(&job), vec![]);
                    claimed()
                }
                _ => {
                    let step = in_flight.swap_remove(rng.usize(..in_flight.len()));
                    // A replan may drop a subtask that met an obstacle, and give its name to a new one.
                    if step.id == StepId::Plan {
                        finished.retain(|name: &String| !name.contains("subtask.n"));
                    }
                    finished.insert(step.name.clone());
                    Event::StepFinished(step.id, random_outcome(step.work, &mut rng))
                }
            };
        }
        assert!(job.subtasks.iter().all(|subtask| subtask.status.has_ended()));
        assert_eq!(
            job.state.subtasks_done,
            job.subtasks.iter().filter(|subtask| subtask.counts_as_done()).count()
        );
        assert!(job.state.iteration <= job.request.max_iterations() + edits && job.plan.replans <= 2);
        assert!(
            job.state.error.as_ref().is_none_or(|error| error.code == "search_failed"),
            "{:?}",
            job.state.error
        );
        assert_eq!(disk.reports, usize::from(job.state.status == Status::Completed));
        assert!(job.apply(Event::Cancel, now).is_err());
        endings
            .insert(job.state.stop_reason.map_or(job.state.status.to_string(), |reason| reason.to_string()));
    }
    for ending in
        ["coverage_met", "max_iterations", "no_new_queries", "finished_early", "cancelled", "failed"]
    {
        assert!(endings.contains(ending), "no run ended with {ending}");
    }
}

#[test]
fn the_order_in_which_subtasks_finish_does_not_change_the_report() {
    let report = |seed, order_seed| {
        let request = JobRequest {
            max_parallel: Some(200),
            approval: Approval::None,
            ..random_request(&mut Rng::with_seed(seed))
        };
        let mut job = Job::accept(request, "test", Timestamp::default()).unwrap();
        let mut order = Rng::with_seed(order_seed);
        let mut in_flight = job.apply(claimed(), Timestamp::default()).unwrap();
        while !in_flight.is_empty() {
            let step = in_flight.swap_remove(order.usize(..in_flight.len()));
            let outcome = match step.work {
                Work::Research(assignment)
                | Work::Compute { assignment, .. }
                | Work::Conclude(assignment) => {
                    Outcome::Researched(found(&assignment, |name| !name.contains('3')))
                }
                work => random_outcome(work, &mut Rng::with_seed(seed)),
            };
            in_flight.extend(job.apply(Event::StepFinished(step.id, outcome), Timestamp::default()).unwrap());
        }
        job.take_changes().report.unwrap()
    };
    for seed in 0..60 {
        assert_eq!(report(seed, 1), report(seed, 2), "seed {seed}");
    }
}

#[test]
fn the_longest_remaining_chain_starts_first() {
    let plan = serde_json::from_value(json!({"subtasks": [
        {"id": "leaf", "description": "x"},
        {"id": "root", "description": "y"},
        {"id": "child", "description": "{root}"},
    ]}));
    let request =
        JobRequest { query: "q".into(), max_parallel: Some(1), plan: plan.ok(), ..Default::default() };
    let mut job = Job::accept(request, "test", Timestamp::default()).unwrap();
    let started: Vec<_> =
        job.apply(claimed(), Timestamp::default()).unwrap().iter().map(|step| step.id).collect();
    assert_eq!(started, [StepId::Subtask(1)]);
}
