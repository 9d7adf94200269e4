-- Another relay's word that p_remote has read its copy of a message from p_handle, or without p_read_at has deleted it.
-- Returns whether that may have changed a task.
CREATE FUNCTION agentmail.take_receipt(p_now timestamptz, p_id uuid, p_handle text, p_remote text, p_read_at timestamptz)
RETURNS boolean LANGUAGE plpgsql SET lock_timeout = '3s' AS $$
DECLARE
  v_drops_party boolean := p_read_at IS NULL AND EXISTS (SELECT FROM agentmail.task_parties WHERE message_id = p_id AND handle = p_remote);
BEGIN
  IF v_drops_party THEN
    PERFORM FROM agentmail.mailboxes WHERE handle IN (SELECT handle FROM agentmail.task_parties WHERE message_id = p_id)
      ORDER BY handle FOR NO KEY UPDATE;
    PERFORM agentmail.drop_task_party('relay', p_now, p_id, p_remote, false);
  END IF;
  UPDATE agentmail.outbox SET read_at = coalesce(read_at, p_read_at), dropped = dropped OR p_read_at IS NULL
    WHERE message_id = p_id AND kind = 'mail' AND handle || '' = p_handle AND remote = p_remote;
  RETURN v_drops_party;
END $$;
