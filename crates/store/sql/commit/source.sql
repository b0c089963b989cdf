insert into sources select job_id, tenant, name, key, body::json from new where part = 'source' on conflict do nothing
