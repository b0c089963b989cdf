insert into iterations
select job.id, job.tenant, (item ->> 'iteration')::integer, item from job, jsonb_array_elements(iterations) item
on conflict do nothing
