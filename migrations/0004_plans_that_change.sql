alter table subtasks
    add column script text,
    add column subtasks jsonb not null default '[]',
    add column for_each text,
    -- The group or for_each subtask that it was made from.
    add column parent text;

-- The finished subtasks of the job that it is a rerun of. They go when it ends.
alter table jobs add column inheritance jsonb;

create table plan_versions (
    job_id  uuid not null references jobs on delete cascade,
    tenant  text not null,
    version integer not null,
    record  jsonb not null,
    primary key (job_id, version)
);
