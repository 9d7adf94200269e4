-- A peer has been restored to the mark p_mark. Queues a batch of what it took after that again, and returns how many.
CREATE FUNCTION agentmail.requeue_outbox(p_now timestamptz, p_peer_id uuid, p_mark bigint) RETURNS integer LANGUAGE plpgsql
SET lock_timeout = '3s' AS $$
DECLARE
  v_positions bigint[] := ARRAY(SELECT position FROM agentmail.outbox WHERE peer_id = p_peer_id AND mark > p_mark LIMIT 200);
  v_row agentmail.outbox;
BEGIN
  PERFORM FROM agentmail.mailboxes WHERE handle IN (SELECT handle FROM agentmail.outbox WHERE position = ANY (v_positions))
    ORDER BY handle FOR NO KEY UPDATE;
  -- Their senders have deleted them, and nothing is left to send.
  UPDATE agentmail.outbox SET mark = NULL WHERE position = ANY (v_positions) AND kind = 'erased';
  FOR v_row IN UPDATE agentmail.outbox SET done_at = NULL, mark = NULL, queued_at = p_now
    WHERE position = ANY (v_positions) AND mark > p_mark RETURNING *
  LOOP
    UPDATE agentmail.lanes SET pending = pending + 1, bytes = bytes + v_row.size, due_at = NULL, state = 'new'
      WHERE handle = v_row.handle AND remote = v_row.remote;
    IF v_row.kind = 'mail' THEN PERFORM agentmail.settle_message(v_row.message_id, v_row.handle); END IF;
  END LOOP;
  RETURN cardinality(v_positions);
END $$;
