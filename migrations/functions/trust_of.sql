-- How far a reader may trust a sender. Lists, waits and webhooks all ask here.
CREATE FUNCTION agentmail.trust_of(p_sender_kind text, p_same_account boolean, p_is_contact boolean)
RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE
    WHEN p_sender_kind = 'bridge' THEN 'external'
    WHEN p_same_account AND p_sender_kind = 'human' THEN 'owner'
    WHEN p_same_account THEN 'own'
    WHEN p_is_contact THEN 'contact'
    ELSE 'unknown' END
$$;
