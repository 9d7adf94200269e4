ALTER TABLE "agentmail"."recent_sends" ADD COLUMN "arrivals" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."mailboxes" ADD COLUMN "arrivals" bigint DEFAULT 0 NOT NULL;