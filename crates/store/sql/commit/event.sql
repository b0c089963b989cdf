insert into events select job_id, tenant, number, body::json from new where part = 'event'
on conflict do nothing
