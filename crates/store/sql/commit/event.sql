insert into events
select job.id, job.tenant, new.*
from job, jsonb_to_recordset(events) new (seq integer, type text, at timestamptz, data jsonb)
on conflict do nothing
