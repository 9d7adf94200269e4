CREATE TABLE "agentmail"."task_parties" (
	"message_id" uuid NOT NULL,
	"handle" text COLLATE "C" NOT NULL,
	"outgoing" boolean NOT NULL,
	"seq" bigint NOT NULL,
	"standing" text NOT NULL,
	"updated_at" timestamp with time zone NOT NULL,
	"has_released" boolean DEFAULT false NOT NULL,
	"change" text,
	"change_seq" bigint,
	"change_by" text COLLATE "C",
	"change_holder" text COLLATE "C",
	"unheard" boolean DEFAULT false NOT NULL,
	CONSTRAINT "task_parties_message_id_handle_outgoing_pk" PRIMARY KEY("message_id","handle","outgoing")
);
--> statement-breakpoint
CREATE TABLE "agentmail"."tasks" (
	"message_id" uuid PRIMARY KEY NOT NULL,
	"thread_id" uuid NOT NULL,
	"sender" text COLLATE "C" NOT NULL,
	"candidates" text[] NOT NULL,
	"state" text NOT NULL,
	"holder" text COLLATE "C",
	"releases" integer DEFAULT 0 NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"updated_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "agentmail"."mailboxes" ADD COLUMN "tasks" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."mailboxes" ADD COLUMN "unheard_tasks" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."mailboxes" ADD COLUMN "task_seq" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."webhook_deliveries" ADD COLUMN "task_change" text;--> statement-breakpoint
ALTER TABLE "agentmail"."task_parties" ADD CONSTRAINT "task_parties_message_id_messages_id_fk" FOREIGN KEY ("message_id") REFERENCES "agentmail"."messages"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "agentmail"."tasks" ADD CONSTRAINT "tasks_message_id_messages_id_fk" FOREIGN KEY ("message_id") REFERENCES "agentmail"."messages"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "task_parties_unfinished" ON "agentmail"."task_parties" USING btree ("handle","seq") WHERE standing in ('mine', 'asked');--> statement-breakpoint
CREATE INDEX "task_parties_finished" ON "agentmail"."task_parties" USING btree ("handle","seq") WHERE standing = 'finished';--> statement-breakpoint
CREATE INDEX "task_parties_changes" ON "agentmail"."task_parties" USING btree ("handle","change_seq") WHERE change_seq is not null;--> statement-breakpoint
CREATE INDEX "task_parties_unheard" ON "agentmail"."task_parties" USING btree ("updated_at") WHERE unheard;--> statement-breakpoint
CREATE INDEX "tasks_sender" ON "agentmail"."tasks" USING btree ("sender","updated_at");--> statement-breakpoint
-- The questions that are open already.
INSERT INTO "agentmail"."task_parties" (message_id, handle, outgoing, seq, standing, updated_at)
  SELECT c.message_id, c.handle, c.outgoing, c.seq, CASE WHEN c.outgoing THEN 'asked' ELSE 'mine' END, c.received_at
  FROM "agentmail"."copies" asked JOIN "agentmail"."copies" c USING (message_id)
  WHERE asked.awaits <> '{}' AND asked.deleted_at IS NULL AND c.deleted_at IS NULL
    AND (c.outgoing OR c.handle = ANY (asked.awaits));--> statement-breakpoint
UPDATE "agentmail"."mailboxes" box SET tasks = owed.count
  FROM (SELECT handle, count(*) FROM "agentmail"."task_parties" WHERE standing = 'mine' GROUP BY handle) owed
  WHERE owed.handle = box.handle;
