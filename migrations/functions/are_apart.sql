-- For two agents of one account: whether either is isolated, and has not been given the other as a contact by its owner.
CREATE FUNCTION agentmail.are_apart(p_one text, p_other text) RETURNS boolean LANGUAGE plpgsql STABLE
SET enable_seqscan = off AS $$
BEGIN
  RETURN p_one <> p_other AND EXISTS (SELECT FROM agentmail.agents agent WHERE handle IN (p_one, p_other) AND isolated
    AND (SELECT added_at FROM agentmail.contacts WHERE handle = agent.handle
      AND peer = CASE agent.handle WHEN p_one THEN p_other ELSE p_one END) IS NULL);
END $$;
