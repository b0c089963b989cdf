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

-- Signing needs the secret itself, so unlike an API key it cannot be stored as a digest.
create table webhook_secrets (
    tenant     text primary key,
    secret     text not null,
    previous   text,
    rotated_at timestamptz not null default now()
);
