-- A new job with its first step, unless its tenant has $14 unfinished ones. It takes the parts that commit.sql takes.
-- With a lease of $15 seconds it is stored as claimed by $16. Otherwise it waits to be admitted, and the workers are told.
with job as (
    insert into jobs (id, status, state, plan, epoch, is_held, message_id,
        tenant, query, batch, metadata, request, setup, queue, idempotency_hash, request_hash, retry_of, holder)
    select id, status, state::json, plan::json, epoch, $15::float8 is not null,
        case when $15 is not null then (
            select pgmq.send($9, jsonb_build_object('job', id, 'batch', $5::text), null, clock_timestamp() + make_interval(secs => $15))
        ) end,
        $3, $4, $5, $6::json, $7::json, $8, $9, $10, $11, $12, case when $15 is not null then $16::integer end
    from unnest($1::step[]) step
    where (select count(*) from jobs where tenant = $3 and finished_at is null) < $14
    returning id, tenant, queue, message_id, false has_new_plan, 0 subtask_count
) /* parts */
select message_id, case when message_id is null then pg_notify('inquiro_queue', $13)::text end from job
