CREATE FUNCTION agentmail.refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION 'the audit log is append-only';
END $$;
--> statement-breakpoint
CREATE TRIGGER append_only INSTEAD OF UPDATE OR DELETE ON agentmail.audit_log
  FOR EACH ROW EXECUTE FUNCTION agentmail.refuse_audit_change();
--> statement-breakpoint
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON agentmail.audit_sources
  FOR EACH STATEMENT EXECUTE FUNCTION agentmail.refuse_audit_change();
--> statement-breakpoint
CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON agentmail.audit_events
  FOR EACH STATEMENT EXECUTE FUNCTION agentmail.refuse_audit_change();
--> statement-breakpoint
-- Only the events of single messages can expire.
CREATE TRIGGER kept_for_good BEFORE DELETE ON agentmail.audit_events
  FOR EACH ROW WHEN (OLD.message_id IS NULL) EXECUTE FUNCTION agentmail.refuse_audit_change();
