-- Call it with the writer's mailbox locked. Writing to a stranger makes it a contact, and takes its earlier mail out of
-- the strangers' share.
CREATE FUNCTION agentmail.make_contact(p_writer text, p_peer text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_bytes bigint;
BEGIN
  INSERT INTO agentmail.contacts (handle, peer) VALUES (p_writer, p_peer);
  DELETE FROM agentmail.strangers WHERE handle = p_writer AND sender = p_peer RETURNING bytes INTO v_bytes;
  IF NOT FOUND THEN RETURN; END IF;
  UPDATE agentmail.mailboxes SET stranger_bytes = stranger_bytes - v_bytes,
      refused_seq = CASE WHEN refused_sender <> p_peer THEN refused_seq END
    WHERE handle = p_writer;
END $$;
