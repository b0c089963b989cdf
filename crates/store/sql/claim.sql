-- Reads messages, and gives each one's job a new epoch. A job that someone has locked is passed over,
-- so that a frozen process cannot block this one. A suspect is not held until its worker really starts it.
with message as materialized (
    select msg_id, read_ct,
        case when message ->> 'job' ~ '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' then (message ->> 'job')::uuid end job_id
    from pgmq.read($1, $2, $3, $4)
), claimed as (
    update jobs set epoch = epoch + 1, holder = $6,
        crashes = crashes + was_held::integer, is_held = crashes + was_held::integer < $5
    from (
        select id free_id, is_held was_held from jobs
        where id = any (array(select job_id from message))
            and (id, message_id) in (select job_id, msg_id from message)
            and queue = $1 and status in ('queued', 'running')
        for no key update skip locked
    ) free
    where id = free_id
    returning id, message_id, epoch, crashes, was_held
)
select msg_id, read_ct, job_id, epoch, crashes, was_held
from message left join claimed on (claimed.id, claimed.message_id) = (job_id, msg_id)
order by msg_id
