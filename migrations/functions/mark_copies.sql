-- Ends the unread state of received copies. Returns how many receipts it queued for other relays.
-- Like discard_copies and deliver, it locks its mailboxes before it touches a copy. Their plans are made once for each
-- connection, perhaps while the tables are still empty, which is why sequential scans are ruled out.
CREATE FUNCTION agentmail.mark_copies(
  p_actor text, p_now timestamptz, p_handle text, p_ids uuid[], p_read boolean
) RETURNS integer LANGUAGE plpgsql
SET lock_timeout = '3s' SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
  v_id uuid;
  v_was_unread boolean;
  v_told text;
  v_queued integer := 0;
BEGIN
  PERFORM FROM agentmail.mailboxes WHERE handle = p_handle FOR NO KEY UPDATE;
  FOREACH v_id IN ARRAY p_ids LOOP
    -- A plain "deleted_at IS NULL" would let the planner walk the mailbox's index instead of the key.
    SELECT unread INTO v_was_unread FROM agentmail.copies
      WHERE message_id = v_id AND handle = p_handle AND NOT outgoing
        AND coalesce(deleted_at, read_at) IS NULL;
    CONTINUE WHEN NOT FOUND OR NOT (v_was_unread OR p_read);

    UPDATE agentmail.copies SET unread = false, read_at = CASE WHEN p_read THEN p_now END
      WHERE message_id = v_id AND handle = p_handle AND NOT outgoing
      RETURNING CASE WHEN p_read AND first_read_at IS NULL AND strpos(sender, '@') > 0 THEN sender END INTO v_told;
    UPDATE agentmail.mailboxes SET unread = unread - v_was_unread::integer WHERE handle = p_handle;
    INSERT INTO agentmail.audit_log (at, account_id, handle, actor, action, target)
      SELECT p_now, account_id, handle, p_actor,
        CASE WHEN p_read THEN 'message.read' ELSE 'message.reject' END, v_id
      FROM agentmail.agents WHERE handle = p_handle;
    CONTINUE WHEN v_told IS NULL;
    PERFORM agentmail.queue_item(p_now, p_handle, v_told, 'read', v_id);
    v_queued := v_queued + 1;
  END LOOP;
  RETURN v_queued;
END $$;
