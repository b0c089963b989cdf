//! Three workers under random faults. `FAULT_JOBS=500 FAULT_SEED=1 cargo test random_faults` is the long run.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use fastrand::Rng;
use inquiro_testkit::{Answer, ModelServer, Prompt, Service, Signal, Site};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{BINARY, each, planned};

const PAST_THE_LEASE: Duration = Duration::from_secs(13);
/// Every call of a job, each with one that starts only when its result is committed.
const FOLLOWED_BY: [(&str, &str); 7] = [
    ("research tower", "verdict tower"),
    ("verdict tower", "research height"),
    ("research height", "verdict height"),
    ("research keeper", "verdict keeper"),
    ("verdict height", "report"),
    ("verdict keeper", "report"),
    ("report", "coverage"),
];

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn job_request(n: u64) -> Value {
    let mut request = planned(
        &[("a", &format!("tower of isle{n}x")), ("b", "height of {a}"), ("c", "keeper of {a}")],
        json!({}),
    );
    request["query"] = json!(format!("Tell me about isle{n}x"));
    request
}

/// The job that a prompt is for, and which of its calls it is.
fn identify(prompt: &Prompt) -> (u64, String) {
    let question = prompt.question();
    let job = question.matches(char::is_numeric).collect::<String>().parse().unwrap();
    let thing = question.strip_prefix("What is the ").and_then(|rest| rest.split(' ').next());
    (job, thing.map_or(prompt.form.clone(), |thing| format!("{} {thing}", prompt.form)))
}

async fn open(mut site: Site, model: &ModelServer, jobs: u64, role: &str) -> (Site, Service) {
    let service = site.use_model(model).set("INQUIRO_MAX_RUNNING_JOBS", 8).serve_as(role).await;
    let fact = |n| {
        format!(
            "The tower of isle{n}x is Skarn{n}x. The height of Skarn{n}x is great. The keeper of Skarn{n}x is Ilse Varn."
        )
    };
    let facts: Vec<String> = (0..jobs).map(fact).collect();
    service.collect("facts", &Vec::from_iter(facts.iter().map(String::as_str))).await;
    (site, service)
}

/// As a careful client would: again and again under one key, until it is accepted.
async fn submit(api: &Service, n: u64) -> String {
    loop {
        let post = api.request("POST", "/v1/jobs").header("idempotency-key", n).json(&job_request(n));
        let reply = inquiro_testkit::Reply::of(post).await;
        if reply.status != 503 {
            return reply.ok()["id"].as_str().unwrap().to_owned();
        }
        sleep(Duration::from_millis(100)).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn random_faults_lose_no_job_change_no_report_and_repeat_no_committed_call() {
    let (jobs, mut rng) = (setting("FAULT_JOBS", 40), Rng::with_seed(setting("FAULT_SEED", 7)));
    let model = ModelServer::start(|prompt| {
        Answer::Slow(Duration::from_millis(150 + prompt.earlier as u64 * 37 % 400))
    })
    .await;
    let (mut site, api) = open(Site::with_own_cluster(BINARY).await, &model, jobs, "api").await;
    let mut workers = Vec::new();
    for slot in 0..3 {
        workers.push(site.set("INQUIRO_CONTACT", slot).serve_as("worker").await);
    }
    let submit_all = async {
        let mut ids = Vec::new();
        for n in 0..jobs {
            ids.push(submit(&api, n).await);
            sleep(Duration::from_millis(120)).await;
        }
        ids
    };
    let (mut faults, mut thaws) = (Vec::<&str>::new(), Vec::<(usize, Instant)>::new());
    let disturb = async {
        for _ in 0..jobs.div_ceil(50) {
            let mut round = ["kill", "freeze", "terminate", "restart", "kill", "terminate"];
            rng.shuffle(&mut round);
            let mut frozen = None;
            for fault in round {
                sleep(Duration::from_millis(rng.u64(300..1200))).await;
                let slot = rng
                    .choice(Vec::from_iter((0..3).filter(|slot| frozen.is_none_or(|(own, _)| own != *slot))))
                    .unwrap();
                match fault {
                    "restart" => site.database().interrupt(Duration::from_millis(rng.u64(..1000))).await,
                    "freeze" => {
                        workers[slot].signal(Signal::STOP);
                        frozen = Some((slot, tokio::time::Instant::now()));
                    }
                    _ => {
                        workers[slot].stop(if fault == "kill" { Signal::KILL } else { Signal::TERM }).await;
                        workers[slot] = site.set("INQUIRO_CONTACT", slot).serve_as("worker").await;
                    }
                }
                faults.push(fault);
            }
            let (slot, since) = frozen.unwrap();
            tokio::time::sleep_until(since + PAST_THE_LEASE).await;
            thaws.push((slot, Instant::now()));
            workers[slot].signal(Signal::CONT);
        }
    };
    let (ids, ()) = tokio::join!(submit_all, disturb);

    let calm_model = ModelServer::start(|_| Answer::Careful).await;
    let (_calm_site, calm) = open(Site::new(BINARY).await, &calm_model, jobs, "all").await;
    let mut takeovers = 0;
    for (n, id) in (0..).zip(&ids) {
        let (job, undisturbed) = tokio::join!(api.completed(id), calm.research(job_request(n)));
        assert_eq!(job["report"], undisturbed["report"]);
        assert_eq!(job["report"]["claims"].as_array().unwrap().len(), 3);
        let events = api.read(id, "/events?limit=1000").await["items"].take();
        assert_eq!(each(&events, "seq"), json!(Vec::from_iter(1..=events.as_array().unwrap().len())));
        let count =
            |kind: &str| events.as_array().unwrap().iter().filter(|event| event["type"] == kind).count();
        assert_eq!(["job.completed", "subtask.finished"].map(count), [1, 3]);
        takeovers += count("job.resumed");
    }
    assert_eq!(site.database().rows("select id from jobs").await.len() as u64, jobs);
    assert!(takeovers > 0, "no fault met a running job");

    let (mut seen, mut repeats, mut from_thawed) = (HashMap::<(u64, String), usize>::new(), 0, 0);
    for prompt in model.prompts(|_| true) {
        let (job, call) = identify(&prompt);
        let next = FOLLOWED_BY.iter().find(|(own, _)| *own == call).map(|(_, next)| next.to_string());
        if next.is_some_and(|next| seen.contains_key(&(job, next))) {
            // A request that was half sent when its worker froze arrives when that worker wakes.
            let agent = prompt.headers["user-agent"].to_str().unwrap();
            let is_thawing = |(slot, at): &(usize, Instant)| {
                agent.ends_with(&format!("({slot})"))
                    && (*at..*at + Duration::from_secs(1)).contains(&prompt.at)
            };
            assert!(thaws.iter().any(is_thawing), "job {job} repeated the committed call `{call}`");
            from_thawed += 1;
        }
        repeats += usize::from(*seen.entry((job, call)).and_modify(|count| *count += 1).or_insert(1) > 1);
    }
    assert_eq!(seen.len() as u64, jobs * 8);
    println!(
        "{jobs} jobs, {} faults, {takeovers} takeovers, {} calls, {repeats} repeated in flight, {from_thawed} late from a frozen worker",
        faults.len(),
        seen.len()
    );
}
