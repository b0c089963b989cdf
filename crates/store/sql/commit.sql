-- One step of a job, as one statement. Every part hangs on `job`, which is empty for a worker that has
-- lost the job. Running it twice is harmless, so it can be retried when its acknowledgement was lost.
with job as (
    update jobs
    set status = $3, state = $4, plan = coalesce($5, plan), draft = coalesce($6, draft),
        report = coalesce($7::json, report), commands_done = $8,
        finished_at = case when $14 then now() end, inheritance = case when not $14 then inheritance end,
        message_id = case when $15 then message_id end, is_held = is_held and $15,
        ready_at = case when $15 then ready_at else now() + make_interval(secs => $16) end,
        crashes = case when $17 then 0 else crashes end
    from (select message_id old_message from jobs where id = $1) before
    where id = $1 and epoch = $2
    returning id, tenant, queue, old_message
), subtask as (
    insert into subtasks
    select new.*
    from job, jsonb_array_elements($9) item,
        jsonb_populate_record(null::subtasks, item || jsonb_build_object('job_id', job.id, 'tenant', job.tenant)) new
    on conflict (job_id, position) do update
    set (id, kind, description, produces, consumes, dependencies, boundaries, suggested_tools, persona, query, target_gap,
            priority, script, subtasks, for_each, parent, status, wave, iteration, run, findings)
        = (excluded.id, excluded.kind, excluded.description, excluded.produces, excluded.consumes, excluded.dependencies,
            excluded.boundaries, excluded.suggested_tools, excluded.persona, excluded.query, excluded.target_gap,
            excluded.priority, excluded.script, excluded.subtasks, excluded.for_each, excluded.parent, excluded.status,
            excluded.wave, excluded.iteration, excluded.run, excluded.findings)
), dropped_subtask as (
    delete from subtasks using job where $5 is not null and job_id = job.id and position >= $18
), plan_version as (
    insert into plan_versions
    select job.id, job.tenant, (item #>> '{plan,version}')::integer, item from job, jsonb_array_elements($19) item
    on conflict do nothing
), source as (
    insert into sources
    select job.id, job.tenant, item.key, item.value ->> 'hash', item.value from job, jsonb_each($10) item
    on conflict do nothing
), iteration as (
    insert into iterations
    select job.id, job.tenant, (item ->> 'iteration')::integer, item from job, jsonb_array_elements($11) item
    on conflict do nothing
), event as (
    insert into events
    select job.id, job.tenant, new.*
    from job, jsonb_to_recordset($12) new (seq integer, type text, at timestamptz, data jsonb)
    on conflict do nothing
), webhook as (
    insert into webhooks (job_id, tenant, seq, type, url, body)
    select job.id, job.tenant, new.* from job, jsonb_to_recordset($20) new (seq integer, type text, url text, body text)
    on conflict do nothing
), call as (
    insert into calls
    select job.id, job.tenant, new.* from job, jsonb_to_recordset($13) new (step text, key text, result text)
    where not $14
    on conflict do nothing
), spent_calls as (
    delete from calls using job where $14 and calls.job_id = job.id
)
select case when not $15 and old_message is not null then pgmq.delete(queue, old_message) end,
    case when jsonb_array_length($12) > 0 then pg_notify('inquiro_jobs', id::text)::text end
from job
