-- For deliver, before it stores a message from another relay. Each recipient gets its own delivery, so the message may be
-- here already, or have been trimmed since. Returns whether it is here; its files are then stored afresh.
CREATE FUNCTION agentmail.record_arrival(p_now timestamptz, p_id uuid, p_handle text, p_signature bytea, p_body bytea)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO agentmail.received (id, handle, digest, at) VALUES (p_id, p_handle, substr(p_signature, 1, 16), p_now);
  IF NOT EXISTS (SELECT FROM agentmail.messages WHERE id = p_id) THEN RETURN false; END IF;
  -- The purge holds this row while it erases, and would not see the new copy.
  INSERT INTO agentmail.chores AS chore VALUES ('erase', p_now) ON CONFLICT (name) DO UPDATE SET at = chore.at;
  UPDATE agentmail.messages SET body = p_body, trimmed = NULL WHERE id = p_id;
  IF NOT FOUND THEN RETURN false; END IF;
  DELETE FROM agentmail.attachments WHERE message_id = p_id;
  DELETE FROM agentmail.message_files WHERE message_id = p_id;
  RETURN true;
END $$;
