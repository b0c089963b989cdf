create index jobs_by_thread on jobs ((setup ->> 'thread')) where setup ->> 'thread' is not null;
