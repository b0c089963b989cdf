insert into sources
select job.id, job.tenant, item.key, item.value ->> 'hash', item.value from job, jsonb_each(sources) item
on conflict do nothing
