insert into subtasks
select new.*
from job, jsonb_array_elements(job.subtasks) item,
    jsonb_populate_record(null::subtasks, item || jsonb_build_object('job_id', job.id, 'tenant', job.tenant)) new
on conflict (job_id, position) do update
set (id, kind, description, produces, consumes, dependencies, boundaries, suggested_tools, persona, query, target_gap,
        priority, script, subtasks, for_each, parent, status, wave, iteration, run, findings)
    = (excluded.id, excluded.kind, excluded.description, excluded.produces, excluded.consumes, excluded.dependencies,
        excluded.boundaries, excluded.suggested_tools, excluded.persona, excluded.query, excluded.target_gap,
        excluded.priority, excluded.script, excluded.subtasks, excluded.for_each, excluded.parent, excluded.status,
        excluded.wave, excluded.iteration, excluded.run, excluded.findings)
