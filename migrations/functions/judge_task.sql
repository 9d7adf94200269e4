-- Locks the mailboxes of a task's parties and of p_others, and then the task. Says whether the agent may take the action:
-- "allowed", "task_unchanged" if it has taken it already, or why not.
CREATE FUNCTION agentmail.judge_task(p_id uuid, p_handle text, p_action text, p_others text[])
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  v_task agentmail.tasks;
  v_is_party boolean := (SELECT true FROM agentmail.copies
    WHERE message_id = p_id AND handle = p_handle AND coalesce(deleted_at, 'infinity') = 'infinity' LIMIT 1) IS TRUE;
  v_has_released boolean;
  v_is_sender boolean;
  v_is_holder boolean;
BEGIN
  -- A candidate on another relay has no copy here.
  IF strpos(p_handle, '@') > 0 THEN
    v_is_party := EXISTS (SELECT FROM agentmail.task_parties WHERE message_id = p_id AND handle = p_handle);
  END IF;
  IF NOT v_is_party THEN RETURN 'task_missing'; END IF;
  SELECT * INTO v_task FROM agentmail.tasks WHERE message_id = p_id;
  IF NOT FOUND THEN RETURN 'task_is_mail'; END IF;
  PERFORM FROM agentmail.mailboxes WHERE handle = ANY (v_task.candidates || v_task.sender || p_others)
    ORDER BY handle FOR NO KEY UPDATE;
  SELECT * INTO v_task FROM agentmail.tasks WHERE message_id = p_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN RETURN 'task_missing'; END IF;

  -- Null unless it is a candidate that still has its copy.
  v_has_released := (SELECT has_released FROM agentmail.task_parties
    WHERE message_id = p_id AND handle = p_handle AND NOT outgoing);
  v_is_sender := v_task.sender = p_handle;
  v_is_holder := v_task.holder IS NOT DISTINCT FROM p_handle;
  RETURN CASE
    WHEN (p_action, v_task.state) IN (('claim', 'claimed'), ('done', 'done'), ('fail', 'failed')) AND v_is_holder
      OR (p_action, v_task.state) = ('cancel', 'cancelled') AND v_is_sender THEN 'task_unchanged'
    WHEN v_task.state NOT IN ('open', 'claimed') THEN 'task_closed'
    WHEN p_action = 'cancel' THEN CASE WHEN v_is_sender THEN 'allowed' ELSE 'task_forbidden' END
    WHEN p_action = 'release' THEN CASE
      WHEN v_task.state = 'claimed' AND (v_is_sender OR v_is_holder)
        -- No daily limit or loop brake counts a release, and each one wakes other agents.
        THEN CASE WHEN v_task.releases < 100 THEN 'allowed' ELSE 'task_loop' END
      WHEN v_is_sender OR v_has_released THEN 'task_unchanged'
      ELSE 'task_forbidden' END
    WHEN v_has_released IS NULL THEN 'task_forbidden'
    WHEN v_task.state = 'claimed' AND NOT v_is_holder THEN 'task_taken'
    ELSE 'allowed' END;
END $$;
