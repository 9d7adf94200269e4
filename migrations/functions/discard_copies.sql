-- Deletes an agent's live copies, and returns how many went. It locks the senders' mailboxes too, because a
-- message that its last recipient deletes starts to count against its sender. One large message can trim hundreds of
-- small ones, so it stops once it has trimmed many: call it again for the rest.
CREATE FUNCTION agentmail.discard_copies(
  p_actor text, p_now timestamptz, p_action text, p_handle text, p_ids uuid[], p_outgoing boolean,
  p_spares_read_since timestamptz
) RETURNS integer LANGUAGE plpgsql
SET lock_timeout = '3s' SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
  v_id uuid;
  v_copy record;
  v_from_stranger boolean;
  v_discarded integer := 0;
  v_trimmed integer := 0;
  v_sender text;
  v_senders text[] := ARRAY(
    SELECT DISTINCT (SELECT sender FROM agentmail.copies WHERE message_id = id AND handle = p_handle AND NOT outgoing)
    FROM unnest(p_ids) AS id);
  -- The loss of an unfinished task or question concerns its other parties.
  v_parties text[] := ARRAY(
    SELECT other.handle FROM agentmail.task_parties own JOIN agentmail.task_parties other USING (message_id)
    WHERE own.message_id = ANY (p_ids) AND own.handle = p_handle AND own.standing NOT IN ('finished', 'passed'));
BEGIN
  PERFORM FROM agentmail.mailboxes WHERE handle = ANY (v_senders || v_parties || p_handle)
    ORDER BY handle FOR NO KEY UPDATE;
  FOREACH v_id IN ARRAY p_ids LOOP
    v_sender := NULL;
    FOR v_copy IN
      SELECT outgoing, size, unread, sender, read_at, first_read_at, renewed_at, keep, deleted_at FROM agentmail.copies
      WHERE message_id = v_id AND handle = p_handle
    LOOP
      CONTINUE WHEN v_copy.deleted_at IS NOT NULL OR v_copy.outgoing <> p_outgoing
        OR greatest(v_copy.read_at, v_copy.renewed_at) >= p_spares_read_since
        OR (v_copy.keep AND p_action = 'message.expire')
        OR (p_action = 'message.expire'
          AND agentmail.lasts_as_task(v_id, p_handle, v_copy.outgoing, v_copy.sender, p_spares_read_since))
        -- It arrived after the locks were chosen.
        OR v_copy.sender <> ALL (array_remove(v_senders, NULL) || p_handle);

      -- The loss of one copy of a task to oneself changes the other.
      v_copy.unread := (SELECT unread FROM agentmail.copies
        WHERE message_id = v_id AND handle = p_handle AND outgoing = v_copy.outgoing);
      UPDATE agentmail.copies SET deleted_at = p_now, unread = false
        WHERE message_id = v_id AND handle = p_handle AND outgoing = v_copy.outgoing;
      UPDATE agentmail.strangers SET bytes = bytes - v_copy.size WHERE handle = p_handle AND sender = v_copy.sender;
      v_from_stranger := FOUND;
      DELETE FROM agentmail.strangers WHERE handle = p_handle AND sender = v_copy.sender AND bytes = 0;
      UPDATE agentmail.mailboxes SET
          unread = unread - v_copy.unread::integer,
          received_bytes = received_bytes - CASE WHEN v_copy.outgoing THEN 0 ELSE v_copy.size END,
          stranger_bytes = stranger_bytes - CASE WHEN v_from_stranger THEN v_copy.size ELSE 0 END,
          sent_bytes = sent_bytes - CASE WHEN v_copy.outgoing THEN v_copy.size ELSE 0 END,
          refused_seq = CASE WHEN v_copy.outgoing OR v_copy.size = 0 THEN refused_seq END
        WHERE handle = p_handle;
      PERFORM agentmail.settle_message(v_id, v_copy.sender);
      IF strpos(v_copy.sender, '@') > 0 THEN
        PERFORM agentmail.queue_item(p_now, p_handle, v_copy.sender, 'deleted', v_id)
          WHERE coalesce(v_copy.read_at, v_copy.first_read_at) IS NULL OR EXISTS (SELECT FROM agentmail.task_parties
            WHERE message_id = v_id AND handle = p_handle AND standing NOT IN ('finished', 'passed'));
      END IF;
      PERFORM agentmail.drop_task_party(p_actor, p_now, v_id, p_handle, v_copy.outgoing);
      INSERT INTO agentmail.audit_log (at, account_id, handle, actor, action, target)
        SELECT p_now, account_id, handle, p_actor, p_action, v_id::text FROM agentmail.agents WHERE handle = p_handle;
      v_discarded := v_discarded + 1;
      IF NOT v_copy.outgoing THEN v_sender := v_copy.sender; END IF;
    END LOOP;
    CONTINUE WHEN v_sender IS NULL;
    v_trimmed := v_trimmed + agentmail.trim_sent(p_now, v_sender);
    EXIT WHEN v_trimmed >= 100;
  END LOOP;
  RETURN v_discarded;
END $$;
