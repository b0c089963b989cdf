insert into webhooks (job_id, tenant, seq, type, url, body)
select job.id, job.tenant, new.* from job, jsonb_to_recordset(webhooks) new (seq integer, type text, url text, body text)
on conflict do nothing
