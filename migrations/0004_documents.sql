-- Where its blocks and tables lie. Null for a text that is only Markdown, whose own marks say so.
alter table texts add column layout json;

-- The bytes of each uploaded file, stored once for its tenant under their SHA-256, in parts so that neither side holds them whole.
create table originals (
    tenant text not null,
    hash   text not null,
    part   integer not null,
    bytes  bytea not null,
    primary key (tenant, hash, part)
);
-- Most files are compressed already.
alter table originals alter column bytes set storage external;

alter table documents
    -- The running headers and footers of each page.
    add column margins       jsonb not null default '[]',
    add column metadata      jsonb not null default '{}',
    add column original_hash text,
    -- The id of the archive, mailbox or message that it was uploaded in, and that id's hash.
    add column part_of       text,
    add column part_of_hash  text;
create index documents_by_original on documents (tenant, original_hash) where original_hash is not null;
create index documents_by_container on documents (collection_id, part_of_hash) where part_of_hash is not null;
-- Only the list spells `removed is null` this way. With stale statistics, look-ups by id would take this index and read it whole.
create index documents_by_title on documents (collection_id, lower(source ->> 'title'), id_hash) where num_nulls(removed) = 1;

-- Release 1 kept no originals, so its files cannot be read again here. A document that was posted as text needs no parser.
update documents
set source = source || jsonb_build_object('warnings', jsonb_build_array(jsonb_build_object(
    'code', 'old_parser',
    'message', 'an earlier version read it, which could misread figures and tables; load the file again')))
where id ~* '\.(pdf|docx|html?|xhtml|csv|tsv)$' and fingerprint <> text_hash;
