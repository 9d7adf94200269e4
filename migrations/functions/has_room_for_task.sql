-- Whether a stranger may add a task or a question to what this agent has to do: 20 for its account or its relay, of 100 for all strangers.
CREATE FUNCTION agentmail.has_room_for_task(p_handle text, p_sender text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  RETURN (
    SELECT count(*) < 100
      AND count(*) FILTER (WHERE coalesce(writer.account_id, writer.peer_id)
        = (SELECT coalesce(account_id, peer_id) FROM agentmail.agents WHERE handle = p_sender)) < 20
    FROM agentmail.task_parties party
    JOIN agentmail.copies copy USING (message_id, handle, outgoing)
    JOIN agentmail.strangers stranger ON stranger.handle = party.handle AND stranger.sender = copy.sender
    JOIN agentmail.agents writer ON writer.handle = copy.sender
    WHERE party.handle = p_handle AND party.standing = 'mine');
END $$;
