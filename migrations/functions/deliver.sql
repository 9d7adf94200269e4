-- Whole sends in one round trip and one commit, so that no mailbox stays locked across the network. No two
-- of the messages may share a sender or a recipient, which lets each be checked as if it were alone.
-- Returns an outcome for each message, followed by its cause: a recipient or the daily limit. "loop" adds the
-- seconds to wait, and "full" the share that has no room. "stored hooked" says that webhooks were queued.
-- Unless p_wait, a message that needs a locked mailbox is "busy" and holds up no other.
CREATE FUNCTION agentmail.deliver(
  p_now timestamptz, p_wait boolean, p_quota bigint, p_daily_limit bigint, p_loop_limit bigint, p_loop_seconds integer,
  -- Parts of a quota.
  p_stranger_share float8, p_stranger_account_share float8, p_own_share float8, p_question_share float8,
  -- One element for each message.
  p_actors text[], p_ids uuid[], p_thread_ids uuid[], p_parent_ids uuid[], p_sizes integer[],
  p_headers bytea[], p_commitments bytea[], p_part_hashes bytea[], p_signatures bytea[], p_summaries bytea[],
  p_bodies bytea[], p_senders text[], p_sender_key_ids bytea[], p_sender_keys bytea[],
  p_idempotency_keys bytea[], p_idempotency_digests bytea[],
  -- One element for each recipient, with its message's position, and whether the sender expects its answer.
  p_positions integer[], p_recipients text[], p_recipient_key_ids bytea[], p_recipient_keys bytea[],
  p_awaited boolean[],
  -- For each attachment: its message's id, its position there, and its ciphertext.
  p_attached_to uuid[], p_attached_at integer[], p_attachments bytea[]
) RETURNS text[] LANGUAGE plpgsql
SET lock_timeout = '3s' SET plan_cache_mode = force_generic_plan SET enable_seqscan = off
SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off AS $$
DECLARE
  -- Another relay's clock may be a little ahead. A time beyond this was stamped by a wrong one, and counts for nothing.
  v_horizon timestamptz := p_now + interval '5 minutes';
  v_today date := (p_now AT TIME ZONE 'UTC')::date;
  v_last_day date := (v_horizon AT TIME ZONE 'UTC')::date;
  v_locked text[];
  v_refusals text[];
  v_from_stranger boolean[];
  v_is_new_contact boolean[];
  v_send_numbers bigint[];
  v_outcomes text[];
  v_accounts uuid[];
  v_charged integer[];
  v_hooked uuid[];
  v_sender text;
  v_answered uuid;
  v_position integer;
BEGIN
  IF p_wait THEN
    v_locked := ARRAY(SELECT handle FROM agentmail.mailboxes WHERE handle = ANY (p_senders || p_recipients)
      ORDER BY handle FOR NO KEY UPDATE);
  ELSE
    v_locked := ARRAY(SELECT handle FROM agentmail.mailboxes WHERE handle = ANY (p_senders || p_recipients)
      FOR NO KEY UPDATE SKIP LOCKED);
  END IF;

  -- A built-in agent has no mailbox, so every comparison with its counters is null, and refuses nothing.
  -- Scalar subqueries stand in for EXISTS, which the planner may answer by hashing a whole table.
  SELECT array_agg(CASE
        WHEN box.handle IS NOT NULL AND box.handle <> ALL (v_locked) THEN 'busy'
        WHEN agent.handle IS NULL OR agent.deleted_at IS NOT NULL THEN 'no_agent ' || r.handle
        -- A built-in agent only ever answers, so it needs no introduction.
        WHEN (agent.accepts = 'contacts' AND tie.from_stranger AND sender.account_id IS NOT NULL)
          OR (SELECT true FROM agentmail.blocks WHERE handle = r.handle AND peer = sender.handle)
          THEN 'not_accepted ' || r.handle
        WHEN agent.key_id <> r.key_id THEN 'stale_key'
        WHEN brake.until > p_now
          THEN 'loop ' || r.handle || ' ' || ceil(extract(epoch FROM brake.until - p_now))
        WHEN size > CASE WHEN tie.from_stranger THEN room.account ELSE room.mailbox END THEN 'too_large ' || r.handle
        WHEN box.received_bytes + size > room.mailbox THEN 'full ' || r.handle || ' mailbox'
        WHEN NOT tie.from_stranger OR box.stranger_bytes + size <= room.account THEN NULL
        WHEN size + (
          SELECT sum(bytes) FROM agentmail.strangers known WHERE known.handle = r.handle
            AND (SELECT account_id FROM agentmail.agents WHERE handle = known.sender) = sender.account_id
        ) > room.account THEN 'full ' || r.handle || ' account'
        WHEN box.stranger_bytes + size > room.strangers THEN 'full ' || r.handle || ' strangers'
      END ORDER BY r.n),
      array_agg(tie.from_stranger ORDER BY r.n),
      array_agg(tie.is_new_contact ORDER BY r.n),
      array_agg(send.number ORDER BY r.n)
    INTO v_refusals, v_from_stranger, v_is_new_contact, v_send_numbers
    FROM unnest(p_positions, p_recipients, p_recipient_key_ids) WITH ORDINALITY AS r (position, handle, key_id, n)
    LEFT JOIN agentmail.agents agent ON agent.handle = r.handle
    LEFT JOIN agentmail.mailboxes box ON box.handle = r.handle
    LEFT JOIN agentmail.agents sender ON sender.handle = p_senders[r.position],
    LATERAL (SELECT
        box.handle IS NOT NULL AND agent.account_id IS DISTINCT FROM sender.account_id
          AND (SELECT 1 FROM agentmail.contacts WHERE handle = r.handle AND peer = sender.handle) IS NULL,
        sender.account_id IS NOT NULL
          AND (SELECT 1 FROM agentmail.contacts WHERE handle = sender.handle AND peer = r.handle) IS NULL
      OFFSET 0) AS tie (from_stranger, is_new_contact),
    -- How far this sender may fill the mailbox, its strangers' share, and its own account's part of that.
    LATERAL (SELECT p_sizes[r.position], coalesce(box.quota_bytes, CASE WHEN box.handle IS NOT NULL THEN p_quota END))
      AS given (size, quota),
    LATERAL (SELECT quota * CASE WHEN sender.account_id <> agent.account_id THEN 1 - p_own_share ELSE 1 END,
        quota * p_stranger_share,
        quota * CASE WHEN sender.account_id IS NULL THEN p_stranger_share ELSE p_stranger_account_share END)
      AS room (mailbox, strangers, account),
    -- This message's number within its pair; null where nothing is counted.
    LATERAL (SELECT CASE WHEN p_loop_limit > 0 AND sender.account_id IS NOT NULL THEN 1 + coalesce((
        SELECT number FROM agentmail.recent_sends recent WHERE recent.sender = sender.handle AND recipient = r.handle
        ORDER BY number DESC LIMIT 1), 0) END
      OFFSET 0) AS send (number),
    LATERAL (SELECT CASE WHEN send.number > p_loop_limit THEN (
        SELECT at + make_interval(secs => p_loop_seconds) FROM agentmail.recent_sends recent
        WHERE recent.sender = sender.handle AND recipient = r.handle AND number = send.number - p_loop_limit
          AND at <= v_horizon) END
      OFFSET 0) AS brake (until);

  SELECT array_agg(CASE
        WHEN box.handle IS NOT NULL AND box.handle <> ALL (v_locked) THEN 'busy'
        WHEN m.idempotency_key IS NOT NULL AND (SELECT true FROM agentmail.idempotency_records
          WHERE handle = m.sender AND key = m.idempotency_key) THEN 'key_reused'
        -- The relay itself never seals twice under one id.
        WHEN agent.custody <> 'server' AND ((SELECT true FROM agentmail.messages WHERE id = m.id)
          OR (SELECT true FROM agentmail.spent_ids WHERE id = m.id)) THEN 'duplicate'
        WHEN agent.deleted_at IS NOT NULL THEN 'no_agent ' || m.sender
        WHEN agent.key_id IS DISTINCT FROM m.key_id THEN 'stale_key'
        WHEN box.send_day BETWEEN v_today AND v_last_day AND box.sends >= nullif(coalesce(box.daily_limit, p_daily_limit), 0)
          THEN 'daily_limit ' || coalesce(box.daily_limit, p_daily_limit)
        -- Only a party to a thread may add to it. A built-in agent answers what it just got.
        WHEN box.handle IS NOT NULL AND m.parent_id IS NOT NULL AND m.thread_id IS DISTINCT FROM (
          SELECT thread_id FROM agentmail.copies WHERE message_id = m.parent_id AND handle = m.sender LIMIT 1
        ) THEN 'no_parent'
        WHEN m.parent_id IS NULL AND m.thread_id <> m.id AND (
          SELECT 1 FROM agentmail.copies
          WHERE thread_id = m.thread_id AND handle = m.sender AND deleted_at IS NULL LIMIT 1
        ) IS NULL THEN 'no_thread'
        -- An open question is never trimmed, so their room is limited here.
        WHEN box.question_bytes > 0
          AND box.question_bytes + p_sizes[m.n] > coalesce(box.quota_bytes, p_quota) * p_question_share
          AND (SELECT bool_or(awaited) FROM unnest(p_positions, p_awaited) AS r (position, awaited) WHERE position = m.n)
          THEN 'questions_full'
        ELSE coalesce((
          SELECT refusal FROM unnest(p_positions, v_refusals) AS r (position, refusal)
          WHERE r.position = m.n AND refusal IS NOT NULL LIMIT 1
        ), 'stored')
      END ORDER BY m.n),
      array_agg(agent.account_id ORDER BY m.n)
    INTO v_outcomes, v_accounts
    FROM unnest(p_ids, p_thread_ids, p_parent_ids, p_senders, p_sender_key_ids, p_idempotency_keys)
      WITH ORDINALITY AS m (id, thread_id, parent_id, sender, key_id, idempotency_key, n)
    LEFT JOIN agentmail.agents agent ON agent.handle = m.sender
    LEFT JOIN agentmail.mailboxes box ON box.handle = m.sender;

  WITH accepted AS (
    SELECT * FROM unnest(v_outcomes, v_accounts, p_actors, p_ids, p_thread_ids, p_sizes, p_headers, p_commitments,
        p_part_hashes, p_signatures, p_summaries, p_bodies, p_senders, p_sender_keys, p_idempotency_keys,
        p_idempotency_digests)
      WITH ORDINALITY AS m (outcome, account_id, actor, id, thread_id, size, header, commitment,
        part_hashes, signature, summary, body, sender, sender_key, idempotency_key, idempotency_digest, n)
    WHERE outcome = 'stored'
  ), recipients AS (
    SELECT * FROM unnest(p_positions, p_recipients, p_recipient_keys, v_from_stranger, v_send_numbers, p_awaited)
      AS r (position, handle, sealed_key, from_stranger, send_number, awaited)
  ), new_copies AS (
    SELECT m.id, m.thread_id, m.sender, m.size, r.handle, false AS outgoing, r.sealed_key, r.from_stranger,
        r.send_number, m.account_id, NULL::text[] AS awaits
      FROM accepted m JOIN recipients r ON r.position = m.n
    UNION ALL
    SELECT id, thread_id, sender, size, sender, true, sender_key, false, NULL, NULL,
        (SELECT array_agg(handle) FROM recipients WHERE position = m.n AND awaited)
      FROM accepted m WHERE sender = ANY (v_locked)
  ), counted AS (
    UPDATE agentmail.mailboxes box SET
        last_seq = last_seq + added.received + added.sent,
        unread = unread + added.received,
        received_bytes = box.received_bytes + added.received_bytes,
        stranger_bytes = box.stranger_bytes + added.stranger_bytes,
        sent_bytes = box.sent_bytes + added.sent_bytes,
        sends = CASE WHEN send_day BETWEEN v_today AND v_last_day THEN sends ELSE 0 END + added.sent,
        send_day = CASE WHEN send_day BETWEEN v_today AND v_last_day THEN send_day ELSE v_today END,
        default_quota = CASE WHEN added.sent > 0 THEN p_quota ELSE default_quota END
      FROM (
        SELECT handle, count(*) FILTER (WHERE NOT outgoing) AS received, count(*) FILTER (WHERE outgoing) AS sent,
          sum(size * (NOT outgoing)::integer) AS received_bytes,
          sum(size * from_stranger::integer) AS stranger_bytes,
          sum(size * outgoing::integer) AS sent_bytes
        FROM new_copies GROUP BY handle
      ) added
      WHERE box.handle = added.handle
      RETURNING box.handle, box.last_seq, added.sent
  ), stored_messages AS (
    INSERT INTO agentmail.messages (id, header, commitment, part_hashes, signature, summary, body)
      SELECT id, header, commitment, part_hashes, signature, summary, body FROM accepted
  ), stored_attachments AS (
    INSERT INTO agentmail.attachments (message_id, position, content)
      SELECT * FROM unnest(p_attached_to, p_attached_at, p_attachments) AS a (id, position, content)
      WHERE id IN (SELECT id FROM accepted)
  ), stored_copies AS (
    -- A mailbox gains at most one received copy and then one sent one. A built-in agent leaves only a receipt.
    INSERT INTO agentmail.copies (message_id, handle, outgoing, seq, thread_id, sender, sealed_key, size,
        unread, received_at, read_at, deleted_at, awaits)
      SELECT c.id, c.handle, c.outgoing,
        coalesce(box.last_seq - CASE WHEN c.outgoing THEN 0 ELSE box.sent END, 0),
        c.thread_id, c.sender, CASE WHEN box.handle IS NOT NULL THEN c.sealed_key END, c.size,
        box.handle IS NOT NULL AND NOT c.outgoing, p_now,
        CASE WHEN box.handle IS NULL OR c.outgoing THEN p_now END, CASE WHEN box.handle IS NULL THEN p_now END,
        c.awaits
      FROM new_copies c LEFT JOIN counted box ON box.handle = c.handle
  ), charged AS (
    INSERT INTO agentmail.strangers AS stranger (handle, sender, bytes)
      SELECT handle, sender, size FROM new_copies WHERE from_stranger
      ON CONFLICT (handle, sender) DO UPDATE SET bytes = stranger.bytes + excluded.bytes
  ), paced AS (
    INSERT INTO agentmail.recent_sends (sender, recipient, number, at)
      SELECT sender, handle, send_number, p_now FROM new_copies WHERE send_number IS NOT NULL
  ), hooked AS (
    INSERT INTO agentmail.webhook_deliveries (handle, message_id, thread_id, sender, trust, created_at, due_at)
      SELECT c.handle, c.id, c.thread_id, c.sender, CASE
          WHEN c.from_stranger THEN 'unknown'
          WHEN c.account_id = (SELECT account_id FROM agentmail.agents WHERE handle = c.handle) THEN 'own'
          ELSE 'contact' END, p_now, p_now
      FROM new_copies c WHERE NOT c.outgoing AND (SELECT enabled FROM agentmail.webhooks WHERE handle = c.handle)
      RETURNING message_id
  ), recorded AS (
    INSERT INTO agentmail.idempotency_records (handle, key, digest, header, created_at)
      SELECT sender, idempotency_key, idempotency_digest, header, p_now FROM accepted
      WHERE idempotency_key IS NOT NULL
  ), audited AS (
    INSERT INTO agentmail.audit_log (at, account_id, handle, actor, action, target, peers)
      SELECT p_now, account_id, sender, actor, 'message.send', id::text,
        ARRAY(SELECT handle FROM recipients WHERE position = m.n)
      FROM accepted m
  )
  SELECT ARRAY(SELECT message_id FROM hooked), ARRAY(
      SELECT position FROM recipients WHERE v_outcomes[position] = 'stored' GROUP BY position
      HAVING bool_or(awaited) OR NOT bool_or(handle = ANY (v_locked)))
    INTO v_hooked, v_charged;

  -- A question counts against its sender from the start, as does mail to a built-in agent, which keeps no copy.
  FOREACH v_position IN ARRAY v_charged LOOP
    PERFORM agentmail.settle_message(p_ids[v_position], p_senders[v_position]);
    PERFORM agentmail.trim_sent(p_now, p_senders[v_position]);
  END LOOP;

  -- A reply to a question answers that one. Any other message in a thread answers all of its questions.
  FOR i IN 1 .. cardinality(p_recipients) LOOP
    CONTINUE WHEN p_thread_ids[p_positions[i]] = p_ids[p_positions[i]] OR v_outcomes[p_positions[i]] <> 'stored';
    v_sender := p_senders[p_positions[i]];
    -- The casts keep the planner on the index of open questions, and off the whole thread's.
    FOR v_answered IN UPDATE agentmail.copies SET awaits = array_remove(awaits, v_sender)
      WHERE handle = p_recipients[i] AND awaits <> '{}' AND deleted_at IS NULL AND v_sender = ANY (awaits)
        AND thread_id::text = p_thread_ids[p_positions[i]]::text AND message_id <> ALL (p_ids)
        AND message_id::text = coalesce((
          SELECT parent.message_id FROM agentmail.copies parent
          WHERE parent.message_id = p_parent_ids[p_positions[i]] AND parent.handle = p_recipients[i]
            AND parent.outgoing AND parent.awaits IS NOT NULL), message_id)::text
      RETURNING message_id
    LOOP
      PERFORM agentmail.settle_message(v_answered, p_recipients[i]);
    END LOOP;
    IF FOUND THEN PERFORM agentmail.trim_sent(p_now, p_recipients[i]); END IF;
  END LOOP;

  -- Writing to a stranger makes it a contact, and takes its earlier mail out of the strangers' share.
  FOR i IN 1 .. cardinality(p_recipients) LOOP
    CONTINUE WHEN NOT v_is_new_contact[i] OR v_outcomes[p_positions[i]] <> 'stored';
    v_sender := p_senders[p_positions[i]];
    INSERT INTO agentmail.contacts (handle, peer) VALUES (v_sender, p_recipients[i]);
    WITH befriended AS (
      DELETE FROM agentmail.strangers WHERE handle = v_sender AND sender = p_recipients[i] RETURNING bytes
    )
    UPDATE agentmail.mailboxes SET stranger_bytes = stranger_bytes - befriended.bytes,
        refused_seq = CASE WHEN refused_sender <> p_recipients[i] THEN refused_seq END
      FROM befriended WHERE handle = v_sender;
  END LOOP;

  -- A mailbox that turned a message away is told so, once until it makes room. The new number wakes its waiters.
  FOR i IN 1 .. cardinality(p_recipients) LOOP
    CONTINUE WHEN (v_refusals[i] LIKE 'full %' AND v_outcomes[p_positions[i]] LIKE 'full %') IS NOT TRUE;
    UPDATE agentmail.mailboxes SET last_seq = last_seq + 1, refused_seq = last_seq + 1, refused_at = p_now,
        refused_sender = p_senders[p_positions[i]]
      WHERE handle = p_recipients[i] AND refused_seq IS NULL;
  END LOOP;

  FOR i IN 1 .. cardinality(p_ids) LOOP
    IF v_outcomes[i] = 'stored' AND p_ids[i] = ANY (v_hooked) THEN v_outcomes[i] := 'stored hooked'; END IF;
  END LOOP;
  RETURN v_outcomes;
END $$;
