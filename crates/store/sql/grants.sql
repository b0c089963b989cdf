-- The statements that let role $1 run a node. Other programs' tables and queues may lie beside ours, so each is named.
with written (name) as (
    select unnest(string_to_array(
        'api_keys batch_grants batches calls collections commands documents events iterations jobs originals pages plan_versions sources subtasks '
        'schedules sessions shares sync_items syncs tenant_turns texts webhook_secrets webhooks', ' '))
    union all
    select 'pgmq.' || kind || queue from unnest($2::text[]) queue, unnest(array['q_', 'a_']) kind
), read (name) as (
    select unnest(array['_sqlx_migrations', 'pgmq.meta', 'pgmq.__pgmq_migrations'])
)
select format(
    'grant usage on schema %I, pgmq to %2$I; grant select, insert, update, delete on %3$s to %2$I; grant select on %4$s to %2$I',
    current_schema(), $1::text, (select string_agg(name, ', ') from written),
    (select string_agg(name, ', ') from read where to_regclass(name) is not null))
