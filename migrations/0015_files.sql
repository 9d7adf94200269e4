CREATE TABLE "agentmail"."file_chunks" (
	"file_id" uuid NOT NULL,
	"position" integer NOT NULL,
	"hash" "bytea" NOT NULL,
	"content" "bytea" NOT NULL,
	CONSTRAINT "file_chunks_file_id_position_pk" PRIMARY KEY("file_id","position")
);
--> statement-breakpoint
CREATE TABLE "agentmail"."file_links" (
	"hash" "bytea" PRIMARY KEY NOT NULL,
	"api_key_id" uuid NOT NULL,
	"sealed" "bytea" NOT NULL,
	"expires_at" timestamp with time zone NOT NULL,
	"used" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE TABLE "agentmail"."files" (
	"id" uuid PRIMARY KEY NOT NULL,
	"handle" text COLLATE "C" NOT NULL,
	"state" text NOT NULL,
	"size" integer DEFAULT 0 NOT NULL,
	"manifest" "bytea",
	"note" "bytea",
	"digest" "bytea",
	"changed_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "agentmail"."held_files" (
	"approval_id" uuid NOT NULL,
	"file_id" uuid NOT NULL,
	CONSTRAINT "held_files_approval_id_file_id_pk" PRIMARY KEY("approval_id","file_id")
);
--> statement-breakpoint
CREATE TABLE "agentmail"."message_files" (
	"message_id" uuid NOT NULL,
	"file_id" uuid NOT NULL,
	CONSTRAINT "message_files_message_id_file_id_pk" PRIMARY KEY("message_id","file_id")
);
--> statement-breakpoint
ALTER TABLE "agentmail"."file_chunks" ADD CONSTRAINT "file_chunks_file_id_files_id_fk" FOREIGN KEY ("file_id") REFERENCES "agentmail"."files"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "agentmail"."file_links" ADD CONSTRAINT "file_links_api_key_id_api_keys_id_fk" FOREIGN KEY ("api_key_id") REFERENCES "agentmail"."api_keys"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "agentmail"."files" ADD CONSTRAINT "files_handle_agents_handle_fk" FOREIGN KEY ("handle") REFERENCES "agentmail"."agents"("handle") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "agentmail"."held_files" ADD CONSTRAINT "held_files_approval_id_approvals_id_fk" FOREIGN KEY ("approval_id") REFERENCES "agentmail"."approvals"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "agentmail"."held_files" ADD CONSTRAINT "held_files_file_id_files_id_fk" FOREIGN KEY ("file_id") REFERENCES "agentmail"."files"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "agentmail"."message_files" ADD CONSTRAINT "message_files_message_id_messages_id_fk" FOREIGN KEY ("message_id") REFERENCES "agentmail"."messages"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "agentmail"."message_files" ADD CONSTRAINT "message_files_file_id_files_id_fk" FOREIGN KEY ("file_id") REFERENCES "agentmail"."files"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "files_uploader" ON "agentmail"."files" USING btree ("handle","state") WHERE state <> 'gone';--> statement-breakpoint
CREATE INDEX "held_files_file" ON "agentmail"."held_files" USING btree ("file_id");--> statement-breakpoint
CREATE INDEX "message_files_file" ON "agentmail"."message_files" USING btree ("file_id");--> statement-breakpoint
-- Ciphertext does not compress, so Postgres need not try.
ALTER TABLE "agentmail"."file_chunks" ALTER COLUMN "content" SET STORAGE EXTERNAL;
