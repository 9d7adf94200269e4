CREATE FUNCTION agentmail.account_tag(p_account_id uuid) RETURNS integer LANGUAGE sql STABLE AS $$
  SELECT coalesce(('x' || right(p_account_id::text, 8))::bit(32)::integer, 0)
$$;
