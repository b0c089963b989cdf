//! Seeded runs of the state machine over random graphs, outcomes, event orders and crashes.

use std::collections::HashSet;

use fastrand::Rng;

use super::*;
use crate::coverage::{Advice, AdvisedGap};
use crate::evidence::{Finding, Span};
use crate::plan::{PlanInput, SubtaskSpec, template};
use crate::request::{Limits, Objective, Strategy};
use crate::step::Assignment;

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
                _ => {}
            }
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
            spans: vec![Span::default()],
            ..Default::default()
        });
        research.outputs.push((name.clone(), format!("value of {name}")));
    }
    research
}

fn random_outcome(work: Work, rng: &mut Rng) -> Outcome {
    match work {
        Work::Plan => Outcome::Planned(None),
        Work::Research(assignment) => Outcome::Researched(Research {
            queries: assignment.query.iter().cloned().collect(),
            cut_short: (rng.u8(..8) == 0).then(|| CutShort::Failed(Notice::new("search_failed", "down"))),
            ..found(&assignment, |_| rng.u8(..3) > 0)
        }),
        Work::Write { topics, .. } => Outcome::Written(Draft::of_topics(&topics)),
        Work::Evaluate { .. } => Outcome::Evaluated(rng.bool().then(|| Advice {
            coverage: rng.f64(),
            should_continue: true,
            gaps: vec![AdvisedGap { question: format!("gap{}", rng.u8(..4)), critical: rng.bool() }],
        })),
        Work::ProposeQueries { gaps } => {
            Outcome::Proposed(gaps.iter().map(|_| vec![format!("q{}", rng.u8(..20))]).collect())
        }
        Work::Check { draft, .. } => Outcome::Checked(draft),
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
        let loaded = Job::restore(StoredJob {
            request: job.request.clone(),
            state: job.state.clone(),
            plan: self.plan.clone(),
            subtasks: self.subtasks.clone(),
            iterations: self.iterations.clone(),
            draft: self.draft.clone(),
        });
        let loaded = loaded.unwrap();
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
    Event::Claimed { analyst: "test".into() }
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
        let mut event = claimed();
        for turn in 0.. {
            assert!(turn < 300, "the job does not end");
            for step in job.apply(event, now).unwrap() {
                assert!(in_flight.iter().all(|other| other.id != step.id), "{} runs twice at once", step.id);
                if let Work::Research(assignment) = &step.work {
                    assert!(!finished.contains(&step.id), "{} runs again", step.id);
                    assert_may_start(&job, assignment);
                }
                in_flight.push(step);
            }
            disk.commit(&mut job);
            if job.state.status.has_ended() {
                break;
            }
            assert!((1..=job.request.max_parallel()).contains(&in_flight.len()));
            event = match rng.u8(..100) {
                0 => Event::Cancel,
                1 => Event::Finish,
                2..12 => {
                    (job, in_flight) = (disk.load(&job), vec![]);
                    claimed()
                }
                _ => {
                    let step = in_flight.swap_remove(rng.usize(..in_flight.len()));
                    finished.insert(step.id);
                    Event::StepFinished(step.id, random_outcome(step.work, &mut rng))
                }
            };
        }
        assert!(job.subtasks.iter().all(|subtask| subtask.status.has_ended()));
        assert_eq!(job.state.subtasks_done, job.subtasks.len());
        assert!(job.state.iteration <= job.request.max_iterations());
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
        let request = JobRequest { max_parallel: Some(20), ..random_request(&mut Rng::with_seed(seed)) };
        let mut job = Job::accept(request, "test", Timestamp::default()).unwrap();
        let mut order = Rng::with_seed(order_seed);
        let mut in_flight = job.apply(claimed(), Timestamp::default()).unwrap();
        while !in_flight.is_empty() {
            let step = in_flight.swap_remove(order.usize(..in_flight.len()));
            let outcome = match step.work {
                Work::Research(assignment) => {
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
