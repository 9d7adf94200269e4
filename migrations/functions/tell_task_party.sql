-- Call it with the party's mailbox locked. The change takes the mailbox's next number, which wakes its waiters, and
-- replaces the party's last change of that task. p_task is the task as it was before.
CREATE FUNCTION agentmail.tell_task_party(
  p_now timestamptz, p_party agentmail.task_parties, p_task agentmail.tasks, p_by text, p_change text
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_seq bigint;
BEGIN
  UPDATE agentmail.mailboxes SET last_seq = last_seq + 1, task_seq = last_seq + 1,
      unheard_tasks = unheard_tasks + (NOT p_party.unheard)::integer
    WHERE handle = p_party.handle RETURNING last_seq INTO v_seq;
  UPDATE agentmail.task_parties SET change = p_change, change_seq = v_seq, change_by = p_by,
      change_holder = p_task.holder, unheard = true, updated_at = p_now
    WHERE message_id = p_party.message_id AND handle = p_party.handle AND outgoing = p_party.outgoing;
  PERFORM agentmail.announce(p_now, p_party.handle, p_task.message_id, p_task.thread_id, p_task.sender,
    p_task_change => replace(p_change, 'offered', 'released'));
END $$;
