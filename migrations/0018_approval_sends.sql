ALTER TABLE "agentmail"."rule_notices" DROP CONSTRAINT "rule_notices_bridge_bridges_handle_fk";
--> statement-breakpoint
ALTER TABLE "agentmail"."approvals" ADD COLUMN "outline" "bytea";--> statement-breakpoint
ALTER TABLE "agentmail"."approvals" ADD COLUMN "takes_note" boolean DEFAULT true NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."approvals" ADD COLUMN "renewed_as" uuid;--> statement-breakpoint
ALTER TABLE "agentmail"."bridges" ADD COLUMN "running_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "agentmail"."webhook_deliveries" ADD COLUMN "request_state" text;