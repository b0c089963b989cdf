-- Fetched pages, shared by the jobs and nodes of a tenant until they expire.
create table pages (
    tenant     text not null,
    -- URLs can be longer than an index entry may be.
    url_hash   text not null,
    text_hash  text not null,
    source     jsonb not null,
    fetched_at timestamptz not null default now(),
    primary key (tenant, url_hash),
    foreign key (tenant, text_hash) references texts
);
create index pages_by_text on pages (tenant, text_hash);
