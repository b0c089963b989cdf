-- Reads messages, and gives each one's job a new epoch. A job that someone has locked is passed over,
-- so that a frozen process cannot block this one.
with message as materialized (
    select msg_id, read_ct,
        case when message ->> 'job' ~ '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' then (message ->> 'job')::uuid end job_id
    from pgmq.read($1, $2, $3, $4)
), wanted as (
    select message.*, exists (
        select from jobs where jobs.id = job_id and queue = $1 and message_id = msg_id
    ) is_current
    from message
), claimed as (
    update jobs set epoch = epoch + 1
    where id = any (array(
        select id from jobs
        where id = any (array(select job_id from wanted where is_current))
            and status in ('queued', 'running')
        for no key update skip locked
    ))
    returning id, epoch
)
select msg_id, read_ct, is_current, claimed.id, claimed.epoch
from wanted left join claimed on claimed.id = job_id and is_current
order by msg_id
