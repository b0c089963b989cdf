-- Every text is stored once for its tenant, under its SHA-256. Documents, pages and job sources point at it.
create table texts (
    tenant text not null,
    hash   text not null,
    text   text not null,
    primary key (tenant, hash)
);

create table collections (
    id         uuid primary key,
    tenant     text not null,
    -- Without a name it has been deleted, and stays only for the unfinished jobs that pinned it.
    name       text,
    -- Raised by each change. A job pins the version that it was accepted at.
    version    bigint not null default 0,
    created_at timestamptz not null default now(),
    -- Raised whenever documents are erased, so that each node knows to erase them from its index.
    purges     bigint not null default 0,
    unique (tenant, name)
);

-- One row for each version of a document. It is visible at versions from `added` up to, not including, `removed`.
create table documents (
    collection_id uuid not null references collections on delete cascade,
    tenant        text not null,
    id            text not null,
    -- Users' ids can be longer than an index entry may be.
    id_hash       text not null,
    added         bigint not null,
    removed       bigint,
    fingerprint   text not null,
    origin        text,
    text_hash     text not null,
    source        jsonb not null,
    primary key (collection_id, id_hash, added),
    foreign key (tenant, text_hash) references texts
);
create index documents_by_text on documents (tenant, text_hash);
create index documents_removed on documents (collection_id) where removed is not null;

-- Fetched pages, shared by the jobs and nodes of a tenant until they expire.
create table pages (
    tenant     text not null,
    -- URLs can be longer than an index entry may be.
    url_hash   text not null,
    text_hash  text not null,
    source     jsonb not null,
    links      jsonb not null,
    fetched_at timestamptz not null default now(),
    primary key (tenant, url_hash),
    foreign key (tenant, text_hash) references texts
);
create index pages_by_text on pages (tenant, text_hash);
