-- The epoch and number of the last write. One that was given up on, and arrives after a later one, changes nothing.
alter table jobs add column last_write bigint[] not null default '{}';

update jobs set setup = setup || jsonb_build_object('budget', request -> 'budget') where request -> 'budget' is not null;
