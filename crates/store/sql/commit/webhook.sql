insert into webhooks (job_id, tenant, seq, type, url, body)
select job_id, tenant, number, name, key, body from new where part = 'webhook'
on conflict do nothing
returning (select pgmq.send('inquiro_webhooks', jsonb_build_object('job', job_id, 'seq', seq, 'tenant', tenant, 'queue', (
    select queue from job where job.id = job_id))))
