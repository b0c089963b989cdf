-- Every text is stored once for its tenant, under its SHA-256. Documents and job sources point at it.
create table texts (
    tenant text not null,
    hash   text not null,
    text   text not null,
    primary key (tenant, hash)
);

create table collections (
    id         uuid primary key,
    tenant     text not null,
    name       text not null,
    -- Raised by each change. A job pins the version that it was accepted at.
    version    bigint not null default 0,
    created_at timestamptz not null default now(),
    unique (tenant, name)
);

-- One row for each version of a document. It is visible at versions from `added` up to, not including, `removed`.
create table documents (
    collection_id uuid not null references collections on delete cascade,
    tenant        text not null,
    id            text not null,
    -- Users' ids can be longer than an index entry may be.
    id_hash       text not null,
    added         bigint not null,
    removed       bigint,
    fingerprint   text not null,
    origin        text,
    text_hash     text not null,
    source        jsonb not null,
    primary key (collection_id, id_hash, added),
    foreign key (tenant, text_hash) references texts
);
create index documents_by_text on documents (tenant, text_hash);
create index documents_removed on documents (collection_id) where removed is not null;

create table jobs (
    id            uuid primary key,
    tenant        text not null,
    query         text not null,
    batch         text,
    -- json, not jsonb, where the order of a person's keys is worth keeping.
    metadata      json,
    request       json not null,
    setup         jsonb not null,
    status        text not null,
    state         jsonb not null,
    plan          jsonb,
    draft         jsonb,
    report        json,
    queue         text not null,
    -- Any other message for this job is dropped.
    message_id    bigint,
    -- Raised at each claim. Every write of a worker names the epoch that it claimed.
    epoch         bigint not null default 0,
    commands_sent integer not null default 0,
    commands_done integer not null default 0,
    constraint completed_jobs_have_a_report check (status <> 'completed' or report is not null)
) with (fillfactor = 70);
create index jobs_by_tenant on jobs (tenant, id);
create index jobs_by_status on jobs (tenant, status, id);
create index jobs_by_batch on jobs (tenant, batch, id) where batch is not null;

create table subtasks (
    job_id          uuid not null references jobs on delete cascade,
    tenant          text not null,
    position        integer not null,
    id              text not null,
    kind            text not null,
    description     text not null,
    produces        text[] not null,
    consumes        text[] not null,
    dependencies    text[] not null,
    boundaries      jsonb not null,
    suggested_tools text[] not null,
    persona         text,
    query           text,
    target_gap      text,
    priority        text,
    status          text not null,
    wave            integer not null,
    iteration       integer not null,
    run             jsonb not null,
    findings        jsonb not null,
    primary key (job_id, position)
);

-- What a job read.
create table sources (
    job_id    uuid not null references jobs on delete cascade,
    tenant    text not null,
    id        text not null,
    text_hash text not null,
    source    jsonb not null,
    primary key (job_id, id)
);
create index sources_by_text on sources (tenant, text_hash);

create table iterations (
    job_id    uuid not null references jobs on delete cascade,
    tenant    text not null,
    iteration integer not null,
    record    jsonb not null,
    primary key (job_id, iteration)
);

create table events (
    job_id uuid not null references jobs on delete cascade,
    tenant text not null,
    seq    integer not null,
    type   text not null,
    at     timestamptz not null,
    data   jsonb not null,
    primary key (job_id, seq)
);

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
