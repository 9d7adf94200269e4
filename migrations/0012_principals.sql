ALTER TABLE "agentmail"."agents" ADD COLUMN "kind" text DEFAULT 'agent' NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."key_epochs" ADD COLUMN "version" smallint DEFAULT 1 NOT NULL;--> statement-breakpoint
ALTER TABLE "agentmail"."key_state" ADD COLUMN "relay_secret" "bytea";--> statement-breakpoint
UPDATE agentmail.agents SET kind = CASE WHEN handle = 'echo' THEN 'built_in' ELSE 'bridge' END WHERE account_id IS NULL;
