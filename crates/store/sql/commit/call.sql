insert into calls select job_id, tenant, name, key, body from new where part = 'call' on conflict do nothing
