-- For deliver: why a message may not be queued for an agent on another relay, or null. p_room is for one relay, and all
-- together have three times that, so that a dead one leaves room for the rest.
CREATE FUNCTION agentmail.judge_departure(p_handle text, p_remote text, p_peer_id uuid, p_size integer, p_room float8)
RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF agentmail.remote_standing(p_handle, p_remote) NOT IN ('added', 'domain', 'known') THEN RETURN 'not_added'; END IF;
  RETURN (SELECT CASE WHEN blocked THEN 'relay_blocked' WHEN replaced THEN 'relay_replaced'
      WHEN (SELECT coalesce(sum(bytes) FILTER (WHERE peer_id = p_peer_id), 0) + p_size > p_room
          OR coalesce(sum(bytes), 0) + p_size > 3 * p_room
        FROM agentmail.lanes WHERE handle = p_handle) THEN 'long_queue' END
    FROM agentmail.peers WHERE id = p_peer_id);
END $$;
