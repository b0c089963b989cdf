create table schedules (
    id         uuid primary key,
    tenant     text not null,
    name       text not null,
    settings   json not null,
    -- The collections that its request named, so that it keeps one that is renamed.
    pins       json not null,
    -- The statement that stores a run also moves this on, so a run starts once. Null when no time is left.
    next_at    timestamptz,
    -- Why the last run that was due did not start, and when it is tried again.
    error      jsonb,
    retry_at   timestamptz,
    created_at timestamptz not null default now(),
    unique (tenant, name)
);
create index schedules_due on schedules (next_at);
create index jobs_by_schedule on jobs ((setup #>> '{run,schedule_id}'), id) where setup #>> '{run,schedule_id}' is not null;

-- A batch that has one budget for all its jobs.
create table batches (
    tenant text not null,
    name   text not null,
    budget json not null,
    -- By the jobs that no longer have a grant.
    spent  json not null default '{}',
    primary key (tenant, name)
);

-- What a job may spend of its batch's budget, all told, while the worker of that epoch has it. It outlasts an erased job.
create table batch_grants (
    job_id  uuid primary key,
    tenant  text not null,
    batch   text not null,
    epoch   bigint not null,
    granted json not null,
    foreign key (tenant, batch) references batches on delete cascade
);
create index batch_grants_by_batch on batch_grants (tenant, batch);
