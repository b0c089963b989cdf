-- A collection that is kept equal to a site or a bucket.
create table syncs (
    collection_id uuid primary key references collections on delete cascade,
    tenant        text not null,
    settings      json not null,
    status        text not null default 'queued',
    -- When the next sync is due. Null while one is queued, or runs with none asked for after it.
    next_at       timestamptz default now(),
    -- Any other message for this collection is dropped.
    message_id    bigint,
    -- Raised at each claim. Every write of a worker names the epoch that it claimed.
    epoch         bigint not null default 0,
    -- Counts the syncs. One that is resumed keeps its number.
    run           bigint not null default 0,
    is_listed     boolean not null default false,
    added         bigint not null default 0,
    changed       bigint not null default 0,
    removed       bigint not null default 0,
    error         jsonb,
    ended_at      timestamptz
);
create index syncs_due on syncs (next_at) where message_id is null;

-- A page or an object that a sync knows of.
create table sync_items (
    collection_id uuid not null references syncs on delete cascade,
    tenant        text not null,
    id_hash       text not null,
    id            text not null,
    version       text,
    -- The last runs that listed it, and that checked it.
    listed_in     bigint not null,
    checked_in    bigint not null default 0,
    validators    jsonb,
    -- Of its text, which can stay the same when its bytes do not. Null for a page with no text.
    digest        text,
    gone_since    timestamptz,
    failure       jsonb,
    primary key (collection_id, id_hash)
);
create index sync_items_unchecked on sync_items (collection_id, checked_in);
