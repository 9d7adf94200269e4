-- Finishes rows of the outbox: each was taken under the peer's mark p_mark, or has a failure. Returns the agents that
-- are to hear of one, or of a claim that has won. Rows that are finished already stay as they are.
CREATE FUNCTION agentmail.settle_outbox(
  p_now timestamptz, p_positions bigint[], p_failures text[], p_mark bigint, p_trouble text
) RETURNS text[] LANGUAGE plpgsql
SET lock_timeout = '3s' SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
  v_row agentmail.outbox;
  v_seq bigint;
  v_told text[] := '{}';
BEGIN
  -- The failure of a task concerns its other parties.
  PERFORM FROM agentmail.mailboxes WHERE handle = ANY (ARRAY(
      SELECT handle FROM agentmail.outbox WHERE position = ANY (p_positions)
      UNION SELECT party.handle FROM unnest(p_positions, p_failures) AS listed (at, failure)
        JOIN agentmail.outbox ON position = listed.at JOIN agentmail.task_parties party USING (message_id)
        WHERE listed.failure IS NOT NULL))
    ORDER BY handle FOR NO KEY UPDATE;

  FOR i IN 1 .. cardinality(p_positions) LOOP
    UPDATE agentmail.outbox SET done_at = p_now, mark = CASE WHEN p_failures[i] IS NULL THEN p_mark END,
        -- A receipt proves that it arrived, whatever became of the answer.
        failure = CASE WHEN read_at IS NULL AND NOT dropped THEN p_failures[i] END, trouble = p_trouble
      WHERE position = p_positions[i] AND coalesce(done_at, 'infinity') = 'infinity' RETURNING * INTO v_row;
    CONTINUE WHEN NOT FOUND;
    UPDATE agentmail.lanes SET pending = pending - 1, bytes = bytes - v_row.size, served_at = p_now, due_at = NULL
      WHERE handle = v_row.handle AND remote = v_row.remote;
    IF v_row.kind = 'mail' THEN PERFORM agentmail.settle_message(v_row.message_id, v_row.handle); END IF;
    IF v_row.unattended AND v_row.action = 'claim' AND v_row.failure IS NULL THEN
      PERFORM agentmail.tell_task_party(p_now, party, task, v_row.handle, 'claimed')
        FROM agentmail.tasks task JOIN agentmail.task_parties party USING (message_id)
        WHERE message_id = v_row.task_id AND party.handle = v_row.handle AND holder = v_row.handle AND state = 'claimed';
      v_told := v_told || v_row.handle::text;
    END IF;
    CONTINUE WHEN v_row.failure IS NULL OR v_row.kind NOT IN ('mail', 'action')
      -- Its caller is still waiting, and losing a claim is no news.
      OR (v_row.kind = 'action' AND v_row.failure = 'task_taken' AND NOT v_row.unattended);

    UPDATE agentmail.mailboxes SET last_seq = last_seq + 1, failure_seq = last_seq + 1
      WHERE handle = v_row.handle RETURNING last_seq INTO v_seq;
    UPDATE agentmail.outbox SET seq = v_seq, unheard = true WHERE position = v_row.position;
    v_told := v_told || v_row.handle::text;
    PERFORM agentmail.announce(p_now, v_row.handle, CASE WHEN v_row.kind = 'mail' THEN v_row.message_id ELSE v_row.task_id END,
      v_row.thread_id, v_row.remote, p_failure => v_row.failure);
    CONTINUE WHEN v_row.kind <> 'mail';
    INSERT INTO agentmail.audit_log (at, account_id, handle, actor, action, target, peers)
      SELECT p_now, account_id, handle, 'relay', 'message.fail', v_row.message_id::text, ARRAY[v_row.remote::text]
      FROM agentmail.agents WHERE handle = v_row.handle;
    PERFORM agentmail.drop_task_party('relay', p_now, v_row.message_id, v_row.remote, false);
  END LOOP;
  PERFORM agentmail.trim_sent(p_now, handle)
    FROM (SELECT DISTINCT handle FROM agentmail.outbox WHERE position = ANY (p_positions) AND kind = 'mail') senders;
  RETURN v_told;
END $$;
