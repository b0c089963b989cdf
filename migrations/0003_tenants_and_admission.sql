create table api_keys (
    id         uuid primary key,
    tenant     text not null,
    hash       text not null unique,
    -- The key's first characters, by which a person can tell which one it is.
    hint       text not null,
    created_at timestamptz not null default now(),
    revoked_at timestamptz
);

-- Signing needs the secret itself, so unlike an API key it cannot be stored as a digest.
create table webhook_secrets (
    tenant     text primary key,
    secret     text not null,
    previous   text,
    rotated_at timestamptz not null default now()
);

create table tenant_turns (
    tenant      text primary key,
    admitted_at timestamptz not null
);

create index jobs_waiting on jobs (queue, tenant, id) where status in ('queued', 'running') and message_id is null;
create index jobs_admitted on jobs (queue, tenant) where message_id is not null;

-- Gives messages to as many waiting jobs as a worker has `free` slots for, and returns how many it can now read.
-- The tenant with the fewest running jobs goes first, and of equals the one that has waited longest for a turn.
create function admit_jobs(queue_name text, free integer, tenant_cap integer, wanted jsonb) returns integer
language plpgsql as $$
declare
    readable integer;
    admitted integer;
begin
    -- One admission at a time keeps the cap exact. One that a crash loses is simply made again.
    perform pg_advisory_xact_lock(hashtext('inquiro admission'), 0), set_config('synchronous_commit', 'off', true);
    execute format('select count(*) from (select from pgmq.%I where vt <= clock_timestamp() and message @> $1 limit $2) m',
        'q_' || queue_name) into readable using wanted, free;
    with recursive waiting as (
        select min(tenant) tenant from jobs
        where queue = queue_name and status in ('queued', 'running') and message_id is null
        union all
        select (
            select min(tenant) from jobs
            where queue = queue_name and status in ('queued', 'running') and message_id is null and tenant > waiting.tenant
        ) from waiting where tenant is not null
    ), chosen as (
        select job.id
        from waiting
            left join tenant_turns turn using (tenant),
            lateral (
                select count(*) running from jobs where queue = queue_name and tenant = waiting.tenant and message_id is not null
            ) load,
            lateral (
                select id from jobs
                where queue = queue_name and tenant = waiting.tenant and status in ('queued', 'running') and message_id is null
                    and ready_at <= now() and jsonb_build_object('job', id, 'batch', batch) @> wanted
                order by id limit greatest(least(free - readable, tenant_cap - running), 0)
                for no key update skip locked
            ) job
        order by running + row_number() over (partition by waiting.tenant order by job.id), turn.admitted_at nulls first, job.id
        limit free - readable
    ), sent as (
        update jobs set message_id = (select pgmq.send(queue_name, jsonb_build_object('job', jobs.id, 'batch', jobs.batch)))
        where id = any (array(select id from chosen))
        returning tenant
    ), turns as (
        insert into tenant_turns select distinct tenant, statement_timestamp() from sent
        on conflict (tenant) do update set admitted_at = excluded.admitted_at
    )
    select count(*) into admitted from sent;
    return readable + admitted;
end
$$;
