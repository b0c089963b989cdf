//! Agents on three workers under random faults. docs/quality.md has the command for the long run.
//!
//! `FAULT_DISKS` names two small file systems that the test may fill: one for Postgres, and one for a worker's indexes.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use fastrand::Rng;
use futures::{StreamExt, stream};
use inquiro_testkit::{Answer, ModelServer, Prompt, Service, Signal, Site, eventually};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{BINARY, each, planned, text};

const PAST_THE_LEASE: Duration = Duration::from_secs(13);
/// Every call of a job, each with one that starts only when its result is committed.
const FOLLOWED_BY: [(&str, &str); 8] = [
    ("tower 0", "tower 1"),
    ("tower 1", "height 0"),
    ("height 0", "height 1"),
    ("keeper 0", "keeper 1"),
    ("height 1", "prose"),
    ("keeper 1", "prose"),
    ("prose", "coverage"),
    ("coverage", "verdicts"),
];

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Every fifth job has too little to finish, or just enough. The first is short whatever the faults do.
fn budget(n: u64) -> Option<u64> {
    n.is_multiple_of(5).then_some(3500 + n * 397 % 20_000)
}

fn job_request(n: u64) -> Value {
    let subtasks = [("a", &*format!("tower of isle{n}x")), ("b", "height of {a}"), ("c", "keeper of {a}")];
    planned(
        &subtasks,
        json!({"query": format!("Tell me about isle{n}x"), "budget": {"tokens": budget(n)}, "max_iterations": 1}),
    )
}

/// A researcher that searches once, and then reports.
fn agent(prompt: &Prompt) -> Answer {
    match (prompt.form.as_str(), prompt.turn()) {
        ("research", 0) => {
            Answer::Calls(vec![("search", json!({"queries": [prompt.question().rsplit(' ').next()]}))])
        }
        ("research", _) => {
            Answer::Calls(vec![("finish", json!({"findings": prompt.careful_reply()["findings"]}))])
        }
        _ => Answer::Careful,
    }
}

/// The job that a prompt is for, and which of its calls it is.
fn identify(prompt: &Prompt) -> (u64, String) {
    let question = prompt.question();
    let about = if question.is_empty() { &prompt.user } else { question };
    let job = about
        .split(|c: char| !c.is_alphanumeric())
        .find_map(|word| word.trim_start_matches(char::is_alphabetic).strip_suffix('x')?.parse().ok())
        .unwrap();
    let thing = question.strip_prefix("What is the ").and_then(|rest| rest.split(' ').next());
    (job, thing.map_or(prompt.form.clone(), |thing| format!("{thing} {}", prompt.turn())))
}

async fn open(mut site: Site, model: &ModelServer, jobs: u64) -> (Site, Service) {
    site.use_model(model).set("INQUIRO_MODEL_CONTEXT", 200_000).set("INQUIRO_MAX_RUNNING_JOBS", 16);
    site.set("INQUIRO_OUTAGE_SECONDS", 600)
        .set("INQUIRO_TENANT_REQUESTS_PER_SECOND", 0)
        .set("RUST_LOG", "warn,inquiro::commands=info");
    let service = site.serve_as("api").await;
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

async fn worker(site: &mut Site, slot: usize, folder: &Path) -> Service {
    site.set("INQUIRO_CONTACT", slot).set("INQUIRO_DATA_DIR", folder.display()).serve_as("worker").await
}

fn is_from(prompt: &Prompt, slot: usize) -> bool {
    prompt.headers["user-agent"].to_str().unwrap().ends_with(&format!("({slot})"))
}

fn damage_index(folder: &Path, rng: &mut Rng) {
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let Some(file) = rng.choice(Vec::from_iter(
        files.filter(|file| file.metadata().is_ok_and(|own| own.is_file() && own.len() > 0)),
    )) else {
        return;
    };
    // The worker may be replacing it just now.
    let _ = match rng.u8(..3) {
        0 => std::fs::remove_file(file.path()),
        1 => std::fs::write(file.path(), ""),
        _ => {
            std::fs::read(file.path()).and_then(|bytes| std::fs::write(file.path(), vec![0x55; bytes.len()]))
        }
    };
}

/// It keeps taking what others free, for three seconds.
async fn fill(disk: PathBuf) {
    let fill = move || {
        let (mut filler, block) = (File::create(disk.join("filler")).unwrap(), vec![1; 4 << 20]);
        while filler.write_all(&block).is_ok() {}
        let since = Instant::now();
        while since.elapsed() < Duration::from_secs(3) {
            while filler.write_all(&block).is_ok() {}
            std::thread::sleep(Duration::from_millis(5));
        }
        std::fs::remove_file(disk.join("filler")).unwrap();
    };
    tokio::task::spawn_blocking(fill).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn random_faults_lose_no_job_change_no_report_repeat_no_committed_call_and_pass_no_budget() {
    let (jobs, mut rng) = (setting("FAULT_JOBS", 40), Rng::with_seed(setting("FAULT_SEED", 7)));
    let disks: Vec<PathBuf> =
        std::env::var_os("FAULT_DISKS").iter().flat_map(std::env::split_paths).collect();
    let late = |prompt: &Prompt| {
        Answer::Late(Duration::from_millis(150 + prompt.earlier as u64 * 37 % 400), agent(prompt).into())
    };
    let model = ModelServer::start(late).await;
    let (mut site, api) =
        open(Site::with_own_cluster(BINARY, disks.first().map(PathBuf::as_path)).await, &model, jobs).await;
    let folders = [0, 1, 2].map(|slot| {
        disks.get(1).filter(|_| slot == 0).map_or(site.path(), |disk| disk).join(format!("worker {slot}"))
    });
    let mut workers = Vec::new();
    for (slot, folder) in folders.iter().enumerate() {
        workers.push(worker(&mut site, slot, folder).await);
    }
    let (wanted, done) = (setting("FAULT_COUNT", 7), Cell::new(0));
    let submit_all = async {
        let mut ids = Vec::new();
        for n in 0..jobs {
            // So that every fault meets jobs, however fast the machine is.
            eventually("the next fault", async || (n * wanted <= (done.get() + 2) * jobs).then_some(()))
                .await;
            ids.push(submit(&api, n).await);
            sleep(Duration::from_millis(100)).await;
        }
        ids
    };
    let (mut faults, mut thaws) = (HashMap::<&str, u64>::new(), Vec::<(usize, Instant)>::new());
    let disturb = async {
        while done.get() < wanted {
            let mut round = vec!["kill", "freeze", "terminate", "restart", "kill", "terminate", "damage"];
            round.extend(["full database disk", "full index disk"].iter().take(disks.len()));
            rng.shuffle(&mut round);
            let mut frozen = None;
            for fault in round {
                sleep(Duration::from_millis(rng.u64(300..1200))).await;
                // One worker may have taken all the jobs, so the fault goes to the one that called the model last.
                let awake = (0..3).filter(|slot| frozen.is_none_or(|(own, _)| own != *slot));
                let prompts = model.prompts(|_| true);
                let slot =
                    awake.max_by_key(|slot| prompts.iter().rposition(|own| is_from(own, *slot))).unwrap();
                match fault {
                    "restart" => site.database().interrupt(Duration::from_millis(rng.u64(..1000))).await,
                    "freeze" => {
                        workers[slot].signal(Signal::STOP);
                        frozen = Some((slot, tokio::time::Instant::now()));
                    }
                    "damage" => damage_index(&folders[slot], &mut rng),
                    "full database disk" => {
                        fill(disks[0].clone()).await;
                        let is_ready = async || {
                            (site.database().revive().await && api.send("GET", "/readyz").await.status == 200)
                                .then_some(())
                        };
                        eventually("Postgres", is_ready).await;
                    }
                    "full index disk" => {
                        // With its index gone, it has to write.
                        let _ = std::fs::remove_dir_all(folders[0].join("index"));
                        fill(disks[1].clone()).await;
                    }
                    _ => drop(
                        workers[slot].stop(if fault == "kill" { Signal::KILL } else { Signal::TERM }).await,
                    ),
                }
                *faults.entry(fault).or_default() += 1;
                done.set(done.get() + 1);
                // A file that is cut while it is mapped ends a worker too.
                sleep(Duration::from_millis(100)).await;
                for (slot, own) in workers.iter_mut().enumerate() {
                    if own.has_ended() {
                        *own = worker(&mut site, slot, &folders[slot]).await;
                    }
                }
            }
            let (slot, since) = frozen.unwrap();
            tokio::time::sleep_until(since + PAST_THE_LEASE).await;
            thaws.push((slot, Instant::now()));
            workers[slot].signal(Signal::CONT);
        }
    };
    let (ids, ()) = tokio::join!(submit_all, disturb);

    // The same jobs all at once, which keeps both workers as busy as they can be.
    let calm_model = ModelServer::start(agent).await;
    let (calm_site, calm) = open(Site::new(BINARY).await, &calm_model, jobs).await;
    let _calm_workers = [calm_site.serve_as("worker").await, calm_site.serve_as("worker").await];
    let calm_ids: Vec<String> = stream::iter(0..jobs).map(|n| submit(&calm, n)).buffered(8).collect().await;
    let (mut billed, mut short) = (HashMap::<u64, u64>::new(), 0);
    let prompts = model.prompts(|_| true);
    for prompt in &prompts {
        *billed.entry(identify(prompt).0).or_default() +=
            prompt.envelope("")["usage"]["prompt_tokens"].as_u64().unwrap();
    }
    let mut takeovers = 0;
    for (n, (id, calm_id)) in (0..).zip(ids.iter().zip(&calm_ids)) {
        let (job, undisturbed) = tokio::join!(api.completed(id), calm.completed(calm_id));
        let events = api.read(id, "/events?limit=1000").await["items"].take();
        assert_eq!(each(&events, "seq"), json!(Vec::from_iter(1..=events.as_array().unwrap().len())));
        let count =
            |kind: &str| events.as_array().unwrap().iter().filter(|event| event["type"] == kind).count();
        assert_eq!(["job.completed", "subtask.finished"].map(count), [1, 3]);
        takeovers += count("job.resumed");
        let Some(budget) = budget(n) else {
            assert_eq!(job["report"], undisturbed["report"]);
            assert_eq!(job["report"]["claims"].as_array().unwrap().len(), 3);
            continue;
        };
        let used = ["input_tokens", "output_tokens"].map(|kind| job["usage"][kind].as_u64().unwrap());
        assert!(
            (used[0] + used[1]).max(billed.get(&n).map_or(0, |tokens| tokens + used[1])) <= budget,
            "{job}"
        );
        short += usize::from(text(&job["stop_reason"]) == "budget_exhausted");
    }
    assert_eq!(site.database().rows("select id from jobs").await.len() as u64, jobs);
    assert!(takeovers > 0, "no fault met a running job");
    assert!(short > 0, "no job met its budget");
    assert_eq!(
        calm_site.database().rows("select id from jobs where epoch > 1").await,
        [""; 0],
        "a live worker lost a job"
    );

    let (mut seen, mut repeats, mut from_thawed) = (HashMap::<(u64, String), usize>::new(), 0, 0);
    for prompt in &prompts {
        let (job, call) = identify(prompt);
        let next = FOLLOWED_BY.iter().find(|(own, _)| *own == call).map(|(_, next)| next.to_string());
        if next.is_some_and(|next| seen.contains_key(&(job, next))) {
            // A request that was half sent when its worker froze arrives when that worker wakes.
            let is_thawing = |(slot, at): &(usize, Instant)| {
                is_from(prompt, *slot) && (*at..*at + Duration::from_secs(1)).contains(&prompt.at)
            };
            assert!(thaws.iter().any(is_thawing), "job {job} repeated the committed call `{call}`");
            from_thawed += 1;
        }
        repeats += usize::from(*seen.entry((job, call)).and_modify(|count| *count += 1).or_insert(1) > 1);
    }
    let of_second = Vec::from_iter(prompts.iter().map(identify).filter(|(job, _)| *job == 1));
    assert_eq!(seen.keys().filter(|(job, _)| *job == 1).count(), FOLLOWED_BY.len() + 1, "{of_second:?}");
    println!(
        "{jobs} jobs, {faults:?}, {takeovers} takeovers, {short} stopped by their budget, {} calls, {repeats} repeated in flight, \
         {from_thawed} late from a frozen worker",
        seen.len()
    );
}
