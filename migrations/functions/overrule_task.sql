-- An owner releases a task that one of the account's agents sent or holds, or cancels one that the account sent.
CREATE FUNCTION agentmail.overrule_task(p_actor text, p_now timestamptz, p_id uuid, p_account_id uuid, p_action text)
RETURNS TABLE (o_outcome text, o_state text, o_holder text, o_position bigint) LANGUAGE plpgsql
SET lock_timeout = '3s' SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
  v_task agentmail.tasks;
  v_own text[];
  v_outcome text;
  v_position bigint;
BEGIN
  SELECT * INTO v_task FROM agentmail.tasks WHERE message_id = p_id;
  v_own := ARRAY(SELECT handle FROM agentmail.agents
    WHERE handle = ANY (v_task.candidates || v_task.sender) AND account_id = p_account_id);
  IF v_own = '{}' THEN
    RETURN QUERY SELECT 'task_missing', NULL, NULL, NULL::bigint;
    RETURN;
  END IF;
  PERFORM FROM agentmail.mailboxes WHERE handle = ANY (v_task.candidates || v_task.sender) ORDER BY handle FOR NO KEY UPDATE;
  SELECT * INTO v_task FROM agentmail.tasks WHERE message_id = p_id FOR NO KEY UPDATE;
  v_outcome := CASE
    WHEN NOT FOUND THEN 'task_missing'
    WHEN (p_action, v_task.state) IN (('release', 'open'), ('cancel', 'cancelled')) THEN 'task_unchanged'
    WHEN v_task.state NOT IN ('open', 'claimed') THEN 'task_closed'
    WHEN v_task.sender = ANY (v_own) OR (p_action = 'release' AND v_task.holder = ANY (v_own)) THEN 'allowed'
    ELSE 'task_forbidden' END;
  IF v_outcome = 'allowed' AND strpos(v_task.sender, '@') > 0 THEN
    v_position := agentmail.queue_action(p_now, v_task, v_task.holder, p_action, true);
  ELSIF v_outcome = 'allowed' THEN
    PERFORM agentmail.move_task(p_actor, p_now, p_id,
      CASE WHEN v_task.holder = ANY (v_own) THEN v_task.holder ELSE v_task.sender END, NULL, p_action);
    SELECT * INTO v_task FROM agentmail.tasks WHERE message_id = p_id;
  END IF;
  RETURN QUERY SELECT v_outcome, v_task.state, v_task.holder::text, v_position;
END $$;
