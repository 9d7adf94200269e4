-- Whether a copy is spared from expiry: it is an unfinished task or an open question, or was one after p_since.
-- What a stranger asks expires like any mail, unless the agent has claimed it. So does a question that nobody has left
-- to answer.
CREATE FUNCTION agentmail.lasts_as_task(p_id uuid, p_handle text, p_outgoing boolean, p_sender text, p_since timestamptz)
RETURNS boolean LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
  -- The empty text keeps the planner on the key, and off the index of all unfinished work.
  RETURN (
    SELECT (standing IN ('mine', 'standby') OR updated_at >= p_since OR (standing = 'asked' AND (
        SELECT true FROM agentmail.task_parties other WHERE other.message_id = p_id AND other.standing || '' = 'mine' LIMIT 1)))
      AND (outgoing OR (SELECT true FROM agentmail.strangers WHERE handle = p_handle AND sender = p_sender) IS NULL
        OR (SELECT holder FROM agentmail.tasks WHERE message_id = p_id) = p_handle)
    FROM agentmail.task_parties WHERE message_id = p_id AND handle = p_handle AND outgoing = p_outgoing
  ) IS TRUE;
END $$;
