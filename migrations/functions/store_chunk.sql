-- Adds a chunk to an upload, if its uploader's unsent files then still fit the quota. It locks no mailbox.
CREATE FUNCTION agentmail.store_chunk(
  p_now timestamptz, p_handle text, p_quota bigint, p_id uuid, p_offset integer, p_position integer,
  p_hash bytea, p_content bytea
) RETURNS text LANGUAGE plpgsql SET lock_timeout = '3s' AS $$
BEGIN
  -- The commit that finishes the upload waits for the disk, and so for all of these.
  SET LOCAL synchronous_commit = off;
  -- One agent's uploads take turns, on every relay, or each would see room that the other takes.
  PERFORM pg_advisory_xact_lock(1, hashtext(p_handle));
  IF length(p_content) + (SELECT coalesce(sum(size), 0) FROM agentmail.files
    WHERE handle = p_handle AND state IN ('uploading', 'uploaded')) > p_quota
  THEN
    RETURN 'full';
  END IF;
  -- The offset holds only if every chunk before it is there, and full.
  UPDATE agentmail.files SET size = size + length(p_content), changed_at = p_now
    WHERE id = p_id AND handle = p_handle AND state = 'uploading' AND size = p_offset;
  IF NOT FOUND THEN RETURN 'not_next'; END IF;
  INSERT INTO agentmail.file_chunks (file_id, position, hash, content) VALUES (p_id, p_position, p_hash, p_content);
  RETURN 'stored';
END $$;
