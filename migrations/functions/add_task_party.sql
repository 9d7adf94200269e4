-- Called by deliver for each recipient that is asked to claim a task or to answer a question, once the copies are stored.
CREATE FUNCTION agentmail.add_task_party(
  p_now timestamptz, p_id uuid, p_thread_id uuid, p_sender text, p_handle text, p_trust text, p_is_task boolean
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_standing text := 'mine';
BEGIN
  INSERT INTO agentmail.task_parties (message_id, handle, outgoing, seq, standing, updated_at)
    SELECT p_id, handle, true, seq, 'asked', p_now FROM agentmail.copies
    WHERE message_id = p_id AND handle = p_sender AND outgoing
    ON CONFLICT DO NOTHING;
  -- It has no mailbox anywhere.
  IF p_trust IS NULL AND strpos(p_handle, '@') = 0 THEN RETURN; END IF;

  IF p_is_task THEN
    -- A task from another relay has all its candidates already, and may have been taken before this one got it.
    INSERT INTO agentmail.tasks AS task (message_id, thread_id, sender, candidates, state, created_at, updated_at)
      VALUES (p_id, p_thread_id, p_sender, ARRAY[p_handle], 'open', p_now, p_now)
      ON CONFLICT (message_id) DO UPDATE
        SET candidates = CASE WHEN p_handle = ANY (task.candidates) THEN task.candidates ELSE task.candidates || p_handle END
      RETURNING CASE WHEN state IN ('open', 'claimed') THEN CASE WHEN holder <> p_handle THEN 'standby' ELSE 'mine' END
        WHEN holder <> p_handle THEN 'passed' ELSE 'finished' END INTO v_standing;
  ELSIF p_trust = 'unknown' THEN
    -- A stranger's question past the limit is delivered, but not listed.
    IF NOT agentmail.has_room_for_task(p_handle, p_sender) THEN RETURN; END IF;
  END IF;
  INSERT INTO agentmail.task_parties (message_id, handle, outgoing, seq, standing, updated_at)
    VALUES (p_id, p_handle, false, coalesce((SELECT seq FROM agentmail.copies
      WHERE message_id = p_id AND handle = p_handle AND NOT outgoing), 0), v_standing, p_now);
  IF v_standing = 'mine' THEN
    UPDATE agentmail.mailboxes SET tasks = tasks + 1 WHERE handle = p_handle;
  ELSE
    UPDATE agentmail.copies SET unread = false WHERE message_id = p_id AND handle = p_handle AND NOT outgoing;
    UPDATE agentmail.mailboxes SET unread = unread - 1 WHERE handle = p_handle;
  END IF;
END $$;
