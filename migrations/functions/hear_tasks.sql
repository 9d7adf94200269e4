-- Records that an agent has been told of the changes with these numbers. Returns how many it had not heard of.
CREATE FUNCTION agentmail.hear_tasks(p_handle text, p_seqs bigint[]) RETURNS integer LANGUAGE plpgsql
SET lock_timeout = '3s' SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
  v_heard integer;
BEGIN
  PERFORM FROM agentmail.mailboxes WHERE handle = p_handle FOR NO KEY UPDATE;
  UPDATE agentmail.task_parties SET unheard = false WHERE handle = p_handle AND change_seq = ANY (p_seqs) AND unheard;
  GET DIAGNOSTICS v_heard = ROW_COUNT;
  UPDATE agentmail.mailboxes SET unheard_tasks = unheard_tasks - v_heard WHERE handle = p_handle AND v_heard > 0;
  RETURN v_heard;
END $$;
