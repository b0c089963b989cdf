insert into webhooks (job_id, tenant, seq, type, url, body)
select job_id, tenant, number, name, key, body from new where part = 'webhook'
on conflict do nothing
