select tenant, new.* from job join unnest($2::step_row[]) new on job_id = job.id
