-- Call it with both mailboxes locked. A reply to a question answers that one. Any other message in a thread
-- answers all of its questions, but for those in p_unseen, which are being delivered in the same commit.
CREATE FUNCTION agentmail.answer_questions(
  p_now timestamptz, p_asker text, p_answerer text, p_thread_id uuid, p_parent_id uuid, p_unseen uuid[]
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_answered uuid;
  v_is_open boolean;
BEGIN
  -- An asker on another relay has no copy here, so what is owed to it is found from the answerer's side.
  IF strpos(p_asker, '@') > 0 THEN
    PERFORM agentmail.set_standing(p_now, message_id, p_answerer, false, 'finished') FROM (
        SELECT message_id, standing, bool_or(message_id = p_parent_id) OVER () AS has_parent
        FROM agentmail.copies JOIN agentmail.task_parties USING (message_id, handle, outgoing)
        WHERE thread_id = p_thread_id AND handle = p_answerer AND deleted_at IS NULL AND sender = p_asker
          AND message_id <> ALL (p_unseen) AND NOT EXISTS (SELECT FROM agentmail.tasks WHERE tasks.message_id = copies.message_id)
      ) questions
      WHERE standing = 'mine' AND (has_parent IS NOT TRUE OR message_id = p_parent_id);
    RETURN;
  END IF;
  -- The casts keep the planner on the index of open questions, and off the whole thread's.
  FOR v_answered, v_is_open IN UPDATE agentmail.copies SET awaits = array_remove(awaits, p_answerer)
    WHERE handle = p_asker AND awaits <> '{}' AND deleted_at IS NULL AND p_answerer = ANY (awaits)
      AND thread_id::text = p_thread_id::text AND message_id <> ALL (p_unseen)
      AND message_id::text = coalesce((
        SELECT parent.message_id FROM agentmail.copies parent
        WHERE parent.message_id = p_parent_id AND parent.handle = p_asker
          AND parent.outgoing AND parent.awaits IS NOT NULL), message_id)::text
    RETURNING message_id, awaits <> '{}'
  LOOP
    PERFORM agentmail.set_standing(p_now, v_answered, p_answerer, false, 'finished');
    IF NOT v_is_open THEN PERFORM agentmail.set_standing(p_now, v_answered, p_asker, true, 'finished'); END IF;
    PERFORM agentmail.settle_message(v_answered, p_asker);
  END LOOP;
  IF FOUND THEN PERFORM agentmail.trim_sent(p_now, p_asker); END IF;
END $$;
