-- One step of each of several jobs, as one statement. The parts in commit/ that these steps need take the place
-- of the marker. Each hangs on `job`, which leaves out a job that its worker has lost, or that someone else has
-- locked. Storing a step twice is harmless, so it can be retried when its acknowledgement was lost.
with job as (
    update jobs
    set status = step.status, state = step.state::json, plan = coalesce(step.plan::json, jobs.plan),
        draft = coalesce(step.draft::json, jobs.draft), report = coalesce(step.report::json, jobs.report),
        commands_done = step.commands_done, finished_at = case when has_ended then now() end,
        inheritance = case when not has_ended then inheritance end,
        message_id = case when keeps_lease then message_id end, is_held = is_held and keeps_lease,
        ready_at = case when keeps_lease then ready_at else now() + make_interval(secs => delay) end,
        crashes = case when has_progress then 0 else crashes end, last_write = array[step.epoch, number]
    from unnest($1::step[]) step, lateral (
        select id, message_id old_message from jobs where (id, epoch) = (step.id, step.epoch) for no key update skip locked
    ) locked
    where jobs.id = locked.id and last_write < array[step.epoch, number]
    returning jobs.id, tenant, queue, old_message, step.plan is not null has_new_plan, has_ended, keeps_lease, subtask_count
) /* parts */
select id, case when not keeps_lease and old_message is not null then pgmq.delete(queue, old_message) end from job
