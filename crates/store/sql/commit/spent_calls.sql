delete from calls where job_id = any (array(select id from job where has_ended))
