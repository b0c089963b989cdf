//! A job's step in the form that `commit.sql` and `accept.sql` read, and those statements with the parts that it needs.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering};

use inquiro_evidence::Source;
use inquiro_workflow::announcement::announcements;
use inquiro_workflow::job::{Changes, Job};
use serde::Serialize;
use sqlx::postgres::PgArguments;
use sqlx::query::QueryScalar;
use sqlx::{AssertSqlSafe, FromRow, Postgres};
use uuid::Uuid;

use crate::Result;

/// Orders the writes of one epoch, which all come from one process.
static WRITES: AtomicI64 = AtomicI64::new(0);

macro_rules! parts {
    ($($name:literal)*) => {
        &[$(($name, concat!(", ", $name, " as (", include_str!(concat!("../sql/commit/", $name, ".sql")), ")"))),*]
    };
}

/// Postgres opens the table and indexes of every part in a statement, even one with no rows to write.
const PARTS: &[(&str, &str)] = parts!("new" "subtask" "dropped_subtask" "plan_version" "source" "iteration" "event" "webhook" "call" "spent_calls");

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct StoredCall {
    pub step: String,
    pub key: String,
    pub result: String,
}

#[derive(Clone, Copy)]
pub struct Commit<'a> {
    pub job: &'a Job,
    pub changes: &'a Changes,
    pub calls: &'a [StoredCall],
    pub commands_done: i32,
    /// A step or a paid call has ended, which clears the job of its earlier crashes.
    pub has_progress: bool,
    /// Otherwise the job loses its message, and gets a new one when it can go on.
    pub keeps_lease: bool,
}

impl<'a> Commit<'a> {
    pub fn of(job: &'a Job, changes: &'a Changes, commands_done: i32) -> Self {
        Self { job, changes, calls: &[], commands_done, has_progress: false, keeps_lease: false }
    }
}

/// What changes in the job's own row.
#[derive(sqlx::Type)]
#[sqlx(type_name = "step")]
struct Head {
    id: Uuid,
    epoch: i64,
    number: i64,
    status: String,
    state: String,
    plan: Option<String>,
    draft: Option<String>,
    report: Option<String>,
    commands_done: i32,
    has_ended: bool,
    keeps_lease: bool,
    delay: f64,
    has_progress: bool,
    subtask_count: i32,
}

/// A row of another table. The part that it names says what `number`, `name` and `key` stand for.
#[derive(Default, sqlx::Type)]
#[sqlx(type_name = "step_row")]
struct Row {
    job_id: Uuid,
    part: String,
    number: i32,
    name: String,
    key: String,
    body: String,
}

pub(crate) struct Step {
    head: Head,
    rows: Vec<Row>,
}

fn encoded(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value).map_err(|error| sqlx::Error::Encode(error.into()))?)
}

impl Step {
    pub fn of(commit: Commit<'_>, id: Uuid, epoch: i64) -> Result<Self> {
        let Commit { job, changes, commands_done, has_progress, keeps_lease, .. } = commit;
        let head = Head {
            id,
            epoch,
            number: WRITES.fetch_add(1, Ordering::Relaxed),
            status: job.state.status.to_string(),
            state: encoded(&job.state)?,
            plan: changes.plan.then(|| encoded(&job.plan)).transpose()?,
            draft: changes.draft.then(|| encoded(&job.draft)).transpose()?,
            report: changes.report.as_ref().map(encoded).transpose()?,
            commands_done,
            has_ended: job.state.status.has_ended(),
            keeps_lease,
            delay: changes.delay.as_secs_f64(),
            has_progress,
            subtask_count: job.subtasks.len() as i32,
        };
        Ok(Self { head, rows: rows(commit, id)? })
    }

    pub fn job(&self) -> Uuid {
        self.head.id
    }

    pub fn bytes(&self) -> usize {
        let Head { state, plan, draft, report, .. } = &self.head;
        let texts = [plan, draft, report].into_iter().flatten().chain(self.rows.iter().map(|row| &row.body));
        state.len() + texts.map(String::len).sum::<usize>()
    }

    fn needs(&self, part: &str) -> bool {
        match part {
            "new" => !self.rows.is_empty(),
            "dropped_subtask" => self.head.plan.is_some(),
            "spent_calls" => self.head.has_ended,
            _ => self.rows.iter().any(|row| row.part == part),
        }
    }
}

fn rows(Commit { job, changes, calls, .. }: Commit<'_>, job_id: Uuid) -> Result<Vec<Row>> {
    let numbered = |part: &str, number: u32, body| Row {
        job_id,
        part: part.into(),
        number: number as i32,
        body,
        ..Row::default()
    };
    let named = |part: &str, name: &str, key: &str, body| Row {
        name: name.into(),
        key: key.into(),
        ..numbered(part, 0, body)
    };
    let (mut rows, mut sources) = (Vec::new(), BTreeMap::<&str, &Source>::new());
    for subtask in changes.subtasks.iter().map(|position| &job.subtasks[*position]) {
        rows.push(numbered("subtask", subtask.position as u32, encoded(subtask)?));
        let cited = subtask.findings.iter().flat_map(|finding| &finding.spans).map(|span| &span.source);
        sources.extend(
            subtask
                .run
                .sources
                .iter()
                .chain(cited)
                .chain(subtask.run.nearest.iter().map(|span| &span.source))
                .map(|source| (source.id(), source)),
        );
    }
    for (id, source) in sources {
        rows.push(named("source", id, &source.hash, encoded(source)?));
    }
    for version in &changes.plan_versions {
        rows.push(numbered("plan_version", version.plan.version, encoded(version)?));
    }
    for iteration in &changes.iterations {
        rows.push(numbered("iteration", iteration.iteration, encoded(iteration)?));
    }
    for event in &changes.events {
        rows.push(numbered("event", event.seq, encoded(event)?));
    }
    for webhook in announcements(&job_id.to_string(), job, changes) {
        rows.push(Row {
            number: webhook.seq as i32,
            ..named("webhook", webhook.kind, webhook.url, webhook.body)
        });
    }
    if !job.state.status.has_ended() {
        rows.extend(calls.iter().map(|call| named("call", &call.step, &call.key, call.result.clone())));
    }
    Ok(rows)
}

/// `sql` with its parts, and with the steps bound as its first two parameters.
pub(crate) fn statement<'a, T>(sql: &str, steps: &'a [Step]) -> QueryScalar<'a, Postgres, T, PgArguments>
where
    (T,): for<'row> FromRow<'row, sqlx::postgres::PgRow>,
{
    let needed = PARTS.iter().filter(|(part, _)| steps.iter().any(|step| step.needs(part)));
    let parts: String = needed.map(|(_, sql)| *sql).collect();
    sqlx::query_scalar(AssertSqlSafe(sql.replace("/* parts */", &parts)))
        .bind(Vec::from_iter(steps.iter().map(|step| &step.head)))
        .bind(Vec::from_iter(steps.iter().flat_map(|step| &step.rows)))
}
