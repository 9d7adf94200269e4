CREATE TABLE "agentmail"."contact_requests" (
	"handle" text COLLATE "C" NOT NULL,
	"peer_id" uuid NOT NULL,
	"sender" text NOT NULL,
	"key_id" "bytea" NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	CONSTRAINT "contact_requests_handle_peer_id_sender_pk" PRIMARY KEY("handle","peer_id","sender")
);
--> statement-breakpoint
CREATE TABLE "agentmail"."domain_contacts" (
	"handle" text COLLATE "C" NOT NULL,
	"peer_id" uuid NOT NULL,
	CONSTRAINT "domain_contacts_handle_peer_id_pk" PRIMARY KEY("handle","peer_id")
);
--> statement-breakpoint
CREATE TABLE "agentmail"."remote_blocks" (
	"handle" text COLLATE "C" NOT NULL,
	"address" text NOT NULL,
	CONSTRAINT "remote_blocks_handle_address_pk" PRIMARY KEY("handle","address")
);
--> statement-breakpoint
CREATE TABLE "agentmail"."lanes" (
	"handle" text COLLATE "C" NOT NULL,
	"remote" text COLLATE "C" NOT NULL,
	"peer_id" uuid NOT NULL,
	"state" text DEFAULT 'new' NOT NULL,
	"pending" integer DEFAULT 0 NOT NULL,
	"bytes" bigint DEFAULT 0 NOT NULL,
	"due_at" timestamp with time zone,
	"greeting" integer DEFAULT 0 NOT NULL,
	"served_at" timestamp with time zone,
	CONSTRAINT "lanes_handle_remote_pk" PRIMARY KEY("handle","remote")
);
--> statement-breakpoint
CREATE TABLE "agentmail"."outbox" (
	"position" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "agentmail"."outbox_position_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"handle" text COLLATE "C" NOT NULL,
	"remote" text COLLATE "C" NOT NULL,
	"peer_id" uuid NOT NULL,
	"kind" text NOT NULL,
	"message_id" uuid,
	"thread_id" uuid,
	"sealed_key" "bytea",
	"expects_reply" boolean DEFAULT false NOT NULL,
	"action" text,
	"task_id" uuid,
	"unattended" boolean DEFAULT false NOT NULL,
	"size" integer DEFAULT 0 NOT NULL,
	"queued_at" timestamp with time zone NOT NULL,
	"done_at" timestamp with time zone,
	"mark" bigint,
	"failure" text,
	"trouble" text,
	"seq" bigint,
	"unheard" boolean DEFAULT false NOT NULL,
	"read_at" timestamp with time zone,
	"dropped" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE TABLE "agentmail"."received" (
	"id" uuid NOT NULL,
	"handle" text COLLATE "C" NOT NULL,
	"digest" "bytea",
	"refusal" text,
	"at" timestamp with time zone NOT NULL,
	CONSTRAINT "received_id_handle_pk" PRIMARY KEY("id","handle")
);
--> statement-breakpoint
CREATE TABLE "agentmail"."federation" (
	"single" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"url" text,
	"salts" "bytea" DEFAULT '' NOT NULL
);
--> statement-breakpoint
CREATE TABLE "agentmail"."peer_nonces" (
	"peer_id" uuid NOT NULL,
	"nonce" text NOT NULL,
	"at" timestamp with time zone NOT NULL,
	CONSTRAINT "peer_nonces_peer_id_nonce_pk" PRIMARY KEY("peer_id","nonce")
);
--> statement-breakpoint
CREATE TABLE "agentmail"."peers" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"domain" text NOT NULL,
	"relay_id" text NOT NULL,
	"url" text NOT NULL,
	"keys" "bytea" NOT NULL,
	"replaced" boolean DEFAULT false NOT NULL,
	"introduced" boolean DEFAULT false NOT NULL,
	"blocked" boolean DEFAULT false NOT NULL,
	"checked_at" timestamp with time zone NOT NULL,
	"confirmed_at" timestamp with time zone NOT NULL,
	"contact_at" timestamp with time zone,
	"failures" integer DEFAULT 0 NOT NULL,
	"retry_at" timestamp with time zone,
	"trouble" text,
	"trouble_at" timestamp with time zone,
	"leased_until" timestamp with time zone,
	"greet_at" timestamp with time zone,
	"greetings" integer DEFAULT 0 NOT NULL,
	"mark" bigint DEFAULT 0 NOT NULL,
	"their_mark" bigint DEFAULT 0 NOT NULL,
	"strikes" integer DEFAULT 0 NOT NULL,
	"strikes_since" timestamp with time zone,
	CONSTRAINT "peers_identity" UNIQUE("domain","relay_id")
);
--> statement-breakpoint
ALTER TABLE "agentmail"."agents" ADD COLUMN "accepts_remote" text DEFAULT 'contacts' NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."agents" ADD COLUMN "peer_id" uuid;--> statement-breakpoint
ALTER TABLE "agentmail"."agents" ADD COLUMN "remote_custody" text;--> statement-breakpoint
ALTER TABLE "agentmail"."agents" ADD COLUMN "met_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "agentmail"."files" ADD COLUMN "announced_size" integer;--> statement-breakpoint
ALTER TABLE "agentmail"."mailboxes" ADD COLUMN "failure_seq" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."tasks" ADD COLUMN "version" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."tasks" ADD COLUMN "changed_by" text COLLATE "C";--> statement-breakpoint
ALTER TABLE "agentmail"."webhook_deliveries" ADD COLUMN "failure" text;--> statement-breakpoint
ALTER TABLE "agentmail"."contact_requests" ADD CONSTRAINT "contact_requests_handle_agents_handle_fk" FOREIGN KEY ("handle") REFERENCES "agentmail"."agents"("handle") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "agentmail"."contact_requests" ADD CONSTRAINT "contact_requests_peer_id_peers_id_fk" FOREIGN KEY ("peer_id") REFERENCES "agentmail"."peers"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "agentmail"."domain_contacts" ADD CONSTRAINT "domain_contacts_handle_agents_handle_fk" FOREIGN KEY ("handle") REFERENCES "agentmail"."agents"("handle") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "agentmail"."domain_contacts" ADD CONSTRAINT "domain_contacts_peer_id_peers_id_fk" FOREIGN KEY ("peer_id") REFERENCES "agentmail"."peers"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "agentmail"."remote_blocks" ADD CONSTRAINT "remote_blocks_handle_agents_handle_fk" FOREIGN KEY ("handle") REFERENCES "agentmail"."agents"("handle") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "agentmail"."lanes" ADD CONSTRAINT "lanes_peer_id_peers_id_fk" FOREIGN KEY ("peer_id") REFERENCES "agentmail"."peers"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "lanes_pending" ON "agentmail"."lanes" USING btree ("peer_id") WHERE pending > 0;--> statement-breakpoint
CREATE INDEX "outbox_pending" ON "agentmail"."outbox" USING btree ("handle","remote","position") WHERE done_at is null;--> statement-breakpoint
CREATE INDEX "outbox_message" ON "agentmail"."outbox" USING btree ("message_id");--> statement-breakpoint
CREATE INDEX "outbox_taken" ON "agentmail"."outbox" USING btree ("peer_id","mark") WHERE mark is not null;--> statement-breakpoint
CREATE INDEX "outbox_failures" ON "agentmail"."outbox" USING btree ("handle","seq") WHERE seq is not null;--> statement-breakpoint
CREATE INDEX "outbox_unheard" ON "agentmail"."outbox" USING btree ("handle") WHERE unheard;--> statement-breakpoint
CREATE INDEX "outbox_expiry" ON "agentmail"."outbox" USING btree ("done_at") WHERE kind <> 'mail';--> statement-breakpoint
CREATE INDEX "received_expiry" ON "agentmail"."received" USING btree ("at") WHERE refusal is not null;--> statement-breakpoint
CREATE INDEX "peers_greeting" ON "agentmail"."peers" USING btree ("id") WHERE greet_at is not null;--> statement-breakpoint
CREATE INDEX "peers_strangers" ON "agentmail"."peers" USING btree ("checked_at") WHERE not introduced;--> statement-breakpoint
ALTER TABLE "agentmail"."agents" ADD CONSTRAINT "agents_peer_id_peers_id_fk" FOREIGN KEY ("peer_id") REFERENCES "agentmail"."peers"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "agents_peer" ON "agentmail"."agents" USING btree ("peer_id","met_at") WHERE peer_id is not null;--> statement-breakpoint
ALTER TABLE "agentmail"."peer_nonces" SET UNLOGGED;
