-- A key that was made before there were roles could do everything.
alter table api_keys add column role text not null default 'admin'
    constraint api_keys_role check (role in ('reader', 'member', 'admin'));

-- Links to a report. Revoking one deletes it.
create table shares (
    id         uuid primary key,
    job_id     uuid not null references jobs on delete cascade,
    hash       text not null unique,
    created_at timestamptz not null default now(),
    expires_at timestamptz not null
);

create index shares_by_job on shares (job_id);
create index shares_by_expiry on shares (expires_at);

-- People who have signed in through OpenID Connect.
create table sessions (
    hash       text primary key,
    tenant     text not null,
    role       text not null constraint sessions_role check (role in ('reader', 'member', 'admin')),
    name       text not null,
    expires_at timestamptz not null
);

create index sessions_by_expiry on sessions (expires_at);
