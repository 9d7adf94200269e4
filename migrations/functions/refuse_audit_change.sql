CREATE FUNCTION agentmail.refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION 'the audit log is append-only';
END $$;
--> statement-breakpoint
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON agentmail.audit_log
  FOR EACH STATEMENT EXECUTE FUNCTION agentmail.refuse_audit_change();
