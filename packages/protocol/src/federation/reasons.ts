// Why mail to another relay waits or has failed. Only these codes travel and are stored, so no other relay words a sentence.

/** What keeps this relay from another. Each ends "The relay of globex.example ...". */
export const PEER_TROUBLES = {
  unknown_host: "has a name that the DNS does not know",
  no_connection: "cannot be connected to",
  timed_out: "does not answer in time",
  bad_certificate: "has a TLS certificate that is not trusted",
  not_allowed: "is not at a public https address",
  too_large: "gives an answer that is too large",
  no_document: "publishes nothing at /.well-known/agentmail",
  bad_document: "publishes a /.well-known/agentmail that is malformed or for another domain",
  other_version: "speaks another version of the protocol",
  replaced: "is no longer the relay that was added: it has a new identity",
  keys_changed: "has signing keys that do not follow from the pinned ones",
  bad_answer: "gives answers that are malformed or not signed by it",
  unavailable: "is down or overloaded",
  low_limit: "is behind a proxy that refuses large requests",
  rate_limited: "asks this relay to slow down",
  clock: "has a clock that is over 5 minutes from this relay's",
  unknown_sender: "cannot fetch or does not trust this relay's /.well-known/agentmail",
  bad_signature: "does not accept this relay's signature",
  malformed: "cannot read this relay's requests",
  blocked: "has blocked this relay",
  blocked_here: "is blocked by this relay's owner",
  off_here: "cannot be reached, because this relay takes no part in federation",
} as const;
export type PeerTrouble = keyof typeof PEER_TROUBLES;

export const describeTrouble = (domain: string, trouble: PeerTrouble) =>
  `The relay of ${domain} ${PEER_TROUBLES[trouble]}.`;

/** What another relay may answer to one item. */
export const REMOTE_REFUSALS = {
  not_accepted: "That agent does not accept mail from you.",
  no_agent: "That agent does not exist, or has been deleted.",
  mailbox_full: "Its mailbox has no room. Send it again after that agent has deleted mail.",
  too_large: "The message is larger than the room that its mailbox has for mail from you. Send less.",
  too_many_tasks: "That agent has all the tasks that it takes from strangers.",
  key_lost: "It was sealed to a key that the agent has lost. Its new fingerprint has to be accepted first.",
  keys_differ: "Your keys do not continue those that the other relay has for you.",
  no_thread: "The other relay does not count this one as a party to the thread. Start a new one.",
  invalid: "The other relay found it malformed.",
  lost: "The other relay lost it in a restore, and its text is no longer here. Send it again.",
  task_missing: "The task is gone at its sender's relay.",
  task_taken: "Another agent holds the task.",
  task_closed: "The task is over.",
  task_forbidden: "That action on the task is not yours to take.",
  task_loop: "The task has been released too often.",
  task_unchanged: "The task had taken that action already.",
} as const;
export type RemoteRefusal = keyof typeof REMOTE_REFUSALS;

const FAILURES = {
  ...REMOTE_REFUSALS,
  withdrawn:
    "It was stopped here, because the contact was removed or its relay was blocked. If it was under way already, it may have arrived.",
  not_taken: "It could not be handed over. Send less.",
  file_lost: "One of its files is damaged or missing on this relay. Upload it again.",
  not_answered: "That agent's owner did not accept you within three days.",
  given_up: "It was given up after three days, in which the other relay never confirmed it.",
} as const;
export type Failure = keyof typeof FAILURES;

const namesOf = <Name extends string>(table: Record<Name, string>) => Object.keys(table) as [Name, ...Name[]];
export const TROUBLE_CODES = namesOf(PEER_TROUBLES);
export const REFUSAL_CODES = namesOf(REMOTE_REFUSALS);
export const FAILURE_CODES = namesOf(FAILURES);

/** From the codes as they are stored. */
export const causeOf = (stored: { failure: string | null; trouble: string | null }) => ({
  failure: FAILURE_CODES.find((code) => code === stored.failure) ?? null,
  trouble: TROUBLE_CODES.find((code) => code === stored.trouble) ?? null,
});

/** Undefined where nothing is wrong. */
export function describeReason(address: string, storedFailure: string | null, storedTrouble: string | null) {
  const { failure, trouble } = causeOf({ failure: storedFailure, trouble: storedTrouble });
  const domain = address.replace(/.*@/, "");
  return (
    [failure && FAILURES[failure], trouble && describeTrouble(domain, trouble)].filter(Boolean).join(" ") ||
    undefined
  );
}
