CREATE TABLE "agentmail"."waits" (
	"handle" text COLLATE "C" NOT NULL,
	"holder" uuid NOT NULL,
	"expires_at" timestamp with time zone NOT NULL,
	CONSTRAINT "waits_handle_holder_pk" PRIMARY KEY("handle","holder")
);
--> statement-breakpoint
ALTER TABLE "agentmail"."copies" ADD COLUMN "first_read_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "agentmail"."copies" ADD COLUMN "renewed_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "agentmail"."copies" ADD COLUMN "keep" boolean DEFAULT false NOT NULL;--> statement-breakpoint
CREATE INDEX "copies_kept" ON "agentmail"."copies" USING btree ("handle") WHERE keep and deleted_at is null;--> statement-breakpoint
ALTER TABLE "agentmail"."waits" SET UNLOGGED;
