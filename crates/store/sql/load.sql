-- A whole job, from one snapshot.
select tenant, setup::text, commands_sent, commands_done, json_build_object(
    'request', request, 'state', state, 'plan', plan, 'draft', draft, 'inheritance', inheritance,
    'subtasks', (select coalesce(json_agg(record order by position), '[]') from subtasks where job_id = jobs.id),
    'iterations', (select coalesce(json_agg(record order by iteration), '[]') from iterations where job_id = jobs.id)
)::text
from jobs
where id = $1 and ($2::text is null or tenant = $2)
