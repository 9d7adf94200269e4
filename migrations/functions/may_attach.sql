-- Whether a file is stored as a header lists it, and is this sender's to attach: it uploaded the file lately, or it
-- holds or awaits approval for a message that has it. The file stays locked, so it cannot go before the commit.
CREATE FUNCTION agentmail.may_attach(
  p_uploaded_since timestamptz, p_sender text, p_id uuid, p_size integer, p_hash bytea
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  v_file record;
BEGIN
  SELECT handle, changed_at INTO v_file FROM agentmail.files
    WHERE id = p_id AND state IN ('uploaded', 'sent') AND size = p_size AND sha256(manifest) = p_hash
    FOR NO KEY UPDATE;
  RETURN FOUND AND ((v_file.handle = p_sender AND v_file.changed_at >= p_uploaded_since)
    OR EXISTS (SELECT FROM agentmail.message_files JOIN agentmail.copies USING (message_id)
      WHERE file_id = p_id AND handle = p_sender AND coalesce(deleted_at, 'infinity') = 'infinity')
    OR EXISTS (SELECT FROM agentmail.held_files JOIN agentmail.approvals ON id = approval_id
      WHERE file_id = p_id AND handle = p_sender AND due_at IS NOT NULL)
    -- These have no mailbox. One sends back what it has just been sent, and the other may forward a file that is here.
    OR EXISTS (SELECT FROM agentmail.agents WHERE handle = p_sender AND kind IN ('built_in', 'remote')));
END $$;
