-- Call it with the mailbox locked. Sent mail that no recipient holds may take as much room as the quota. Past that,
-- it gives up its files and then its bodies, oldest first. The stubs that are left have the same room again.
CREATE FUNCTION agentmail.trim_sent(p_now timestamptz, p_handle text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_charge text;
  v_id uuid;
BEGIN
  FOREACH v_charge IN ARRAY '{files,body,stub}'::text[] LOOP
    LOOP
      SELECT (SELECT message_id FROM agentmail.copies WHERE handle = p_handle AND charge = v_charge ORDER BY seq LIMIT 1)
        INTO v_id FROM agentmail.mailboxes, coalesce(quota_bytes, default_quota) AS quota
        -- Even a tiny quota leaves room to list a few thousand messages.
        WHERE handle = p_handle
          AND CASE WHEN v_charge = 'stub' THEN stub_bytes > greatest(quota, 1048576) ELSE kept_bytes > quota END;
      EXIT WHEN v_id IS NULL;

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
  END LOOP;
END $$;
