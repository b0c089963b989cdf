insert into subtasks select job_id, tenant, number, body::json from new where part = 'subtask'
on conflict (job_id, position) do update set record = excluded.record
