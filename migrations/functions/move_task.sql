-- The only way that a task changes its state. Call it with the mailboxes of all its parties locked, for an action that
-- is allowed. p_by is the agent that acts, or null for an owner and for a deletion. The audit entry is p_handle's,
-- or the sender's where that one is on another relay.
CREATE FUNCTION agentmail.move_task(p_actor text, p_now timestamptz, p_id uuid, p_handle text, p_by text, p_action text)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_before agentmail.tasks;
  v_state text := CASE p_action WHEN 'claim' THEN 'claimed' WHEN 'release' THEN 'open' WHEN 'done' THEN 'done'
    WHEN 'fail' THEN 'failed' WHEN 'cancel' THEN 'cancelled' END;
  v_holder text;
  v_party agentmail.task_parties;
  v_standing text;
  v_change text;
BEGIN
  SELECT * INTO v_before FROM agentmail.tasks WHERE message_id = p_id;
  v_holder := CASE p_action WHEN 'release' THEN NULL WHEN 'cancel' THEN v_before.holder ELSE coalesce(p_by, v_before.holder) END;
  UPDATE agentmail.tasks SET state = v_state, holder = v_holder, updated_at = p_now,
      releases = releases + (p_action = 'release')::integer,
      changed_by = p_by, version = greatest(version + 1, extract(epoch FROM p_now) * 1000)
    WHERE message_id = p_id;
  INSERT INTO agentmail.audit_log (at, account_id, handle, actor, action, target)
    SELECT p_now, account_id, handle, p_actor, 'task.' || p_action, p_id::text FROM agentmail.agents
    WHERE handle = CASE WHEN strpos(p_handle, '@') > 0 THEN v_before.sender ELSE p_handle END;
  PERFORM agentmail.queue_item(p_now, handle, remote, 'task', p_id) FROM agentmail.outbox
    WHERE message_id = p_id AND kind = 'mail' AND failure IS NULL;
  IF p_action = 'done' THEN PERFORM agentmail.ease_loop_brake(p_now, v_before); END IF;

  FOR v_party IN SELECT * FROM agentmail.task_parties WHERE message_id = p_id LOOP
    v_standing := CASE
      WHEN v_state IN ('open', 'claimed') THEN
        CASE WHEN v_party.outgoing THEN 'asked' WHEN v_party.handle <> v_holder THEN 'standby' ELSE 'mine' END
      WHEN NOT v_party.outgoing AND v_party.handle <> v_holder THEN 'passed'
      ELSE 'finished' END;
    PERFORM agentmail.set_standing(p_now, p_id, v_party.handle, v_party.outgoing, v_standing);

    v_change := CASE
      WHEN p_action = 'claim' OR v_party.handle = p_by OR v_standing = 'passed' OR strpos(v_party.handle, '@') > 0 THEN NULL
      WHEN NOT v_party.outgoing AND (v_party.handle = v_before.sender
        OR (SELECT true FROM agentmail.blocks WHERE handle = v_party.handle AND peer = v_before.sender)
        OR (strpos(v_before.sender, '@') > 0 AND agentmail.remote_standing(v_party.handle, v_before.sender) = 'blocked')) THEN NULL
      WHEN p_action <> 'release' THEN v_state
      -- A holder has to learn that it lost the task, even if another has taken it by then.
      WHEN v_party.outgoing OR v_party.handle = v_before.holder OR (v_party.unheard AND v_party.change = 'released')
        THEN 'released'
      ELSE 'offered' END;
    IF v_change IS NOT NULL THEN
      PERFORM agentmail.tell_task_party(p_now, v_party, v_before, p_by, v_change);
    -- An offer that is gone wakes nobody, and an agent that acts knows the state.
    ELSIF v_party.change = 'offered' OR v_party.handle = p_by THEN
      UPDATE agentmail.task_parties SET change = NULL, change_seq = NULL, unheard = false,
          has_released = CASE WHEN handle = p_by THEN p_action = 'release' ELSE has_released END
        WHERE message_id = p_id AND handle = v_party.handle AND outgoing = v_party.outgoing;
      UPDATE agentmail.mailboxes SET unheard_tasks = unheard_tasks - 1 WHERE handle = v_party.handle AND v_party.unheard;
    END IF;

    -- Only an open task is unread mail to its candidates. None of this gives the sender a receipt.
    UPDATE agentmail.copies SET unread = NOT unread
      WHERE message_id = p_id AND handle = v_party.handle AND NOT outgoing AND NOT v_party.outgoing
        AND read_at IS NULL AND unread <> (v_change IS NOT DISTINCT FROM 'offered');
    IF FOUND THEN
      UPDATE agentmail.mailboxes SET unread = unread + CASE WHEN v_change = 'offered' THEN 1 ELSE -1 END
        WHERE handle = v_party.handle;
    END IF;
  END LOOP;
END $$;
