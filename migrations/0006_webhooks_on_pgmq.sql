-- pgmq says when a webhook is due. The table keeps its body, and what became of it.
select pgmq.send('inquiro_webhooks', jsonb_build_object('job', job_id, 'seq', seq, 'tenant', jobs.tenant, 'queue', queue), due_at)
from webhooks join jobs on id = job_id
where due_at is not null
order by due_at;

drop index webhooks_due;
