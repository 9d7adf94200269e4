-- Marks an agent's copy of a message unread or read, and kept or not. A null leaves that as it is. It makes both changes
-- or neither, and returns "updated", "not_found", "not_received" or "too_many_kept".
CREATE FUNCTION agentmail.update_copy(
  p_actor text, p_now timestamptz, p_handle text, p_id uuid, p_unread boolean, p_keep boolean,
  p_most_kept integer, p_quota bigint
) RETURNS text LANGUAGE plpgsql
SET lock_timeout = '3s' SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
  v_held record;
  v_actions text[] := '{}';
BEGIN
  PERFORM FROM agentmail.mailboxes WHERE handle = p_handle FOR NO KEY UPDATE;
  -- A message to oneself has two copies. A plain "deleted_at IS NULL" would let the planner walk the mailbox's index.
  SELECT bool_or(outgoing) AS sent, bool_or(NOT outgoing) AS received, bool_or(unread) AS unread, bool_or(keep) AS keep,
      sum(coalesce(bridged_size, size)) AS bytes
    INTO v_held FROM agentmail.copies
    WHERE message_id = p_id AND handle = p_handle AND coalesce(deleted_at, 'infinity') = 'infinity';
  IF v_held.sent IS NULL THEN RETURN 'not_found'; END IF;
  IF p_unread AND NOT v_held.received THEN RETURN 'not_received'; END IF;

  IF p_keep <> v_held.keep THEN
    IF p_keep AND (
      SELECT count(*) >= p_most_kept OR coalesce(sum(coalesce(bridged_size, size)), 0) + v_held.bytes > p_quota
      FROM agentmail.copies WHERE handle = p_handle AND keep AND deleted_at IS NULL
    ) THEN RETURN 'too_many_kept'; END IF;
    UPDATE agentmail.copies SET keep = p_keep, renewed_at = p_now
      WHERE message_id = p_id AND handle = p_handle AND coalesce(deleted_at, 'infinity') = 'infinity';
    IF v_held.sent THEN
      PERFORM agentmail.settle_message(p_id, p_handle);
      PERFORM agentmail.trim_sent(p_now, p_handle);
    END IF;
    v_actions := ARRAY[CASE WHEN p_keep THEN 'message.keep' ELSE 'message.unkeep' END];
  END IF;

  IF p_unread AND NOT v_held.unread THEN
    UPDATE agentmail.copies
      SET unread = true, read_at = NULL, first_read_at = coalesce(first_read_at, read_at), renewed_at = p_now
      WHERE message_id = p_id AND handle = p_handle AND NOT outgoing;
    UPDATE agentmail.mailboxes SET unread = unread + 1 WHERE handle = p_handle;
    v_actions := v_actions || 'message.unread'::text;
  ELSIF NOT p_unread THEN
    PERFORM agentmail.mark_copies(p_actor, p_now, p_handle, ARRAY[p_id], true);
  END IF;

  INSERT INTO agentmail.audit_log (at, account_id, handle, actor, action, target)
    SELECT p_now, account_id, handle, p_actor, action, p_id::text FROM agentmail.agents, unnest(v_actions) AS action
    WHERE handle = p_handle;
  RETURN 'updated';
END $$;
