CREATE TABLE "agentmail"."mail_pushes" (
	"handle" text COLLATE "C" NOT NULL,
	"question" boolean NOT NULL,
	"at" timestamp with time zone NOT NULL,
	CONSTRAINT "mail_pushes_handle_question_pk" PRIMARY KEY("handle","question")
);
--> statement-breakpoint
ALTER TABLE "agentmail"."mail_pushes" ADD CONSTRAINT "mail_pushes_handle_agents_handle_fk" FOREIGN KEY ("handle") REFERENCES "agentmail"."agents"("handle") ON DELETE no action ON UPDATE no action;