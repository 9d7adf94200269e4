-- Turns a row inserted into the view audit_log into an event, and its source if that is new.
CREATE FUNCTION agentmail.append_audit() RETURNS trigger LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
  v_source integer;
  v_of_message boolean := (NEW.action LIKE 'message.%' OR NEW.action LIKE 'task.%') AND length(NEW.target) = 36;
BEGIN
  -- Three look-ups, because IS NOT DISTINCT FROM cannot use the index.
  IF NEW.handle IS NOT NULL THEN
    SELECT id INTO v_source FROM agentmail.audit_sources
      WHERE actor = NEW.actor AND action = NEW.action AND handle = NEW.handle
        AND account_id IS NOT DISTINCT FROM NEW.account_id LIMIT 1;
  ELSIF NEW.account_id IS NOT NULL THEN
    SELECT id INTO v_source FROM agentmail.audit_sources
      WHERE actor = NEW.actor AND action = NEW.action AND handle IS NULL AND account_id = NEW.account_id LIMIT 1;
  ELSE
    SELECT id INTO v_source FROM agentmail.audit_sources
      WHERE actor = NEW.actor AND action = NEW.action AND handle IS NULL AND account_id IS NULL LIMIT 1;
  END IF;
  IF v_source IS NULL THEN
    INSERT INTO agentmail.audit_sources (account_id, handle, actor, action)
      VALUES (NEW.account_id, NEW.handle, NEW.actor, NEW.action) RETURNING id INTO v_source;
  END IF;

  -- No daily limit holds these back, so an agent that unlocks again and again could fill the disk.
  IF NEW.action LIKE 'keychain.%' THEN
    PERFORM FROM agentmail.audit_events
      WHERE account_tag = agentmail.account_tag(NEW.account_id)
        AND (id / 4096)::integer >= (SELECT last_value / 4096 - 1 FROM agentmail.audit_events_id_seq)::integer
        AND source = v_source AND at BETWEEN NEW.at - interval '1 hour' AND NEW.at
      OFFSET 19 LIMIT 1;
    IF FOUND THEN RETURN NULL; END IF;
  END IF;

  INSERT INTO agentmail.audit_events (at, source, account_tag, message_id, target, peers)
    VALUES (NEW.at, v_source, agentmail.account_tag(NEW.account_id),
      (CASE WHEN v_of_message THEN NEW.target END)::uuid, CASE WHEN NOT v_of_message THEN NEW.target END,
      array_to_string(NEW.peers, ','));
  RETURN NEW;
END $$;
--> statement-breakpoint
CREATE TRIGGER append INSTEAD OF INSERT ON agentmail.audit_log FOR EACH ROW EXECUTE FUNCTION agentmail.append_audit();
