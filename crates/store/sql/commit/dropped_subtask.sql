delete from subtasks where job_id = any (array(select id from job where has_new_plan))
    and position >= (select subtask_count from job where id = job_id)
