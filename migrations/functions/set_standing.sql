-- Call it with the party's mailbox locked. It does nothing where that party has no row.
CREATE FUNCTION agentmail.set_standing(
  p_now timestamptz, p_id uuid, p_handle text, p_outgoing boolean, p_standing text
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_before text := (SELECT standing FROM agentmail.task_parties
    WHERE message_id = p_id AND handle = p_handle AND outgoing = p_outgoing);
BEGIN
  IF v_before IS NULL OR v_before = p_standing THEN RETURN; END IF;
  UPDATE agentmail.task_parties SET standing = p_standing, updated_at = p_now
    WHERE message_id = p_id AND handle = p_handle AND outgoing = p_outgoing;
  IF 'mine' IN (v_before, p_standing) THEN
    UPDATE agentmail.mailboxes SET tasks = tasks + CASE WHEN p_standing = 'mine' THEN 1 ELSE -1 END WHERE handle = p_handle;
  END IF;
END $$;
