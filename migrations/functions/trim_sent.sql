-- Call it with the mailbox locked. Sent mail that no recipient holds may take as much room as the quota. Past that,
-- it gives up its files and then its bodies, oldest first. The stubs that are left have the same room again.
-- Returns how many steps it took. They are limited, so that no statement runs long: after a quota is lowered, or many
-- questions are answered at once, later calls do the rest.
CREATE FUNCTION agentmail.trim_sent(p_now timestamptz, p_handle text) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  c_most_steps CONSTANT integer := 500;
  v_steps integer := 0;
  v_charge text;
  v_id uuid;
BEGIN
  WHILE v_steps < c_most_steps LOOP
    SELECT CASE
        -- Even a tiny quota leaves room to list a few thousand messages.
        WHEN stub_bytes > greatest(quota, 1048576) THEN 'stub'
        WHEN kept_bytes > quota THEN
          coalesce((SELECT charge FROM agentmail.copies WHERE handle = p_handle AND charge = 'files' LIMIT 1), 'body')
      END
      INTO v_charge FROM agentmail.mailboxes, coalesce(quota_bytes, default_quota) AS quota WHERE handle = p_handle;
    EXIT WHEN v_charge IS NULL;
    SELECT message_id INTO v_id FROM agentmail.copies WHERE handle = p_handle AND charge = v_charge ORDER BY seq LIMIT 1;
    EXIT WHEN NOT FOUND;
    v_steps := v_steps + 1;

    IF v_charge = 'stub' THEN
      PERFORM agentmail.discard_copies('relay', p_now, 'message.evict', p_handle, ARRAY[v_id], true, NULL);
      CONTINUE;
    END IF;
    INSERT INTO agentmail.audit_log (at, account_id, handle, actor, action, target)
      SELECT p_now, account_id, handle, 'relay', 'message.trim', v_id::text FROM agentmail.agents
      WHERE handle = p_handle AND (SELECT trimmed FROM agentmail.messages WHERE id = v_id) IS NULL;
    PERFORM agentmail.drop_parts(v_id, v_charge);
    PERFORM agentmail.settle_message(v_id, p_handle);
  END LOOP;
  RETURN v_steps;
END $$;
