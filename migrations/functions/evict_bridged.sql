-- Call it with the mailbox locked. The provider keeps the originals of outside mail, so its copies have a budget of
-- their own, and the oldest go first. The newest always stays.
CREATE FUNCTION agentmail.evict_bridged(p_now timestamptz, p_handle text, p_most integer, p_quota bigint)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_over uuid[] := ARRAY(
    SELECT message_id FROM (
      SELECT message_id, row_number() OVER newer AS rank, sum(bridged_size) OVER newer AS bytes
      FROM agentmail.copies WHERE handle = p_handle AND bridged_size IS NOT NULL AND deleted_at IS NULL AND NOT keep
      WINDOW newer AS (ORDER BY seq DESC)
    ) ranked WHERE rank > p_most OR (rank > 1 AND bytes > p_quota));
BEGIN
  IF v_over = '{}' THEN RETURN; END IF;
  PERFORM agentmail.discard_copies('relay', p_now, 'message.evict', p_handle, v_over, false, NULL);
END $$;
