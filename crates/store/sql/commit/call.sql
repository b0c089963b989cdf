insert into calls
select job.id, job.tenant, new.* from job, jsonb_to_recordset(calls) new (step text, key text, result text)
where not has_ended
on conflict do nothing
