import type { ActivityEntry } from "@agentmail/protocol";

/** `$peers` and `$target` are filled in from the entry. */
const PHRASES: Record<string, string> = {
  "message.send": "Message sent to $peers",
  "message.test": "Test message sent",
  "message.bridge": "Outside mail delivered",
  "message.read": "Message read",
  "message.reject": "Message failed its check",
  "message.delete": "Message deleted",
  "message.expire": "Message expired",
  "message.trim": "Sent copy trimmed to make room",
  "message.evict": "Old copy removed to make room",
  "message.loop": "Mail to $peers stopped by the loop brake",
  "approval.pending": "Approval asked for a message to $peers",
  "approval.approved": "Request approved",
  "approval.rejected": "Request rejected",
  "approval.expired": "Request expired",
  "approval.renewed": "Expired draft renewed",
  "approval.executing": "Approval used",
  "approval.executed": "Approved request carried out",
  "approval.failed": "Approved request failed",
  "approval.unknown": "Approved request in doubt",
  "agent.policy_free": "Set to send without approval",
  "agent.policy_new_contacts": "Set to need approval for new contacts",
  "agent.policy_always": "Set to need approval for all mail",
  "agent.pairing_code": "Pairing code made for $target",
  "agent.release": "Loop brake released",
  "agent.create": "Agent created",
  "agent.edit": "Profile changed",
  "agent.pause": "Agent paused",
  "agent.resume": "Agent resumed",
  "agent.list": "Listed in the directory",
  "agent.unlist": "Taken out of the directory",
  "agent.accept_anyone": "Set to accept mail from anyone",
  "agent.accept_contacts": "Set to accept mail from contacts only",
  "agent.set_limits": "Limits changed",
  "agent.rotate_keys": "Key pair rotated",
  "agent.restart_keys": "Started over with new keys",
  "agent.change_passphrase": "Passphrase changed",
  "agent.delete": "Agent deleted",
  "api_key.create": "API key created",
  "api_key.revoke": "API key revoked",
  "oauth.grant": "App allowed",
  "oauth.connect": "App connected",
  "oauth.revoke": "App revoked",
  "oauth.reuse": "App revoked, because one of its tokens was used twice",
  "webhook.save": "Webhook saved",
  "webhook.rotate": "Webhook's secret replaced",
  "webhook.test": "Webhook tested",
  "webhook.retry": "Webhook delivery retried",
  "webhook.disable": "Webhook turned off by its receiver",
  "webhook.delete": "Webhook removed",
  "key.pin": "Key of $peers pinned",
  "key.accept": "Changed key of $peers accepted",
  "keychain.attempt": "Passphrase tried",
  "keychain.unlock": "Keys unlocked",
  "keychain.lock": "Keys locked",
  "contact.add": "Contact $peers added",
  "contact.remove": "Contact $peers removed",
  "contact.block": "Sender $peers blocked",
  "contact.unblock": "Sender $peers unblocked",
  "alias.save": "Alias $target set to $peers",
  "alias.delete": "Alias $target deleted",
  "bridge.pair": "Bridge $target paired",
  "bridge.revoke": "Bridge $target revoked",
  "bridge.grant": "Real mail granted through $target",
  "bridge.withdraw": "Real mail through $target withdrawn",
  "bridge.vouch": "Passkeys vouched for to $target",
  "account.create": "Account created",
  "account.suspend": "Account suspended",
  "account.restore": "Account restored",
  "account.set_limit": "Limit on agents changed",
  "account.rename": "Account renamed",
  "oversight.suspend": "Account $target suspended",
  "oversight.restore": "Account $target restored",
  "oversight.set_limit": "Limit on the agents of $target changed",
  "oversight.set_agent_limits": "Limits of $peers changed",
  "session.start": "Signed in by $target",
  "session.link": "Sign-in link made",
  "session.end": "Signed out",
  "session.end_others": "Other browsers signed out",
  "passkey.add": "Passkey added",
  "passkey.remove": "Passkey removed",
  "passkey.recovery_codes": "Recovery codes made",
  "recovery.start": "New passkey asked for",
  "recovery.cancel": "Recovery cancelled",
  "recovery.finish": "Recovery ended by a new passkey",
  "push.add": "Notifications turned on in a browser",
  "push.remove": "Notifications ended in a browser",
  "identity.link": "Identity linked",
  "identity.unlink": "Identity unlinked",
  "invitation.create": "Invitation made",
  "invitation.accept": "Invitation accepted",
  "invitation.revoke": "Invitation withdrawn",
};

export function describeAction({ action, handle, peers, target }: ActivityEntry): string {
  if (action === "key.pin" && peers[0] === handle) return "Own key pinned";
  if (action === "approval.pending" && !handle) return "Approval asked by a bridge or its reply rule";
  // Whom a bridge would write to is sealed.
  if (action === "approval.pending" && peers.length === 0) return "Approval asked for real mail";
  const phrase = PHRASES[action] ?? action;
  return phrase.replace(/\$(peers|target)/g, (_, name) =>
    name === "peers" ? peers.join(", ") : (target ?? ""),
  );
}

export function describeActor({ actor: { kind, name } }: ActivityEntry): string {
  if (kind === "app") return name ? `the app “${name}”` : "an app";
  if (kind === "key") return name ? `the API key “${name}”` : "an API key";
  if (kind === "bridge") return "a bridge";
  if (kind === "account") return name ?? "a deleted account";
  return kind === "admin" ? "the operator" : `the ${kind}`;
}
