// bridge.db: all that the bridge must not lose.
import type { Format } from "./sqlite.ts";

const VERSION_1 = `
create table settings (name text primary key, value text not null);
create table accounts (id integer primary key autoincrement, address text not null unique collate nocase, settings text not null);
create table agents (handle text primary key, pin text not null);
create table grants (
  agent text not null references agents on delete cascade,
  account integer not null references accounts on delete cascade,
  toolsets text not null,
  primary key (agent, account)
);

create table messages (
  id integer primary key autoincrement,
  account integer not null references accounts on delete cascade,
  folder text not null, ref text not null, generation text not null, identity text not null,
  received_at integer not null, message_id text, root text not null
);
create index messages_identity on messages (account, identity);
create index messages_root on messages (account, root);
create table names (
  id text primary key, nonce text not null, bridge text not null, agent text not null,
  message integer not null references messages on delete cascade,
  unique (message, agent, bridge)
);
create table drafts (message integer primary key references messages on delete cascade, agent text not null, content text not null);

create table watches (
  account integer not null references accounts on delete cascade, folder text not null,
  cursor text not null, since integer not null, is_rereading integer not null default 0,
  primary key (account, folder)
);
create table arrived (
  account integer not null references accounts on delete cascade, identity text not null,
  primary key (account, identity)
) without rowid;
create table outbox (
  message integer not null references messages on delete cascade,
  agent text not null references agents on delete cascade,
  primary key (message, agent)
);

create table withheld (
  id integer primary key autoincrement,
  account integer not null references accounts on delete cascade, identity text not null, part text not null,
  message integer not null references messages on delete cascade,
  reasons text not null, at integer not null, is_released integer not null default 0,
  unique (account, identity, part)
);
create table placeholders (
  kind text not null, number integer not null, key text not null, value text not null,
  account integer not null references accounts on delete cascade,
  primary key (account, kind, number), unique (account, kind, key)
);

create table requests (
  id text primary key, agent text not null, tool text not null, account integer not null,
  action text not null, plan text not null, expires_at integer not null,
  state text not null, outcome text, message_id text, unfiled text
);
create table calls (id text primary key, sent_at integer not null);

create table record (
  id integer primary key autoincrement, at integer not null, actor text not null, account text,
  action text not null, outcome text not null, detail text not null
);
create trigger record_keeps before update on record begin select raise(abort, 'the record is append-only'); end;
create trigger record_stays before delete on record begin select raise(abort, 'the record is append-only'); end;
`;

const VERSION_2 = `
create table sign_ins (
  account integer not null references accounts on delete cascade, vendor text not null, tokens text not null,
  primary key (account, vendor)
);
create table knowledge (
  account integer not null references accounts on delete cascade, name text not null collate nocase, path text not null,
  primary key (account, name)
);
create table items (
  id text primary key, agent text not null, account integer not null references accounts on delete cascade,
  kind text not null, ref text not null, seen_at integer not null
);
create index items_seen on items (seen_at);
`;

const VERSION_3 = `
alter table knowledge rename to knowledge_of_accounts;
create table knowledge (
  account integer not null references accounts on delete cascade, folder text not null,
  name text not null collate nocase, path text not null,
  primary key (account, folder, name)
);
insert into knowledge select account, '', name, path from knowledge_of_accounts;
drop table knowledge_of_accounts;
create table identities (
  account integer not null references accounts on delete cascade, folder text not null,
  name text, about text, tone text, signature text,
  primary key (account, folder)
);
create table lessons (
  id integer primary key autoincrement, account integer not null references accounts on delete cascade,
  at integer not null, correspondents text not null, content text not null
);
create index lessons_account on lessons (account, id);

alter table requests add column decision text;
alter table requests add column note text;
alter table requests add column is_approved_here integer not null default 0;
create index requests_held on requests (expires_at) where state = 'held';
create table consents (
  id text primary key, tool text not null, subject text not null, action text not null, url text not null,
  expires_at integer not null, is_open integer not null default 1
);

create table rules (
  id integer primary key autoincrement, name text not null unique,
  account integer not null references accounts on delete cascade, terms text not null,
  state text not null, reason text, run integer not null default 0, started_at integer, ends_at integer, passkey text
);
create table replies (
  id integer primary key autoincrement, rule integer references rules on delete set null, rule_name text not null, run integer not null,
  account integer not null references accounts on delete cascade,
  message integer not null unique references messages on delete cascade,
  folder text not null, sender text not null, received_at integer not null,
  state text not null, reason text, counted_at integer, due_at integer not null default 0,
  attempts integer not null default 0, revisions integer not null default 0, draft text, note text, request text
);
create index replies_state on replies (state, due_at);
create index replies_rule on replies (rule, received_at);
create index replies_sender on replies (account, sender);
create index replies_counted on replies (account, counted_at) where counted_at is not null;
create table notices (
  id integer primary key autoincrement, uuid text not null, at integer not null,
  news text not null, rule text not null, correspondent text, reason text, is_told integer not null default 0
);

create table telegram_binding (
  id text primary key, terms text not null, passkey text,
  next_update integer, updated_at integer not null, last_notice integer not null
);
create table telegram_cards (
  binding text not null, request text not null references requests on delete cascade, card text not null,
  message integer, is_closed integer not null,
  primary key (binding, request)
);
create table telegram_prompts (
  binding text not null, message integer not null, request text not null references requests on delete cascade,
  primary key (binding, message)
);
`;

const VERSION_4 = `
alter table requests add column reason text;
alter table requests add column attempts integer not null default 0;
alter table requests add column retry_at integer;
alter table requests add column is_reported integer not null default 0;
alter table requests add column renewal text;
update requests set decision = 'expired', renewal = iif(id in (select request from replies), 'asked', 'over')
  where decision = 'renewed';

alter table placeholders add column is_restored integer not null default 0;
create index placeholders_restored on placeholders (account, kind) where is_restored;

alter table grants add column address text;
create table kept_files (sha256 text primary key, size integer not null, used_at integer not null, content text not null);
create table withheld_items (
  id integer primary key autoincrement, account integer not null references accounts on delete cascade,
  kind text not null, digest text not null, text text not null,
  reasons text not null, at integer not null, is_released integer not null default 0,
  unique (account, digest)
);
`;

export const BRIDGE_FORMAT: Format = {
  migrations: [VERSION_1, VERSION_2, VERSION_3, VERSION_4],
  isDurable: true,
};
