-- For `deliver`: from now on these files count through their messages, and no longer as their uploader's.
CREATE FUNCTION agentmail.attach_files(p_message_ids uuid[], p_file_ids uuid[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO agentmail.message_files (message_id, file_id) SELECT * FROM unnest(p_message_ids, p_file_ids);
  UPDATE agentmail.files SET state = 'sent' WHERE id = ANY (p_file_ids) AND state = 'uploaded';
END $$;
