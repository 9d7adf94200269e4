CREATE TABLE "agentmail"."account_tokens" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"account_id" uuid NOT NULL,
	"name" text NOT NULL,
	"hash" "bytea" NOT NULL,
	"hint" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"ends_at" timestamp with time zone,
	"last_used_at" timestamp with time zone,
	"revoked_at" timestamp with time zone,
	CONSTRAINT "account_tokens_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "agentmail"."event_logs" (
	"account_id" uuid PRIMARY KEY NOT NULL,
	"last_seq" bigint NOT NULL,
	"forgotten_seq" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "agentmail"."events" (
	"position" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "agentmail"."events_position_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"account_id" uuid NOT NULL,
	"seq" bigint,
	"agent" text COLLATE "C" NOT NULL,
	"message_id" uuid,
	"thread_id" uuid,
	"sender" text COLLATE "C",
	"trust" text,
	"task_change" text,
	"request_state" text,
	"failure" text,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "agentmail"."agents" ADD COLUMN "isolated" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."api_keys" ADD COLUMN "ends_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "agentmail"."api_keys" ADD COLUMN "scope" text DEFAULT 'full' NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."pairings" ADD COLUMN "accepts" text;--> statement-breakpoint
ALTER TABLE "agentmail"."pairings" ADD COLUMN "isolated" boolean;--> statement-breakpoint
ALTER TABLE "agentmail"."pairings" ADD COLUMN "actor" text;--> statement-breakpoint
ALTER TABLE "agentmail"."webhook_deliveries" ADD COLUMN "agent" text COLLATE "C";--> statement-breakpoint
ALTER TABLE "agentmail"."account_tokens" ADD CONSTRAINT "account_tokens_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "agentmail"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "agentmail"."event_logs" ADD CONSTRAINT "event_logs_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "agentmail"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "account_tokens_account" ON "agentmail"."account_tokens" USING btree ("account_id");--> statement-breakpoint
CREATE INDEX "events_stream" ON "agentmail"."events" USING btree ("account_id","seq","position");--> statement-breakpoint
CREATE INDEX "events_expiry" ON "agentmail"."events" USING btree ("created_at");--> statement-breakpoint
CREATE INDEX "mailboxes_refusing" ON "agentmail"."mailboxes" USING btree ("handle") WHERE refused_seq is not null;