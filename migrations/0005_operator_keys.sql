-- An operator's key belongs to no tenant.
alter table api_keys alter column tenant drop not null;

-- Finds the job of a request that a client repeats with no idempotency key.
create index jobs_by_request on jobs (tenant, request_hash) where request_hash is not null and idempotency_hash is null;
