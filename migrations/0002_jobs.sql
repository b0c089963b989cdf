-- What a step writes is json, not jsonb: Postgres stores it as it comes, and keeps the order of a person's keys.
create table jobs (
    id               uuid primary key,
    tenant           text not null,
    query            text not null,
    batch            text,
    metadata         json,
    request          json not null,
    setup            jsonb not null,
    idempotency_hash text,
    request_hash     text,
    -- The first job of its row in a batch, when it is a retry.
    retry_of         uuid,
    is_retried       boolean not null default false,
    queue            text not null,
    -- Any other message for this job is dropped.
    message_id       bigint,
    -- From when it may be admitted.
    ready_at         timestamptz not null default now(),
    -- Raised at each claim. Every write of a worker names the epoch that it claimed.
    epoch            bigint not null default 0,
    -- The epoch and number of the last write. One that was given up on, and arrives after a later one, changes nothing.
    last_write       bigint[] not null default '{}',
    -- A worker has claimed it and not given it back. A claim that finds this set follows a crash.
    is_held          boolean not null default false,
    -- Such crashes since it last made progress.
    crashes          integer not null default 0,
    commands_sent    integer not null default 0,
    commands_done    integer not null default 0,
    finished_at      timestamptz,
    -- The finished subtasks of the job that it is a rerun of. They go when it ends.
    inheritance      json,
    status           text not null,
    state            json not null,
    plan             json,
    draft            json,
    report           json,
    constraint completed_jobs_have_a_report check (status <> 'completed' or report is not null)
) with (fillfactor = 70);
-- These two conditions always hold. They keep a plan that is made while the table is small from walking either index to find an id.
create index jobs_by_tenant on jobs (tenant, id) where tenant is not null;
create index jobs_by_status on jobs (tenant, status, id) where status is not null;
create index jobs_by_batch on jobs (tenant, batch, id) where batch is not null;
create index jobs_unfinished on jobs (tenant) where finished_at is null;
create index jobs_by_end on jobs (finished_at) where finished_at is not null;
create unique index jobs_by_idempotency_key on jobs (tenant, idempotency_hash) where idempotency_hash is not null;

create table subtasks (
    job_id   uuid not null references jobs on delete cascade,
    tenant   text not null,
    position integer not null,
    -- What it produces and consumes, its boundaries, its run and its findings.
    record   json not null,
    primary key (job_id, position)
);

create table plan_versions (
    job_id  uuid not null references jobs on delete cascade,
    tenant  text not null,
    version integer not null,
    record  json not null,
    primary key (job_id, version)
);

create table iterations (
    job_id    uuid not null references jobs on delete cascade,
    tenant    text not null,
    iteration integer not null,
    record    json not null,
    primary key (job_id, iteration)
);

create table events (
    job_id uuid not null references jobs on delete cascade,
    tenant text not null,
    seq    integer not null,
    record json not null,
    primary key (job_id, seq)
);

-- What a job read.
create table sources (
    job_id    uuid not null references jobs on delete cascade,
    tenant    text not null,
    id        text not null,
    text_hash text not null,
    source    json not null,
    primary key (job_id, id)
);
create index sources_by_text on sources (tenant, text_hash);

-- The results of outside calls, so that a step that is run again replays them. They go when the job ends.
create table calls (
    job_id uuid not null references jobs on delete cascade,
    tenant text not null,
    step   text not null,
    key    text not null,
    result text not null,
    primary key (job_id, step, key)
);

create table commands (
    job_id  uuid not null references jobs on delete cascade,
    tenant  text not null,
    seq     integer not null,
    command jsonb not null,
    primary key (job_id, seq)
);

-- One row for each event that a job's `webhook_url` is to hear of, written in the statement that stores the event.
create table webhooks (
    job_id       uuid not null references jobs on delete cascade,
    tenant       text not null,
    seq          integer not null,
    type         text not null,
    url          text not null,
    -- text, because the signature covers these very bytes.
    body         text not null,
    attempts     integer not null default 0,
    -- Null once it has been delivered or given up.
    due_at       timestamptz default now(),
    delivered_at timestamptz,
    last_error   text,
    primary key (job_id, seq)
);
create index webhooks_due on webhooks (due_at) where due_at is not null;

-- The parameters of the statements that store steps. No table holds them.
create type step as (
    id uuid, epoch bigint, number bigint, status text, state text, plan text, draft text, report text,
    commands_done integer, has_ended boolean, keeps_lease boolean, delay float8, has_progress boolean, subtask_count integer
);
create type step_row as (job_id uuid, part text, number integer, name text, key text, body text);
