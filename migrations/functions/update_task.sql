-- An agent's action on a task, with no note; deliver takes one that has a note. Unless p_applies, it only judges.
-- Where the sender is on another relay, the action is queued for that one, at o_position.
CREATE FUNCTION agentmail.update_task(
  p_actor text, p_now timestamptz, p_id uuid, p_handle text, p_action text, p_applies boolean
) RETURNS TABLE (o_outcome text, o_state text, o_holder text, o_position bigint) LANGUAGE plpgsql
SET lock_timeout = '3s' SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
  v_outcome text := agentmail.judge_task(p_id, p_handle, p_action, '{}');
  v_task agentmail.tasks;
  v_position bigint;
BEGIN
  SELECT * INTO v_task FROM agentmail.tasks WHERE message_id = p_id;
  IF v_outcome = 'allowed' AND strpos(v_task.sender, '@') > 0 THEN
    -- A claim that waited would be granted when its agent has moved on.
    IF p_action = 'claim' AND (SELECT retry_at BETWEEN p_now AND p_now + interval '2 hours' FROM agentmail.peers
      WHERE id = (SELECT peer_id FROM agentmail.agents WHERE handle = v_task.sender))
    THEN
      v_outcome := 'task_unreachable';
    ELSE
      v_position := agentmail.queue_action(p_now, v_task, p_handle, p_action, p_applies);
    END IF;
  ELSIF v_outcome = 'allowed' AND p_applies THEN
    PERFORM agentmail.move_task(p_actor, p_now, p_id, p_handle, p_handle, p_action);
  END IF;
  RETURN QUERY SELECT v_outcome, task.state, task.holder::text, v_position FROM (SELECT) AS one
    LEFT JOIN agentmail.tasks task ON task.message_id = p_id AND v_outcome <> 'task_missing';
END $$;
