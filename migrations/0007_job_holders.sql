-- The process that last claimed the job. It holds an advisory lock on this number for as long as it is connected.
alter table jobs add holder integer;
