insert into plan_versions
select job.id, job.tenant, (item #>> '{plan,version}')::integer, item from job, jsonb_array_elements(plan_versions) item
on conflict do nothing
