-- A finished task is progress, so the loop brake's counts between its sender and its candidates start again. That does
-- not hold if an agent has lately handed the sender a task too, as happens to each member of a circle.
CREATE FUNCTION agentmail.ease_loop_brake(p_now timestamptz, p_task agentmail.tasks) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM (
      SELECT message_id FROM agentmail.task_parties WHERE handle = p_task.sender AND standing = 'mine'
      UNION ALL
      (SELECT message_id FROM agentmail.task_parties WHERE handle = p_task.sender AND standing = 'finished'
        ORDER BY seq DESC LIMIT 50)
    ) party,
    LATERAL (SELECT sender FROM agentmail.tasks WHERE message_id = party.message_id
      AND p_task.sender = ANY (candidates) AND created_at > p_now - interval '10 minutes' OFFSET 0) handed
    WHERE (SELECT kind FROM agentmail.agents WHERE handle = handed.sender) IN ('agent', 'remote') LIMIT 1;
  IF FOUND THEN RETURN; END IF;
  DELETE FROM agentmail.recent_sends WHERE sender = p_task.sender AND recipient = ANY (p_task.candidates);
  DELETE FROM agentmail.recent_sends WHERE sender = ANY (p_task.candidates) AND recipient = p_task.sender;
END $$;
