insert into plan_versions select job_id, tenant, number, body::json from new where part = 'plan_version'
on conflict do nothing
