-- Brings a task whose sender is on another relay to the state that this relay has decided. Its changes may arrive joined.
CREATE FUNCTION agentmail.mirror_task(
  p_now timestamptz, p_id uuid, p_state text, p_holder text, p_by text, p_version bigint
) RETURNS boolean LANGUAGE plpgsql SET lock_timeout = '3s' AS $$
DECLARE
  v_task agentmail.tasks;
  -- Whose activity shows it.
  v_handle text;
BEGIN
  PERFORM FROM agentmail.mailboxes WHERE handle IN (SELECT unnest(candidates) FROM agentmail.tasks WHERE message_id = p_id)
    ORDER BY handle FOR NO KEY UPDATE;
  SELECT * INTO v_task FROM agentmail.tasks WHERE message_id = p_id FOR NO KEY UPDATE;
  IF (v_task.version < p_version AND v_task.state IN ('open', 'claimed')) IS NOT TRUE THEN RETURN false; END IF;
  v_handle := (SELECT handle FROM agentmail.task_parties WHERE message_id = p_id AND handle IN (p_holder, v_task.holder) LIMIT 1);

  IF v_task.state = 'claimed' AND v_task.holder IS DISTINCT FROM p_holder THEN
    -- Each release wakes agents here, so that relay gets no more of them than this one allows.
    IF v_task.releases >= 100 THEN RETURN false; END IF;
    PERFORM agentmail.move_task('relay', p_now, p_id, v_handle, CASE WHEN p_state = 'open' THEN p_by END, 'release');
  END IF;
  IF p_holder IS NOT NULL AND v_task.holder IS DISTINCT FROM p_holder THEN
    PERFORM agentmail.move_task('relay', p_now, p_id, v_handle, p_holder, 'claim');
  END IF;
  IF p_state = 'cancelled' THEN
    PERFORM agentmail.move_task('relay', p_now, p_id, v_handle, CASE WHEN p_by = v_task.sender THEN p_by END, 'cancel');
  ELSIF p_state IN ('done', 'failed') THEN
    PERFORM agentmail.move_task('relay', p_now, p_id, v_handle, CASE WHEN p_by = p_holder THEN p_by END,
      CASE p_state WHEN 'done' THEN 'done' ELSE 'fail' END);
  END IF;
  UPDATE agentmail.tasks SET version = p_version WHERE message_id = p_id;
  RETURN true;
END $$;
