-- Call it, with the sender's mailbox locked, when a message has lost a holder or a part, or has become or ceased to
-- be an open question. It brings the sent copy's charge and size up to date, and frees what nobody holds.
CREATE FUNCTION agentmail.settle_message(p_id uuid, p_sender text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  -- A plain "deleted_at IS NULL" would let the planner walk a mailbox's index instead of the key.
  v_received boolean := (SELECT true FROM agentmail.copies
    WHERE message_id = p_id AND NOT outgoing AND coalesce(deleted_at, 'infinity') = 'infinity' LIMIT 1) IS NOT NULL;
  v_sent record;
  v_stored record;
  v_charge text;
  v_size integer;
BEGIN
  -- The outbox holds it for a recipient on another relay.
  v_received := v_received OR (SELECT true FROM agentmail.outbox
    WHERE message_id = p_id AND kind = 'mail' AND coalesce(done_at, 'infinity') = 'infinity' LIMIT 1) IS NOT NULL;
  IF NOT v_received AND strpos(p_sender, '@') > 0 THEN
    -- Its sender has no mailbox to lock, and it may be arriving for another recipient.
    PERFORM FROM agentmail.messages WHERE id = p_id FOR NO KEY UPDATE;
    v_received := EXISTS (SELECT FROM agentmail.copies WHERE message_id = p_id AND coalesce(deleted_at, 'infinity') = 'infinity');
  END IF;
  SELECT size, charge, keep, awaits <> '{}' AS is_open, deleted_at IS NULL AS is_live INTO v_sent FROM agentmail.copies
    WHERE message_id = p_id AND handle = p_sender AND outgoing;
  v_size := v_sent.size;

  IF v_sent.is_live AND v_sent.is_open THEN
    v_charge := 'question';
  ELSIF NOT v_received THEN
    SELECT trimmed, length(body) AS body,
        length(header) + length(commitment) + length(part_hashes) + length(signature) + length(summary) AS stub,
        (SELECT coalesce(sum(length(content)), 0) FROM agentmail.attachments WHERE message_id = p_id)
          + (SELECT coalesce(sum(size), 0) FROM agentmail.message_files JOIN agentmail.files ON files.id = file_id
            WHERE message_id = p_id) AS files
      INTO v_stored FROM agentmail.messages WHERE id = p_id;
    IF v_sent.is_live THEN
      v_size := v_stored.stub + v_stored.body + v_stored.files;
      -- What is kept has a limit of its own, and is never trimmed.
      v_charge := CASE WHEN v_sent.keep THEN NULL
        WHEN v_stored.files > 0 THEN 'files' WHEN v_stored.trimmed = 'body' THEN 'stub' ELSE 'body' END;
    -- A short one waits for the purge, since rewriting its row would take more room than it frees.
    ELSIF v_stored.body + v_stored.files > 2000 THEN
      PERFORM agentmail.drop_parts(p_id, 'body');
    END IF;
  END IF;
  IF (v_charge, v_size) IS NOT DISTINCT FROM (v_sent.charge, v_sent.size) THEN RETURN; END IF;

  UPDATE agentmail.copies SET charge = v_charge, size = v_size WHERE message_id = p_id AND handle = p_sender AND outgoing;
  UPDATE agentmail.mailboxes SET
      sent_bytes = sent_bytes + v_size - v_sent.size,
      question_bytes = question_bytes + change.question,
      kept_bytes = kept_bytes + change.kept,
      stub_bytes = stub_bytes + change.stub
    FROM (
      SELECT coalesce(sum(bytes) FILTER (WHERE charge = 'question'), 0),
        coalesce(sum(bytes) FILTER (WHERE charge IN ('files', 'body')), 0),
        coalesce(sum(bytes) FILTER (WHERE charge = 'stub'), 0)
      FROM (VALUES (v_charge, v_size), (v_sent.charge, -v_sent.size)) AS entry (charge, bytes)
    ) AS change (question, kept, stub)
    WHERE handle = p_sender;
END $$;
