-- Call it, with the mailboxes of all the message's parties locked, when a copy is deleted. Nobody is left waiting for an
-- agent that has lost a task: its sender's loss cancels it, its holder's releases it, and its last candidate's fails it.
CREATE FUNCTION agentmail.drop_task_party(p_actor text, p_now timestamptz, p_id uuid, p_handle text, p_outgoing boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_party agentmail.task_parties;
  v_task agentmail.tasks;
  v_action text;
BEGIN
  DELETE FROM agentmail.task_parties WHERE message_id = p_id AND handle = p_handle AND outgoing = p_outgoing
    RETURNING * INTO v_party;
  IF NOT FOUND THEN RETURN; END IF;
  UPDATE agentmail.mailboxes SET tasks = tasks - (v_party.standing = 'mine')::integer,
      unheard_tasks = unheard_tasks - v_party.unheard::integer
    WHERE handle = p_handle;
  IF v_party.standing IN ('finished', 'passed') THEN RETURN; END IF;

  SELECT * INTO v_task FROM agentmail.tasks WHERE message_id = p_id;
  IF NOT FOUND THEN
    -- A question is withdrawn with its asker's copy.
    PERFORM agentmail.queue_item(p_now, p_handle, handle, 'withdraw', p_id) FROM agentmail.task_parties
      WHERE message_id = p_id AND p_outgoing AND standing || '' = 'mine' AND strpos(handle, '@') > 0;
    PERFORM agentmail.set_standing(p_now, p_id, handle, false, 'finished') FROM agentmail.task_parties
      WHERE message_id = p_id AND p_outgoing;
    RETURN;
  END IF;
  -- Its sender's relay is told, and decides.
  IF strpos(v_task.sender, '@') > 0 THEN RETURN; END IF;
  v_action := CASE
    WHEN p_outgoing THEN 'cancel'
    WHEN (SELECT true FROM agentmail.task_parties WHERE message_id = p_id AND NOT outgoing LIMIT 1) IS NULL THEN 'fail'
    WHEN v_task.holder = p_handle THEN 'release' END;
  IF v_action IS NOT NULL THEN PERFORM agentmail.move_task(p_actor, p_now, p_id, p_handle, NULL, v_action); END IF;
END $$;
