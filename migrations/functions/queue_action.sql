-- Call it with the agent's mailbox locked, for a task whose sender is on another relay. Returns the position at which the
-- action waits: where it was last asked for, or if p_applies a new one.
CREATE FUNCTION agentmail.queue_action(
  p_now timestamptz, p_task agentmail.tasks, p_handle text, p_action text, p_applies boolean
) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  v_position bigint := (SELECT CASE WHEN action = p_action THEN position END FROM agentmail.outbox
    WHERE handle = p_handle AND remote = p_task.sender AND done_at IS NULL AND task_id = p_task.message_id
    ORDER BY position DESC LIMIT 1);
BEGIN
  IF v_position IS NOT NULL OR NOT p_applies THEN RETURN v_position; END IF;
  RETURN agentmail.queue_item(p_now, p_handle, p_task.sender, 'action', gen_random_uuid(), p_task.thread_id,
    p_action, p_task.message_id);
END $$;
