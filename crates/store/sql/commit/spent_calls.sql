delete from calls using job where has_ended and calls.job_id = job.id
