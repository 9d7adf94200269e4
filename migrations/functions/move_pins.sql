-- Sets each pin if there is none, or if it still holds the key in p_replaces; never to an earlier epoch.
-- No pair of agents may come twice. Returns whether each was set.
CREATE FUNCTION agentmail.move_pins(
  p_now timestamptz, p_actors text[], p_actions text[], p_handles text[], p_peers text[], p_epochs integer[],
  p_key_ids bytea[], p_replaces bytea[]
) RETURNS boolean[] LANGUAGE plpgsql
SET lock_timeout = '3s' SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
  v_moved boolean[];
BEGIN
  WITH wanted AS (
    SELECT * FROM unnest(p_actors, p_actions, p_handles, p_peers, p_epochs, p_key_ids, p_replaces)
      WITH ORDINALITY AS w (actor, action, handle, peer, epoch, key_id, replaces, n)
  ), moved AS (
    -- Sorted, so that two relays never wait for each other.
    INSERT INTO agentmail.pins AS pin (handle, peer, epoch, key_id)
      SELECT handle, peer, epoch, key_id FROM wanted ORDER BY handle, peer
      ON CONFLICT (handle, peer) DO UPDATE SET epoch = excluded.epoch, key_id = excluded.key_id
        WHERE pin.epoch <= excluded.epoch
          AND pin.key_id = (SELECT replaces FROM wanted w WHERE w.handle = pin.handle AND w.peer = pin.peer)
      RETURNING handle, peer
  ), audited AS (
    INSERT INTO agentmail.audit_log (at, account_id, handle, actor, action, target, peers)
      SELECT p_now, (SELECT account_id FROM agentmail.agents WHERE handle = w.handle), w.handle, actor, action,
        epoch, ARRAY[w.peer]
      FROM wanted w JOIN moved USING (handle, peer)
  )
  SELECT array_agg(moved.handle IS NOT NULL ORDER BY n) INTO v_moved FROM wanted LEFT JOIN moved USING (handle, peer);
  RETURN v_moved;
END $$;
