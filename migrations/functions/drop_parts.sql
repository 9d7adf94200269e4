-- Frees a message's files, and if p_parts is "body" its body too. The signed head and the summary stay.
CREATE FUNCTION agentmail.drop_parts(p_id uuid, p_parts text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM agentmail.attachments WHERE message_id = p_id;
  DELETE FROM agentmail.message_files WHERE message_id = p_id;
  UPDATE agentmail.messages SET trimmed = p_parts, body = CASE WHEN p_parts = 'body' THEN '' ELSE body END
    WHERE id = p_id;
END $$;
