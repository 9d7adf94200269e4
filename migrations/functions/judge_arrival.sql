-- For deliver: why a message from another relay is not stored for this recipient, or null.
CREATE FUNCTION agentmail.judge_arrival(
  p_sender text, p_handle text, p_id uuid, p_thread_id uuid, p_parent_id uuid, p_signature bytea
) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF EXISTS (SELECT FROM agentmail.received WHERE id = p_id AND handle = p_handle) THEN RETURN 'duplicate'; END IF;
  IF EXISTS (SELECT FROM agentmail.received WHERE id = p_id AND digest <> substr(p_signature, 1, 16)) THEN RETURN 'id_reused'; END IF;
  IF agentmail.remote_standing(p_handle, p_sender) IN ('blocked', 'none') THEN RETURN 'not_accepted'; END IF;
  IF p_thread_id = p_id THEN RETURN NULL; END IF;
  -- A thread that is known here takes only a relay that one of its headers names. That relay answers for its own agents.
  IF EXISTS (SELECT FROM agentmail.copies WHERE message_id = p_parent_id AND thread_id <> p_thread_id)
    OR (EXISTS (SELECT FROM agentmail.copies WHERE thread_id = p_thread_id AND deleted_at IS NULL)
      AND NOT EXISTS (SELECT FROM agentmail.copies JOIN agentmail.messages ON id = message_id
        WHERE ((thread_id = p_thread_id AND deleted_at IS NULL) OR message_id = p_parent_id)
          AND position(decode(split_part(p_sender, '/', 2), 'hex') IN header) > 0))
  THEN
    RETURN 'no_thread';
  END IF;
  RETURN NULL;
END $$;
