insert into iterations select job_id, tenant, number, body::json from new where part = 'iteration'
on conflict do nothing
