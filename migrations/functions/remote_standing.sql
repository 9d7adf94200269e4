-- What an agent's owner has said of an agent on another relay. Mail crosses both ways for "added", "domain" and "known",
-- and only inwards for "open". The word on an address overrules that on its domain.
CREATE FUNCTION agentmail.remote_standing(p_handle text, p_remote text) RETURNS text LANGUAGE plpgsql STABLE
SET enable_seqscan = off AS $$
DECLARE
  v_address text := split_part(p_remote, '/', 1);
  v_domain text := split_part(v_address, '@', 2);
  -- Null if it is no contact at all.
  v_is_added boolean := (SELECT added_at IS NOT NULL FROM agentmail.contacts WHERE handle = p_handle AND peer = p_remote);
BEGIN
  IF EXISTS (SELECT FROM agentmail.remote_blocks WHERE handle = p_handle AND address = v_address) THEN RETURN 'blocked'; END IF;
  IF v_is_added THEN RETURN 'added'; END IF;
  RETURN CASE
    WHEN EXISTS (SELECT FROM agentmail.remote_blocks WHERE handle = p_handle AND address = '@' || v_domain) THEN 'blocked'
    WHEN EXISTS (SELECT FROM agentmail.domain_contacts JOIN agentmail.peers ON id = peer_id
      WHERE handle = p_handle AND domain = v_domain AND relay_id = split_part(p_remote, '/', 2)) THEN 'domain'
    WHEN NOT EXISTS (SELECT FROM agentmail.agents
      WHERE handle = p_handle AND accepts = 'anyone' AND accepts_remote = 'anyone') THEN 'none'
    WHEN v_is_added IS NOT NULL OR EXISTS (SELECT FROM agentmail.strangers WHERE handle = p_handle AND sender = p_remote)
      THEN 'known'
    ELSE 'open' END;
END $$;
