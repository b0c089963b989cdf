delete from subtasks using job where has_new_plan and job_id = job.id and position >= subtask_count
