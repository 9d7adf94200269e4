-- Call it with the mailbox of p_handle locked. Adds to the lane to an agent on another relay, and returns the position.
CREATE FUNCTION agentmail.queue_item(
  p_now timestamptz, p_handle text, p_remote text, p_kind text, p_id uuid DEFAULT NULL, p_thread_id uuid DEFAULT NULL,
  p_action text DEFAULT NULL, p_task_id uuid DEFAULT NULL,
  p_sealed_key bytea DEFAULT NULL, p_expects_reply boolean DEFAULT false, p_size integer DEFAULT 0
) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  v_peer_id uuid;
  v_position bigint;
BEGIN
  INSERT INTO agentmail.lanes AS lane (handle, remote, peer_id, pending, bytes)
    SELECT p_handle, handle, peer_id, 1, p_size FROM agentmail.agents WHERE handle = p_remote
    ON CONFLICT (handle, remote) DO UPDATE SET pending = lane.pending + 1, bytes = lane.bytes + p_size
      -- A relay that sends and never listens must not grow the queue with its receipts.
      WHERE p_kind NOT IN ('read', 'deleted') OR lane.pending < 10000
    RETURNING peer_id INTO v_peer_id;
  IF NOT FOUND THEN RETURN NULL; END IF;
  INSERT INTO agentmail.outbox (handle, remote, peer_id, kind, message_id, thread_id, action, task_id, sealed_key,
      expects_reply, size, queued_at)
    VALUES (p_handle, p_remote, v_peer_id, p_kind, p_id, p_thread_id, p_action, p_task_id, p_sealed_key,
      p_expects_reply, p_size, p_now)
    RETURNING position INTO v_position;
  RETURN v_position;
END $$;
