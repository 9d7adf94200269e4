CREATE TABLE "agentmail"."audit_events" (
	"id" bigint GENERATED ALWAYS AS IDENTITY (sequence name "agentmail"."audit_events_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"at" timestamp with time zone NOT NULL,
	"source" integer NOT NULL,
	"account_tag" integer NOT NULL,
	"message_id" uuid,
	"target" text,
	"peers" text
);
--> statement-breakpoint
CREATE TABLE "agentmail"."audit_sources" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "agentmail"."audit_sources_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"account_id" uuid,
	"handle" text COLLATE "C",
	"actor" text NOT NULL,
	"action" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "agentmail"."retention" (
	"single" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"unread_ttl_ms" bigint,
	"read_ttl_ms" bigint,
	"unread_shorter_since" timestamp with time zone,
	"read_shorter_since" timestamp with time zone,
	"applied_at" timestamp with time zone,
	"paused_at" timestamp with time zone
);
--> statement-breakpoint
ALTER TABLE "agentmail"."copies" ADD COLUMN "charge" text;--> statement-breakpoint
ALTER TABLE "agentmail"."mailboxes" ADD COLUMN "question_bytes" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."mailboxes" ADD COLUMN "kept_bytes" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."mailboxes" ADD COLUMN "stub_bytes" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."mailboxes" ADD COLUMN "default_quota" bigint;--> statement-breakpoint
ALTER TABLE "agentmail"."mailboxes" ADD COLUMN "refused_seq" bigint;--> statement-breakpoint
ALTER TABLE "agentmail"."mailboxes" ADD COLUMN "refused_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "agentmail"."mailboxes" ADD COLUMN "refused_sender" text COLLATE "C";--> statement-breakpoint
ALTER TABLE "agentmail"."messages" ADD COLUMN "trimmed" text;--> statement-breakpoint
CREATE INDEX "audit_events_account" ON "agentmail"."audit_events" USING btree ("account_tag",((id / 4096)::integer));--> statement-breakpoint
CREATE INDEX "audit_sources_key" ON "agentmail"."audit_sources" USING btree ("actor","action","handle","account_id");--> statement-breakpoint
CREATE INDEX "copies_charged" ON "agentmail"."copies" USING btree ("handle","charge","seq") WHERE charge is not null;--> statement-breakpoint
-- The audit log moves into its two tables, with its ids, and its name becomes a view of them.
LOCK TABLE agentmail.audit_log;
--> statement-breakpoint
INSERT INTO agentmail.audit_sources (account_id, handle, actor, action)
  SELECT DISTINCT account_id, handle, actor, action FROM agentmail.audit_log;
--> statement-breakpoint
ANALYZE agentmail.audit_sources;
--> statement-breakpoint
INSERT INTO agentmail.audit_events (id, at, source, account_tag, message_id, target, peers) OVERRIDING SYSTEM VALUE
  SELECT log.id, at, source.id, coalesce(('x' || right(log.account_id::text, 8))::bit(32)::integer, 0),
    (CASE WHEN of_message THEN target END)::uuid, CASE WHEN of_message IS NOT TRUE THEN target END,
    array_to_string(peers, ',')
  FROM agentmail.audit_log log
  JOIN agentmail.audit_sources source ON source.actor = log.actor AND source.action = log.action
    AND coalesce(source.handle, '') = coalesce(log.handle, '')
    AND coalesce(source.account_id::text, '') = coalesce(log.account_id::text, ''),
  LATERAL (SELECT log.action LIKE 'message.%' AND length(target) = 36) AS kind (of_message);
--> statement-breakpoint
SELECT setval('agentmail.audit_events_id_seq', max(id)) FROM agentmail.audit_log;
--> statement-breakpoint
DROP TABLE agentmail.audit_log;
--> statement-breakpoint
CREATE VIEW agentmail.audit_log AS
  SELECT event.id, at, account_id, handle, actor, action, coalesce(message_id::text, target) AS target,
    string_to_array(peers, ',') AS peers
  FROM agentmail.audit_events event JOIN agentmail.audit_sources source ON source.id = event.source;
--> statement-breakpoint
-- Open questions, and sent mail that no recipient holds any more, count against their sender.
UPDATE agentmail.copies sent SET charge = CASE
    WHEN awaits <> '{}' THEN 'question'
    WHEN EXISTS (SELECT FROM agentmail.attachments WHERE message_id = sent.message_id) THEN 'files'
    ELSE 'body' END
  WHERE outgoing AND deleted_at IS NULL AND (awaits <> '{}' OR NOT EXISTS (
    SELECT FROM agentmail.copies WHERE message_id = sent.message_id AND NOT outgoing AND deleted_at IS NULL));
--> statement-breakpoint
UPDATE agentmail.mailboxes box SET question_bytes = charged.questions, kept_bytes = charged.total - charged.questions
  FROM (
    SELECT handle, sum(size) AS total, coalesce(sum(size) FILTER (WHERE charge = 'question'), 0) AS questions
    FROM agentmail.copies WHERE charge IS NOT NULL GROUP BY handle
  ) charged
  WHERE charged.handle = box.handle;
--> statement-breakpoint
-- So that a relay that was off for weeks before its upgrade also waits a day.
INSERT INTO agentmail.retention (applied_at) SELECT at FROM agentmail.chores WHERE name = 'purge';
