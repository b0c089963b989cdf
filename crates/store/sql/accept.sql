-- A new job with its first step, unless its tenant has $13 unfinished ones. It takes the parts that commit.sql takes.
-- With a lease of $14 seconds it is stored as claimed by $15. Otherwise it waits to be admitted.
with job as (
    insert into jobs (id, status, state, plan, epoch, is_held, message_id,
        tenant, query, batch, metadata, request, setup, queue, idempotency_hash, request_hash, retry_of, holder)
    select id, status, state::json, plan::json, epoch, $14::float8 is not null,
        case when $14 is not null then (
            select pgmq.send($9, jsonb_build_object('job', id, 'batch', $5::text), null, clock_timestamp() + make_interval(secs => $14))
        ) end,
        $3, $4, $5, $6::json, $7::json, $8, $9, $10, $11, $12, case when $14 is not null then $15::integer end
    from unnest($1::step[]) step
    where (select count(*) from jobs where tenant = $3 and finished_at is null) < $13
    returning id, tenant, queue, message_id, false has_new_plan, 0 subtask_count
) /* parts */
select message_id from job
