import { type ActivityEntry, HUMAN } from "@agentmail/protocol";

/** `$peers`, `$target` and `$name` are filled in from the entry. An older entry may have no name. */
const PHRASES: Record<string, string> = {
  "message.send": "Message sent to $peers",
  "message.test": "Test message sent",
  "message.bridge": "Outside mail delivered",
  "message.receive": "Message received from $peers",
  "message.fail": "Message did not reach $peers",
  "message.read": "Message read",
  "message.unread": "Message marked unread",
  "message.keep": "Message marked to keep",
  "message.unkeep": "Message no longer kept",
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
  "agent.release": "Loop brake on mail to $peers released",
  "agent.create": "Agent created",
  "agent.edit": "Profile changed",
  "agent.pause": "Agent paused",
  "agent.resume": "Agent resumed",
  "agent.list": "Listed in the directory",
  "agent.unlist": "Taken out of the directory",
  "agent.accept_anyone": "Set to accept mail from anyone",
  "agent.accept_contacts": "Set to accept mail from contacts only",
  "agent.accept_remote_anyone": "Opened to every relay",
  "agent.accept_remote_contacts": "Closed to relays that were not added",
  "agent.isolate": "Closed to your other agents",
  "agent.rejoin": "Opened to your other agents",
  "agent.set_limits": "Limits changed",
  "agent.rotate_keys": "Key pair rotated",
  "agent.restart_keys": "Started over with new keys",
  "agent.change_passphrase": "Passphrase changed",
  "agent.delete": "Agent deleted",
  "api_key.create": "API key $name created",
  "api_key.rotate": "API key $name rotated",
  "api_key.revoke": "API key $name revoked",
  "token.create": "Account token $name created",
  "token.revoke": "Account token $name revoked",
  "oauth.grant": "App $name allowed",
  "oauth.connect": "App $name connected",
  "oauth.revoke": "App $name revoked",
  "oauth.reuse": "App $name revoked, because one of its tokens was used twice",
  "webhook.save": "Webhook saved",
  "webhook.rotate": "Webhook's secret replaced",
  "webhook.test": "Webhook tested",
  "webhook.retry": "Webhook delivery retried",
  "webhook.disable": "Webhook turned off by its receiver",
  "webhook.delete": "Webhook removed",
  "key.pin": "Key of $peers pinned automatically",
  "key.accept": "Changed key of $peers accepted",
  "keychain.attempt": "Passphrase tried",
  "keychain.unlock": "Keys unlocked",
  "keychain.lock": "Keys locked",
  "contact.add": "Contact $peers added",
  "contact.remove": "Contact $peers removed",
  "contact.block": "Sender $peers blocked",
  "contact.unblock": "Sender $peers unblocked",
  "peer.block": "Relay $target blocked",
  "peer.unblock": "Relay $target unblocked",
  "peer.trust": "Present keys of the relay $target trusted",
  "peer.rotate_key": "This relay's signing key rotated",
  "alias.save": "Alias $target set to $peers",
  "alias.delete": "Alias $target deleted",
  "bridge.pair": "Bridge $name paired",
  "bridge.revoke": "Bridge $name revoked",
  "bridge.grant": "Real mail granted through $name",
  "bridge.withdraw": "Real mail through $name withdrawn",
  "bridge.vouch": "Passkeys vouched for to $name",
  "account.create": "Account created",
  "account.suspend": "Account suspended",
  "account.restore": "Account restored",
  "account.set_limit": "Limit on agents changed",
  "account.rename": "Account renamed",
  "account.export": "Mail exported",
  "account.export_part": "Mail exported, with some left out",
  "oversight.suspend": "Account $name suspended",
  "oversight.restore": "Account $name restored",
  "oversight.delete": "Account $name deleted",
  "oversight.link": "Sign-in link made for $name",
  "oversight.set_limit": "Limit on the agents of $name changed",
  "oversight.set_agent_limits": "Limits of $peers changed",
  "session.start": "Signed in by $target",
  "session.link": "Sign-in link made",
  "session.end": "Signed out",
  "session.end_others": "Other browsers signed out",
  "passkey.add": "Passkey $name added",
  "passkey.remove": "Passkey $name removed",
  "passkey.recovery_codes": "Recovery codes made",
  "recovery.start": "New passkey asked for",
  "recovery.cancel": "Recovery cancelled",
  "recovery.finish": "Recovery ended by a new passkey",
  "push.add": "Notifications turned on in a browser",
  "push.remove": "Notifications ended in a browser",
  "identity.link": "Identity $name linked",
  "identity.unlink": "Identity $name unlinked",
  "invitation.create": "Invitation $name made",
  "invitation.accept": "Invitation $name accepted",
  "invitation.revoke": "Invitation $name withdrawn",
};

function nameOf({ action, target, target_name, key_hint }: ActivityEntry): string {
  const name = target_name && `“${target_name}”`;
  if (action.startsWith("oversight.")) return name ?? "(name erased)";
  if (action.startsWith("bridge.")) return name ?? target ?? "";
  return [name, key_hint && `(…${key_hint})`].filter(Boolean).join(" ");
}

export function describeAction(entry: ActivityEntry): string {
  const { action, handle, peers, target } = entry;
  if (action === "key.pin" && peers[0] === handle) return "Own key pinned automatically";
  if (action === "approval.pending" && !handle) return "Approval asked by a bridge or its reply rule";
  // Whom a bridge would write to is sealed.
  if (action === "approval.pending" && peers.length === 0) return "Approval asked for real mail";
  const phrase = PHRASES[action] ?? action;
  if (handle === HUMAN && action.startsWith("webhook.")) return `${phrase}, for all agents`;
  const values = { peers: peers.join(", "), target, name: nameOf(entry) };
  return phrase.replace(/ \$(peers|target|name)/g, (_, key: keyof typeof values) =>
    values[key] ? ` ${values[key]}` : "",
  );
}

export function describeActor({ actor: { kind, name } }: ActivityEntry): string {
  if (kind === "app") return name ? `the app “${name}”` : "an app";
  if (kind === "key") return name ? `the API key “${name}”` : "an API key";
  if (kind === "token") return name ? `the account token “${name}”` : "an account token";
  if (kind === "bridge") return "a bridge";
  if (kind === "account") return name ?? "a deleted account";
  return kind === "admin" ? "the operator" : `the ${kind}`;
}
