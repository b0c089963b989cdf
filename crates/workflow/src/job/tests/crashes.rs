//! Each job is run twice: undisturbed, and with a crash at every commit.

use std::collections::BTreeSet;

use inquiro_report::Report;

use super::*;
use crate::depth::Depth;
use crate::plan::Grid;
use crate::step::Goal;

fn request_with_any_feature(rng: &mut Rng) -> JobRequest {
    let mut request = random_request(rng);
    request.depth = [Depth::Quick, Depth::Standard, Depth::Deep][rng.usize(..3)];
    if rng.u8(..3) == 0 {
        request.strategy =
            [Strategy::Auto, Strategy::Direct, Strategy::Incremental, Strategy::Dag][rng.usize(..4)];
        request.plan = None;
    }
    if rng.bool() {
        request.sources = serde_json::from_value(json!({"collections": ["own"], "web": ["brave"]})).unwrap();
    }
    if rng.u8(..4) == 0 {
        request.objective.must_answer = vec!["Who keeps it?".into()];
        request.output_schema = Some(json!({"type": "object", "properties": {"height": {"type": "string"}}}));
    }
    request
}

fn outcome(work: Work, rng: &mut Rng) -> Outcome {
    match work {
        Work::Plan(planning) if planning.reason.is_none() && rng.bool() => {
            let (grid, subtasks) =
                Grid::plan(&["Alder", "Birch"], &["height", "age"], Depth::Standard).unwrap();
            Outcome::Planned(Some(Proposal { grid: Some(grid), subtasks, ..Proposal::default() }))
        }
        Work::ChooseGoal(_) if rng.u8(..4) > 0 => {
            let question = format!("goal{}", rng.u16(..));
            let step =
                PlanStep { question: question.clone(), product: question.clone(), scope: String::new() };
            let subtasks = derive_subtasks(&[step], "", Strategy::Auto).unwrap();
            Outcome::Chose(Some(Goal { question, answers: vec![], subtasks }))
        }
        work => random_outcome(work, rng),
    }
}

/// What a person does to a job that waits for one.
fn answer(job: &Job, rng: &mut Rng) -> Event {
    match (job.state.status, rng.u8(..6)) {
        (Status::Queued, _) => claimed(),
        (_, 0) if job.reading() != Some(ReadingKind::Rewrite) => {
            let own = job
                .subtasks
                .iter()
                .filter(|subtask| subtask.is_planned())
                .map(|subtask| subtask.spec.clone());
            let added = SubtaskSpec {
                id: format!("added{}", job.plan.version),
                description: "added".into(),
                ..Default::default()
            };
            Event::Edit { version: None, plan: PlanInput { subtasks: own.chain([added]).collect() } }
        }
        (Status::Paused, _) => Event::Resume,
        (_, 1) => Event::Reject { version: None, feedback: Some("again".into()) },
        _ => Event::Approve { version: None, answers: vec![] },
    }
}

fn logged(job: &Job) -> impl Iterator<Item = String> {
    job.changes
        .events
        .iter()
        .filter(|event| event.kind != "job.resumed")
        .map(|event| format!("{} {}", event.kind, event.data))
}

/// Returns its report, and its events in order of their words: a worker that resumes a job skips sooner what is to be skipped.
fn run(
    job: &mut Job,
    seed: u64,
    crashes: bool,
    features: &mut BTreeSet<String>,
) -> (Option<Report>, Vec<String>) {
    let (mut rng, now) = (Rng::with_seed(seed), Timestamp::default());
    let (mut disk, mut in_flight, mut events) = (Disk::default(), Vec::<Step>::new(), Vec::new());
    for _ in 0..900 {
        let event = match rng.u8(..60) {
            _ if job.state.status != Status::Running => answer(job, &mut rng),
            0 => Event::Pause,
            1 => Event::Steer("be brief".into()),
            2 => Event::Outage(Notice::new("model_unavailable", "down")),
            3 if rng.u8(..4) == 0 => Event::Finish,
            _ => {
                let step = in_flight.remove(rng.usize(..in_flight.len()));
                features.extend(step.name.ends_with("/private").then(|| "private".into()));
                features.extend(format!("{:?}", step.work).split(['(', ' ']).next().map(str::to_owned));
                Event::StepFinished(step.id, outcome(step.work, &mut rng))
            }
        };
        let is_steering = matches!(event, Event::Steer(_));
        in_flight.extend(job.apply(event, now).unwrap());
        in_flight.sort_by(|one, other| one.name.cmp(&other.name));
        events.extend(logged(job));
        features.extend(job.changes.events.iter().map(|event| event.kind.clone()));
        features.extend(
            job.plan
                .grid
                .iter()
                .map(|_| "grid".into())
                .chain(job.plan.challenge.iter().map(|_| "challenge".into())),
        );
        let report = job.changes.report.clone();
        disk.commit(job);
        match job.state.status {
            status if status.has_ended() => {
                events.sort();
                return (report, events);
            }
            Status::Running if crashes => {
                *job = disk.load(job);
                let mut resumed = job.apply(claimed(), now).unwrap();
                resumed.sort_by(|one, other| one.name.cmp(&other.name));
                events.extend(logged(job));
                disk.commit(job);
                // The same steps with the same input make the same calls, and so find their stored results.
                let input = |step: &Step| {
                    // Guidance is for the steps that are yet to start, and one that starts again counts as such.
                    let guidance = Some(&step.guidance)
                        .filter(|_| !is_steering || matches!(step.id, StepId::Subtask(_)));
                    format!("{} {:?} {guidance:?} {:?}", step.name, step.label, step.work)
                };
                assert_eq!(
                    Vec::from_iter(resumed.iter().map(input)),
                    Vec::from_iter(in_flight.iter().map(input)),
                    "seed {seed}"
                );
                in_flight = resumed;
            }
            Status::Running => {}
            _ => (*job, in_flight) = (disk.load(job), vec![]),
        }
    }
    panic!("the job of seed {seed} does not end");
}

#[test]
fn a_crash_at_every_commit_changes_no_step_no_event_and_no_report() {
    let mut features = BTreeSet::new();
    for seed in 0..std::env::var("CRASH_SEEDS").map_or(150, |seeds| seeds.parse().unwrap()) {
        let mut job =
            Job::accept(request_with_any_feature(&mut Rng::with_seed(!seed)), "test", Timestamp::default())
                .unwrap();
        for turn in [seed, seed + 1_000_000] {
            let (report, events) = run(&mut job.clone(), turn, true, &mut features);
            let undisturbed = run(&mut job, turn, false, &mut features);
            assert_eq!(
                events.iter().zip(&undisturbed.1).find(|(own, other)| own != other),
                None,
                "seed {seed}"
            );
            assert_eq!((report, events), undisturbed, "seed {seed}");
            let request =
                JobRequest { query: "and then?".into(), ..JobRequest::default() }.inheriting(&job.given);
            let thread = Thread::of(&[job], &request);
            job = Job::follow_up(request, thread, "test", Timestamp::default()).unwrap();
        }
    }
    let wanted = "Understand WriteFromThread Plan ChooseGoal Critique Research WriteScript Compute Conclude Write Evaluate ProposeQueries Check private \
        grid challenge plan.revised plan.approved plan.extended subtask.expanded job.paused job.postponed job.finishing";
    assert_eq!(Vec::from_iter(wanted.split(' ').filter(|feature| !features.contains(*feature))), [""; 0]);
}
