-- One step of each of several jobs, as one statement. The parts in commit/ that these steps need take the place
-- of the marker. Each hangs on `job`, which leaves out a job that its worker has lost, or that someone else has
-- locked. Storing a step twice is harmless, so it can be retried when its acknowledgement was lost.
with step as materialized (
    select * from jsonb_to_recordset($2::jsonb) step (
        id uuid, epoch bigint, number bigint, status text, state jsonb, plan jsonb, draft jsonb, report text, commands_done integer,
        has_ended boolean, keeps_lease boolean, delay float8, has_progress boolean, subtask_count integer, signal text,
        subtasks jsonb, plan_versions jsonb, sources jsonb, iterations jsonb, events jsonb, webhooks jsonb, calls jsonb
    )
), locked as materialized (
    select id, epoch, message_id from jobs where id = any ($1) for no key update skip locked
), job as (
    update jobs
    set status = step.status, state = step.state, plan = coalesce(step.plan, jobs.plan),
        draft = coalesce(step.draft, jobs.draft), report = coalesce(step.report::json, jobs.report),
        commands_done = step.commands_done, finished_at = case when has_ended then now() end,
        inheritance = case when not has_ended then inheritance end,
        message_id = case when keeps_lease then jobs.message_id end, is_held = is_held and keeps_lease,
        ready_at = case when keeps_lease then ready_at else now() + make_interval(secs => delay) end,
        crashes = case when has_progress then 0 else crashes end, last_write = array[step.epoch, number]
    from locked join step using (id, epoch)
    where jobs.id = locked.id and last_write < array[step.epoch, number]
    returning jobs.id, tenant, queue, locked.message_id old_message, step.plan is not null has_new_plan, has_ended,
        keeps_lease, subtask_count, signal, subtasks, plan_versions, sources, iterations, events, webhooks, calls
) /* parts */
select id, case when not keeps_lease and old_message is not null then pgmq.delete(queue, old_message) end,
    case when signal is not null then pg_notify('inquiro_jobs', signal)::text end
from job
