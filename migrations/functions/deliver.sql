-- The only way that a message is stored: whole sends in one round trip and one commit, so that no mailbox stays locked
-- across the network. No two of the messages may share a sender. It returns a row for each, in order.
-- Unless p_wait, a message that needs a locked mailbox is "busy" and holds up no other.
CREATE FUNCTION agentmail.deliver(
  p_now timestamptz, p_wait boolean, p_migrations integer,
  p_quota bigint, p_daily_limit bigint, p_loop_limit bigint, p_loop_seconds integer, p_bridged_copies integer,
  -- What the agents of the relay's owner get instead.
  p_owner_quota bigint, p_owner_daily_limit bigint,
  -- Parts of a quota.
  p_stranger_share float8, p_stranger_account_share float8, p_own_share float8, p_question_share float8,
  p_queue_share float8,
  -- One element for each message.
  p_actors text[], p_ids uuid[], p_thread_ids uuid[], p_parent_ids uuid[], p_sizes integer[],
  p_headers bytea[], p_commitments bytea[], p_part_hashes bytea[], p_signatures bytea[], p_summaries bytea[],
  p_bodies bytea[], p_senders text[], p_sender_key_ids bytea[], p_sender_keys bytea[],
  p_idempotency_keys bytea[], p_idempotency_digests bytea[],
  -- For each message that was sealed on a guess, what the relay assumed: the hash of its API key, the generation of
  -- its unlocked keys, the names that may be aliases, and those that are, with their members.
  p_key_hashes bytea[], p_lock_generations integer[], p_alias_names text[], p_aliases text[],
  -- For each task from another relay: all who may claim it, with spaces between.
  p_candidates text[],
  -- One element for each recipient: its message's position, whether the sender expects its answer, and the bytes
  -- of the earlier messages here that go to the same mailbox.
  p_positions integer[], p_recipients text[], p_recipient_key_ids bytea[], p_recipient_keys bytea[],
  p_awaited boolean[], p_ahead integer[],
  -- For each recipient, whether it may claim the message as a task. And what a message that comes alone does to the
  -- task that it answers.
  p_offered boolean[], p_task_action text,
  -- For each attachment: its message's id, its position there, and its ciphertext.
  p_attached_to uuid[], p_attached_at integer[], p_attachments bytea[],
  -- For each large file: its message's id, and what the header says of it.
  p_upload_seconds integer, p_filed_to uuid[], p_file_ids uuid[], p_file_sizes integer[], p_file_hashes bytea[]
) RETURNS TABLE (
  -- With the recipient that refused, and the daily limit or the seconds that the loop brake holds.
  o_outcome text, o_recipient text, o_amount bigint, o_hooked boolean,
  -- Of the message that had this idempotency key before.
  o_digest bytea, o_header bytea,
  -- The sender's inbox afterwards.
  o_last_seq bigint, o_unread bigint, o_used_bytes bigint, o_stranger_bytes bigint, o_quota_bytes bigint,
  o_send_day date, o_sends bigint, o_daily_limit integer,
  o_refused_at timestamptz, o_refused_sender text, o_latest_id uuid, o_latest_from text, o_latest_at timestamptz,
  o_tasks bigint, o_unheard_tasks bigint, o_has_unheard boolean
) LANGUAGE plpgsql
SET lock_timeout = '3s' SET plan_cache_mode = force_generic_plan SET enable_seqscan = off
SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off AS $$
DECLARE
  -- Another relay's clock may be a little ahead. A time beyond this was stamped by a wrong one, and counts for nothing.
  v_horizon timestamptz := p_now + interval '5 minutes';
  v_today date := (p_now AT TIME ZONE 'UTC')::date;
  v_last_day date := (v_horizon AT TIME ZONE 'UTC')::date;
  v_locked text[];
  -- For each message.
  v_outcomes text[];
  v_kinds text[];
  v_accounts uuid[];
  v_policies text[];
  v_isolated boolean[];
  v_amounts bigint[];
  v_default_quotas bigint[];
  v_arrivals bigint[];
  v_refusers text[] := '{}';
  v_hooked boolean[] := '{}';
  v_is_held boolean[] := '{}';
  v_asks boolean[] := '{}';
  -- For each recipient.
  v_refusals text[];
  v_trusts text[];
  v_audited_accounts uuid[];
  v_is_new_contact boolean[];
  v_epochs_to_pin integer[];
  v_is_watched boolean[];
  v_quotas bigint[];
  v_send_numbers bigint[];
  v_brake_seconds bigint[];
  v_at integer;
  v_filer integer;
  v_unpinned integer[] := '{}';
  v_task_verdict text;
  -- Where the task's sender is on another relay, which takes the action.
  v_task_sender text;
  -- Messages from other relays that are here already, for another recipient.
  v_present uuid[] := '{}';
BEGIN
  IF p_task_action IS NOT NULL THEN
    v_task_verdict := agentmail.judge_task(p_parent_ids[1], p_senders[1], p_task_action, p_recipients);
    v_task_sender := (SELECT sender FROM agentmail.tasks WHERE message_id = p_parent_ids[1] AND strpos(sender, '@') > 0);
    IF v_task_verdict = 'allowed' AND v_task_sender <> ALL (p_recipients) THEN v_task_verdict := 'task_forbidden'; END IF;
  END IF;
  IF p_wait THEN
    v_locked := ARRAY(SELECT handle FROM agentmail.mailboxes WHERE handle = ANY (p_senders || p_recipients)
      ORDER BY handle FOR NO KEY UPDATE);
  ELSE
    v_locked := ARRAY(SELECT handle FROM agentmail.mailboxes WHERE handle = ANY (p_senders || p_recipients)
      FOR NO KEY UPDATE SKIP LOCKED);
  END IF;

  -- Only an agent or a person has a mailbox. For any other, every comparison with its counters is null, and refuses nothing.
  -- Scalar subqueries stand in for EXISTS, which the planner may answer by hashing a whole table.
  -- The rows are ordered once, which is free, because each aggregate with an order of its own would start a sort.
  SELECT array_agg(outcome), array_agg(kind), array_agg(account_id), array_agg(send_policy), array_agg(daily_limit),
      array_agg(quota), array_agg(arrivals), array_agg(isolated)
    INTO v_outcomes, v_kinds, v_accounts, v_policies, v_amounts, v_default_quotas, v_arrivals, v_isolated
  FROM (SELECT CASE
        WHEN m.key_hash IS NOT NULL AND (
          agent.deleted_at IS NULL AND NOT agent.paused AND agent.key_id = m.key_id
          AND agent.lock_generation = p_lock_generations[m.n]
          AND (SELECT revoked_at IS NULL AND handle = m.sender AND coalesce(expires_at > p_now, true)
            FROM agentmail.api_keys WHERE hash = m.key_hash)
          AND (SELECT suspended_at IS NULL FROM agentmail.accounts WHERE id = agent.account_id)
          AND (SELECT count(*) FROM agentmail.migrations) = p_migrations
          AND p_aliases[m.n] = array_to_string(ARRAY(
            SELECT name || ':' || array_to_string(members, ',') FROM agentmail.aliases
            WHERE account_id = agent.account_id AND name = ANY (string_to_array(p_alias_names[m.n], ' '))
            ORDER BY name), ' ')
        ) IS NOT TRUE THEN 'wrong_guess'
        WHEN m.idempotency_key IS NOT NULL AND (SELECT true FROM agentmail.idempotency_records
          WHERE handle = m.sender AND key = m.idempotency_key) THEN 'key_reused'
        WHEN box.handle IS NOT NULL AND box.handle <> ALL (v_locked) THEN 'busy'
        -- The relay itself never seals twice under one id.
        WHEN agent.custody <> 'server' AND agent.kind <> 'remote' AND ((SELECT true FROM agentmail.messages WHERE id = m.id)
          OR (SELECT true FROM agentmail.spent_ids WHERE id = m.id)) THEN 'duplicate'
        WHEN agent.deleted_at IS NOT NULL THEN 'no_agent'
        WHEN agent.key_id IS DISTINCT FROM m.key_id THEN 'stale_key'
        WHEN box.send_day BETWEEN v_today AND v_last_day AND box.sends >= nullif(coalesce(box.daily_limit, usual.daily_limit), 0)
          THEN 'daily_limit'
        -- A built-in agent answers what it just got, and a bridge keeps the threads of outside mail.
        WHEN agent.kind NOT IN ('agent', 'human') THEN NULL
        -- Only a party to a thread may add to it. A guess also assumes that the thread is not outside mail.
        WHEN m.parent_id IS NOT NULL AND m.thread_id IS DISTINCT FROM (
          SELECT thread_id FROM agentmail.copies WHERE message_id = m.parent_id AND handle = m.sender LIMIT 1
        ) THEN 'no_parent'
        WHEN m.parent_id IS NULL AND m.thread_id <> m.id AND (
          SELECT m.key_hash IS NULL OR bridged_size IS NULL FROM agentmail.copies
          WHERE thread_id = m.thread_id AND handle = m.sender AND deleted_at IS NULL ORDER BY seq DESC LIMIT 1
        ) IS NOT TRUE THEN 'no_thread'
        -- An open question is never trimmed, so their room is limited here.
        WHEN box.question_bytes > 0
          AND box.question_bytes + p_sizes[m.n] > coalesce(box.quota_bytes, usual.quota) * p_question_share
          AND (SELECT bool_or(awaited) FROM unnest(p_positions, p_awaited) AS r (position, awaited) WHERE position = m.n)
          THEN 'questions_full'
      -- All the agents of another relay count as one account.
      END AS outcome, agent.kind, coalesce(agent.account_id, agent.peer_id) AS account_id, agent.send_policy,
      coalesce(box.daily_limit, usual.daily_limit) AS daily_limit, usual.quota, box.arrivals, agent.isolated
    FROM unnest(p_senders) WITH ORDINALITY AS listed (sender, n)
    CROSS JOIN LATERAL (SELECT n, sender, p_ids[n], p_thread_ids[n], p_parent_ids[n], p_sender_key_ids[n],
        p_idempotency_keys[n], p_key_hashes[n])
      AS m (n, sender, id, thread_id, parent_id, key_id, idempotency_key, key_hash)
    LEFT JOIN agentmail.agents agent ON agent.handle = m.sender
    LEFT JOIN agentmail.mailboxes box ON box.handle = m.sender,
    LATERAL (SELECT agent.account_id = (SELECT id FROM agentmail.accounts WHERE is_owner) OFFSET 0) AS its (is_owners),
    LATERAL (SELECT CASE WHEN is_owners THEN p_owner_quota ELSE p_quota END,
        CASE WHEN is_owners THEN p_owner_daily_limit ELSE p_daily_limit END) AS usual (quota, daily_limit)
    ORDER BY m.n) checked;

  SELECT array_agg(refusal), array_agg(trust), array_agg(account_id), array_agg(is_new_contact), array_agg(epoch_to_pin),
      array_agg(is_watched), array_agg(number), array_agg(brake_seconds), array_agg(quota)
    INTO v_refusals, v_trusts, v_audited_accounts, v_is_new_contact, v_epochs_to_pin, v_is_watched, v_send_numbers,
      v_brake_seconds, v_quotas
  FROM (SELECT CASE
        WHEN sender.guessed AND (
          agent.key_id = r.key_id AND listed.key_id = r.key_id AND coalesce(pin.key_id, r.key_id) = r.key_id
          AND (sender.policy = 'free' OR (sender.policy = 'new_contacts'
            AND coalesce(contact.added_at, contact.approved_at) IS NOT NULL))
        ) IS NOT TRUE THEN 'wrong_guess'
        WHEN sender.kind = 'bridge' AND (SELECT true FROM agentmail.bridge_grants granted
          WHERE granted.agent = r.handle AND bridge = sender.handle) IS NULL THEN 'not_granted'
        WHEN box.handle IS NOT NULL AND box.handle <> ALL (v_locked) THEN 'busy'
        WHEN crossing.refusal IS NOT NULL THEN crossing.refusal
        WHEN agent.handle IS NULL OR agent.deleted_at IS NOT NULL THEN 'no_agent'
        -- A built-in agent only ever answers, so it needs no introduction.
        WHEN (agent.accepts = 'contacts' AND tie.trust = 'unknown' AND sender.kind = 'agent')
          OR (sender.kind <> 'bridge' AND (SELECT true FROM agentmail.blocks WHERE handle = r.handle AND peer = sender.handle))
          THEN 'not_accepted'
        WHEN (agent.isolated OR v_isolated[r.position]) AND tie.trust = 'own' AND agent.kind = 'agent'
          AND agentmail.are_apart(sender.handle, r.handle) THEN 'not_accepted'
        WHEN agent.key_id <> r.key_id THEN 'stale_key'
        WHEN sender.kind = 'bridge' THEN NULL
        WHEN brake.until > p_now THEN 'loop'
        WHEN size > CASE WHEN tie.trust = 'unknown' THEN room.account ELSE room.mailbox END THEN 'too_large'
        WHEN box.received_bytes + size + ahead > room.mailbox THEN 'mailbox_full'
        WHEN tie.trust <> 'unknown' OR box.stranger_bytes + size + ahead <= room.account THEN NULL
        WHEN size + ahead + (
          SELECT coalesce(sum(bytes), 0) FROM agentmail.strangers known WHERE known.handle = r.handle
            AND (SELECT coalesce(account_id, peer_id) FROM agentmail.agents WHERE handle = known.sender) = sender.account_id
        ) > room.account THEN 'account_full'
        WHEN box.stranger_bytes + size + ahead > room.strangers THEN 'strangers_full'
      END AS refusal, CASE WHEN box.handle IS NOT NULL THEN tie.trust END AS trust, agent.account_id,
      sender.kind = 'agent' AND contact.peer IS NULL AS is_new_contact,
      CASE WHEN pin.key_id IS NULL THEN listed.epoch END AS epoch_to_pin,
      -- An account with a webhook has a log of events too.
      (SELECT enabled FROM agentmail.webhooks WHERE handle = r.handle)
        OR (SELECT true FROM agentmail.event_logs WHERE account_id = agent.account_id) AS is_watched,
      send.number, ceil(extract(epoch FROM brake.until - p_now)) AS brake_seconds, given.quota
    FROM unnest(p_positions, p_recipients, p_recipient_key_ids, p_ahead)
      WITH ORDINALITY AS r (position, handle, key_id, ahead, n)
    CROSS JOIN LATERAL (SELECT p_senders[r.position], v_kinds[r.position], v_accounts[r.position], v_policies[r.position],
        p_key_hashes[r.position] IS NOT NULL, p_sizes[r.position])
      AS sender (handle, kind, account_id, policy, guessed, size)
    LEFT JOIN agentmail.agents agent ON agent.handle = r.handle
    LEFT JOIN agentmail.mailboxes box ON box.handle = r.handle
    -- A look-up for each pair. Given a plain join, a plan that was made while the table was small reads all of it.
    LEFT JOIN LATERAL (SELECT * FROM agentmail.contacts WHERE handle = sender.handle AND peer = r.handle OFFSET 0) contact ON true
    LEFT JOIN LATERAL (SELECT key_id FROM agentmail.pins WHERE handle = sender.handle AND peer = r.handle OFFSET 0) pin ON true
    LEFT JOIN LATERAL (SELECT epoch, sha256(enc_pub || sign_pub) AS key_id FROM agentmail.key_epochs
      WHERE sender.guessed AND handle = r.handle ORDER BY epoch DESC LIMIT 1) listed ON true,
    LATERAL (SELECT agentmail.trust_of(sender.kind, agent.account_id = sender.account_id,
        (SELECT true FROM agentmail.contacts WHERE handle = r.handle AND peer = sender.handle)
          OR CASE WHEN sender.kind = 'remote' THEN agentmail.remote_standing(r.handle, sender.handle) = 'domain' END)
      OFFSET 0) AS tie (trust),
    LATERAL (SELECT CASE
        WHEN sender.kind = 'remote' THEN agentmail.judge_arrival(sender.handle, r.handle, p_ids[r.position],
          p_thread_ids[r.position], p_parent_ids[r.position], p_signatures[r.position])
        WHEN agent.kind = 'remote' THEN agentmail.judge_departure(sender.handle, r.handle, agent.peer_id, size,
          p_queue_share * (SELECT coalesce(quota_bytes, v_default_quotas[r.position]) FROM agentmail.mailboxes
            WHERE handle = sender.handle)) END
      OFFSET 0) AS crossing (refusal),
    -- How far this sender may fill the mailbox, its strangers' share, and its own account's part of that.
    LATERAL (SELECT coalesce(box.quota_bytes, CASE WHEN box.handle IS NULL THEN NULL
        WHEN agent.account_id = (SELECT id FROM agentmail.accounts WHERE is_owner) THEN p_owner_quota ELSE p_quota END)
      OFFSET 0) AS given (quota),
    -- A person's mailbox keeps its last part for questions, and the person's answer still fits a full one.
    LATERAL (SELECT quota * CASE WHEN sender.kind = 'human' THEN 1 + p_own_share
          WHEN sender.account_id <> agent.account_id OR (agent.kind = 'human' AND NOT (p_awaited[r.n] OR p_offered[r.n]))
            THEN 1 - p_own_share
          ELSE 1 END,
        quota * p_stranger_share,
        quota * CASE WHEN sender.kind IN ('agent', 'remote') THEN p_stranger_account_share ELSE p_stranger_share END)
      AS room (mailbox, strangers, account),
    -- This message's number within its pair. It is null, and not counted, if nothing has arrived since the last that was.
    LATERAL (SELECT CASE WHEN p_loop_limit > 0 AND sender.kind = 'agent' AND agent.kind IN ('agent', 'built_in', 'remote')
      THEN nullif(coalesce((
        SELECT CASE WHEN arrivals = v_arrivals[r.position] THEN 0 ELSE number + 1 END FROM agentmail.recent_sends recent
        WHERE recent.sender = sender.handle AND recipient = r.handle ORDER BY number DESC LIMIT 1), 1), 0) END
      OFFSET 0) AS send (number),
    LATERAL (SELECT CASE WHEN send.number > p_loop_limit THEN (
        SELECT at + make_interval(secs => p_loop_seconds) FROM agentmail.recent_sends recent
        WHERE recent.sender = sender.handle AND recipient = r.handle AND number = send.number - p_loop_limit
          AND at <= v_horizon) END
      OFFSET 0) AS brake (until)
    ORDER BY r.n) checked;

  IF v_task_verdict <> 'allowed' AND v_outcomes[1] IS DISTINCT FROM 'key_reused'
    AND v_refusals[1] IS DISTINCT FROM 'duplicate'
  THEN
    v_outcomes[1] := v_task_verdict;
    v_refusers[1] := (SELECT holder FROM agentmail.tasks WHERE message_id = p_parent_ids[1]);
  END IF;

  -- A message's outcome is its sender's refusal, or else its first recipient's. A wrong guess overrules any but a replay.
  FOR i IN 1 .. cardinality(p_recipients) LOOP
    v_at := p_positions[i];
    IF p_offered[i] AND v_trusts[i] = 'unknown' AND v_refusals[i] IS NULL THEN
      IF NOT agentmail.has_room_for_task(p_recipients[i], p_senders[v_at]) THEN v_refusals[i] := 'too_many_tasks'; END IF;
    END IF;
    -- It was counted behind messages that may themselves be refused, so it has to come again.
    IF p_ahead[i] > 0 AND v_refusals[i] LIKE '%\_full' THEN v_refusals[i] := 'busy'; END IF;
    IF (v_refusals[i] = 'wrong_guess' AND v_outcomes[v_at] IS DISTINCT FROM 'key_reused')
      OR (v_refusals[i] IS NOT NULL AND v_outcomes[v_at] IS NULL)
    THEN
      v_outcomes[v_at] := v_refusals[i];
      v_refusers[v_at] := p_recipients[i];
      v_amounts[v_at] := v_brake_seconds[i];
    END IF;
  END LOOP;
  IF p_file_ids <> '{}' THEN
    -- In one order, because each is locked.
    FOR v_at IN SELECT n FROM unnest(p_file_ids) WITH ORDINALITY AS f (id, n) ORDER BY id LOOP
      v_filer := array_position(p_ids, p_filed_to[v_at]);
      CONTINUE WHEN v_outcomes[v_filer] IS NOT NULL;
      IF NOT agentmail.may_attach(p_now - make_interval(secs => p_upload_seconds), p_senders[v_filer],
        p_file_ids[v_at], p_file_sizes[v_at], p_file_hashes[v_at]) THEN v_outcomes[v_filer] := 'no_file'; END IF;
    END LOOP;
  END IF;
  v_outcomes := array_replace(v_outcomes, NULL, 'stored');
  IF 'remote' = ANY (v_kinds) THEN
    v_present := ARRAY(SELECT p_ids[position] FROM unnest(p_positions, p_recipients) AS r (position, handle)
      WHERE CASE WHEN v_kinds[position] = 'remote' AND v_outcomes[position] = 'stored'
        THEN agentmail.record_arrival(p_now, p_ids[position], handle, p_signatures[position], p_bodies[position]) END);
  END IF;

  -- Subscripts, because unnest copies each of its arrays into a store of its own.
  WITH accepted AS (
    SELECT n::integer FROM unnest(v_outcomes) WITH ORDINALITY AS m (outcome, n) WHERE outcome = 'stored'
  ), recipients AS (
    SELECT r, position, p_recipients[r] AS handle, v_trusts[r] AS trust
      FROM unnest(p_positions) WITH ORDINALITY AS listed (position, r) WHERE v_outcomes[position] = 'stored'
  ), new_copies AS (
    -- Outside mail has the size 0, so that no quota counts it.
    SELECT position AS n, handle, false AS outgoing, p_recipient_keys[r] AS sealed_key, trust = 'unknown' AS from_stranger,
        NULL::text[] AS awaits, CASE WHEN trust = 'external' THEN 0 ELSE p_sizes[position] END AS size,
        CASE WHEN trust = 'external' THEN p_sizes[position] END AS bridged_size
      FROM recipients WHERE strpos(handle, '@') = 0
    UNION ALL
    SELECT n, p_senders[n], true, p_sender_keys[n], false,
        (SELECT array_agg(handle) FROM recipients WHERE position = n AND p_awaited[r]), p_sizes[n], NULL
      FROM accepted WHERE v_kinds[n] IN ('agent', 'human')
  ), counted AS (
    UPDATE agentmail.mailboxes box SET
        last_seq = last_seq + added.received + added.sent,
        unread = unread + added.received,
        received_bytes = box.received_bytes + added.received_bytes,
        stranger_bytes = box.stranger_bytes + added.stranger_bytes,
        sent_bytes = box.sent_bytes + added.sent_bytes,
        sends = CASE WHEN send_day BETWEEN v_today AND v_last_day THEN sends ELSE 0 END + added.sent,
        send_day = CASE WHEN send_day BETWEEN v_today AND v_last_day THEN send_day ELSE v_today END,
        default_quota = CASE WHEN added.sent > 0 THEN added.default_quota ELSE box.default_quota END,
        arrivals = box.arrivals + added.arrivals
      FROM (
        SELECT handle, count(*) FILTER (WHERE NOT outgoing) AS received, count(*) FILTER (WHERE outgoing) AS sent,
          sum(size * (NOT outgoing)::integer) AS received_bytes,
          sum(size * from_stranger::integer) AS stranger_bytes,
          max(v_default_quotas[n]) FILTER (WHERE outgoing) AS default_quota,
          count(*) FILTER (WHERE NOT outgoing AND v_kinds[n] IN ('agent', 'built_in', 'remote')) AS arrivals,
          sum(size * outgoing::integer) AS sent_bytes
        FROM new_copies GROUP BY handle
      ) added
      WHERE box.handle = added.handle
      RETURNING box.handle, box.last_seq - added.received - added.sent AS seq_before
  ), stored_messages AS (
    INSERT INTO agentmail.messages (id, header, commitment, part_hashes, signature, summary, body)
      SELECT p_ids[n], p_headers[n], p_commitments[n], p_part_hashes[n], p_signatures[n], p_summaries[n], p_bodies[n]
      FROM accepted WHERE p_ids[n] <> ALL (v_present)
  ), stored_copies AS (
    -- A mailbox numbers its copies in the order of their messages. A built-in agent leaves only a receipt.
    INSERT INTO agentmail.copies (message_id, handle, outgoing, seq, thread_id, sender, sealed_key, size, bridged_size,
        unread, received_at, read_at, deleted_at, awaits)
      SELECT p_ids[c.n], c.handle, c.outgoing,
        coalesce(box.seq_before + row_number() OVER (PARTITION BY c.handle ORDER BY c.n, c.outgoing), 0),
        p_thread_ids[c.n], p_senders[c.n], CASE WHEN box.handle IS NOT NULL THEN c.sealed_key END, c.size, c.bridged_size,
        box.handle IS NOT NULL AND NOT c.outgoing, p_now,
        CASE WHEN box.handle IS NULL OR c.outgoing THEN p_now END, CASE WHEN box.handle IS NULL THEN p_now END,
        c.awaits
      FROM new_copies c LEFT JOIN counted box ON box.handle = c.handle
  ), charged AS (
    INSERT INTO agentmail.strangers AS stranger (handle, sender, bytes)
      SELECT handle, p_senders[n], size FROM new_copies WHERE from_stranger
      ON CONFLICT (handle, sender) DO UPDATE SET bytes = stranger.bytes + excluded.bytes
  ), paced AS (
    INSERT INTO agentmail.recent_sends (sender, recipient, number, at, arrivals)
      SELECT p_senders[position], handle, v_send_numbers[r], p_now, v_arrivals[position]
      FROM recipients WHERE v_send_numbers[r] IS NOT NULL
  ), recorded AS (
    INSERT INTO agentmail.idempotency_records (handle, key, digest, header, created_at)
      SELECT p_senders[n], p_idempotency_keys[n], p_idempotency_digests[n], p_headers[n], p_now FROM accepted
      WHERE p_idempotency_keys[n] IS NOT NULL
  )
  -- Outside mail is the recipient's event, since a bridge has no activity of its own. So is mail from another relay.
  INSERT INTO agentmail.audit_log (at, account_id, handle, actor, action, target, peers)
    SELECT p_now, v_accounts[n], p_senders[n], p_actors[n], 'message.send', p_ids[n]::text,
        ARRAY(SELECT handle FROM recipients WHERE position = n)
      FROM accepted WHERE v_kinds[n] NOT IN ('bridge', 'remote')
    UNION ALL
    SELECT p_now, v_audited_accounts[r], handle, p_actors[position],
        CASE WHEN trust = 'external' THEN 'message.bridge' ELSE 'message.receive' END, p_ids[position]::text,
        CASE WHEN trust <> 'external' THEN ARRAY[p_senders[position]] END
      FROM recipients WHERE v_kinds[position] IN ('bridge', 'remote');

  -- What follows is rare, and a statement that is not run costs nothing.
  IF p_file_ids <> '{}' THEN
    PERFORM agentmail.attach_files(array_agg(message_id), array_agg(file_id))
      FROM unnest(p_filed_to, p_file_ids) AS f (message_id, file_id)
      WHERE v_outcomes[array_position(p_ids, message_id)] = 'stored';
  END IF;
  IF p_attachments <> '{}' THEN
    INSERT INTO agentmail.attachments (message_id, position, content)
      SELECT * FROM unnest(p_attached_to, p_attached_at, p_attachments) AS a (id, position, content)
      WHERE v_outcomes[array_position(p_ids, id)] = 'stored';
  END IF;

  FOR i IN 1 .. cardinality(p_recipients) LOOP
    v_at := p_positions[i];
    CONTINUE WHEN v_outcomes[v_at] <> 'stored';
    IF v_trusts[i] IS NOT NULL THEN v_is_held[v_at] := true; END IF;
    IF strpos(p_recipients[i], '@') > 0 THEN
      v_is_held[v_at] := true;
      PERFORM agentmail.queue_item(p_now, p_senders[v_at], p_recipients[i], 'mail', p_ids[v_at], p_thread_ids[v_at],
        CASE WHEN p_recipients[i] = v_task_sender THEN p_task_action END,
        CASE WHEN p_recipients[i] = v_task_sender THEN p_parent_ids[v_at] END,
        p_recipient_keys[i], p_awaited[i], p_sizes[v_at]);
    ELSIF v_kinds[v_at] = 'remote' THEN
      IF v_trusts[i] = 'contact' THEN
        PERFORM agentmail.make_contact(p_recipients[i], p_senders[v_at])
          WHERE NOT EXISTS (SELECT FROM agentmail.contacts WHERE handle = p_recipients[i] AND peer = p_senders[v_at]);
      END IF;
      IF p_candidates[v_at] IS NOT NULL THEN
        INSERT INTO agentmail.tasks (message_id, thread_id, sender, candidates, state, created_at, updated_at)
          VALUES (p_ids[v_at], p_thread_ids[v_at], p_senders[v_at], string_to_array(p_candidates[v_at], ' '), 'open', p_now, p_now)
          ON CONFLICT DO NOTHING;
      END IF;
    END IF;
    IF p_awaited[i] THEN v_asks[v_at] := true; END IF;
    IF p_awaited[i] OR p_offered[i] THEN
      PERFORM agentmail.add_task_party(p_now, p_ids[v_at], p_thread_ids[v_at], p_senders[v_at], p_recipients[i],
        v_trusts[i], p_offered[i]);
    END IF;
    IF v_epochs_to_pin[i] IS NOT NULL THEN v_unpinned := v_unpinned || i; END IF;
    IF v_is_new_contact[i] THEN PERFORM agentmail.make_contact(p_senders[v_at], p_recipients[i]); END IF;
    IF v_is_watched[i] THEN
      v_hooked[v_at] := agentmail.announce(p_now, p_recipients[i], p_ids[v_at], p_thread_ids[v_at], p_senders[v_at], v_trusts[i])
        OR v_hooked[v_at];
    END IF;
    IF v_trusts[i] = 'external' THEN
      PERFORM agentmail.evict_bridged(p_now, p_recipients[i], p_bridged_copies, v_quotas[i]);
    ELSIF p_thread_ids[v_at] <> p_ids[v_at] THEN
      PERFORM agentmail.answer_questions(p_now, p_recipients[i], p_senders[v_at], p_thread_ids[v_at], p_parent_ids[v_at], p_ids);
    END IF;
  END LOOP;

  IF v_task_verdict = 'allowed' AND v_outcomes[1] = 'stored' AND v_task_sender IS NULL THEN
    PERFORM agentmail.move_task(p_actors[1], p_now, p_parent_ids[1], p_senders[1], p_senders[1], p_task_action);
  END IF;

  -- A question counts against its sender from the start, as does mail that no mailbox holds.
  FOR i IN 1 .. cardinality(p_ids) LOOP
    CONTINUE WHEN v_outcomes[i] <> 'stored' OR (v_is_held[i] AND v_asks[i] IS NULL) IS TRUE;
    PERFORM agentmail.settle_message(p_ids[i], p_senders[i]);
    PERFORM agentmail.trim_sent(p_now, p_senders[i]);
  END LOOP;

  -- A mailbox that turned a message away is told so, once until it makes room. The new number wakes its waiters.
  FOR i IN 1 .. cardinality(p_recipients) LOOP
    CONTINUE WHEN (v_refusals[i] LIKE '%\_full' AND v_outcomes[p_positions[i]] LIKE '%\_full'
      AND v_refusers[p_positions[i]] IS NOT NULL) IS NOT TRUE;
    UPDATE agentmail.mailboxes SET last_seq = last_seq + 1, refused_seq = last_seq + 1, refused_at = p_now,
        refused_sender = p_senders[p_positions[i]]
      WHERE handle = p_recipients[i] AND refused_seq IS NULL;
  END LOOP;

  IF v_unpinned <> '{}' THEN
    PERFORM agentmail.move_pins(p_now, array_agg(p_actors[p_positions[i]]), array_agg('key.pin'::text),
        array_agg(p_senders[p_positions[i]]), array_agg(p_recipients[i]), array_agg(v_epochs_to_pin[i]),
        array_agg(p_recipient_key_ids[i]), array_agg(NULL::bytea))
      FROM unnest(v_unpinned) AS i;
  END IF;

  RETURN QUERY SELECT m.outcome, v_refusers[m.n], v_amounts[m.n], v_hooked[m.n] IS TRUE, earlier.digest, earlier.header,
      box.last_seq, box.unread, box.received_bytes, box.stranger_bytes, box.quota_bytes,
      box.send_day, box.sends, box.daily_limit,
      CASE WHEN box.refused_seq IS NOT NULL THEN box.refused_at END, box.refused_sender::text,
      latest.message_id, latest.sender::text, latest.received_at, box.tasks, box.unheard_tasks,
      (SELECT true FROM agentmail.approvals WHERE handle = m.sender AND unheard LIMIT 1) IS TRUE
        OR (box.failure_seq > 0 AND (SELECT true FROM agentmail.outbox WHERE handle = m.sender AND unheard LIMIT 1)) IS TRUE
    FROM unnest(v_outcomes, p_senders) WITH ORDINALITY AS m (outcome, sender, n)
    LEFT JOIN agentmail.mailboxes box ON box.handle = m.sender
    LEFT JOIN LATERAL (SELECT digest, header FROM agentmail.idempotency_records
      WHERE m.outcome = 'key_reused' AND handle = m.sender AND key = p_idempotency_keys[m.n] OFFSET 0) earlier ON true
    LEFT JOIN LATERAL (SELECT message_id, sender, received_at FROM agentmail.copies
      WHERE handle = box.handle AND unread ORDER BY seq DESC LIMIT 1) latest ON true
    ORDER BY m.n;
END $$;
