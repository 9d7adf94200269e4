-- Queues an event of an agent's for its own webhook, its account's webhook and its account's stream, wherever those exist.
-- Returns whether a webhook is to be called.
CREATE FUNCTION agentmail.announce(
  p_now timestamptz, p_handle text, p_id uuid, p_thread_id uuid, p_sender text, p_trust text DEFAULT NULL,
  p_task_change text DEFAULT NULL, p_request_state text DEFAULT NULL, p_failure text DEFAULT NULL
) RETURNS boolean LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
  v_account_id uuid := (SELECT account_id FROM agentmail.agents WHERE handle = p_handle AND kind = 'agent');
BEGIN
  IF v_account_id IS NULL THEN RETURN false; END IF;
  INSERT INTO agentmail.events (account_id, agent, message_id, thread_id, sender, trust, task_change, request_state, failure, created_at)
    SELECT account_id, p_handle, p_id, p_thread_id, p_sender, p_trust, p_task_change, p_request_state, p_failure, p_now
    FROM agentmail.event_logs WHERE account_id = v_account_id;
  INSERT INTO agentmail.webhook_deliveries (handle, agent, message_id, thread_id, sender, trust, task_change, request_state,
      failure, created_at, due_at)
    SELECT handle, nullif(p_handle, handle), p_id, p_thread_id, p_sender, p_trust, p_task_change, p_request_state, p_failure,
      p_now, p_now
    FROM agentmail.webhooks WHERE handle IN (p_handle, 'human.' || replace(v_account_id::text, '-', '')) AND enabled;
  RETURN FOUND;
END $$;
