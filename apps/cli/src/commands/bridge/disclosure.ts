// What an owner is told before an agent is let at real mail.
import type { Grantee } from "@agentmail/bridge/admin";
import type { Custody } from "@agentmail/protocol";

const READERS: Record<Custody, string> = {
  server: "The relay holds its keys, so whoever runs the relay can read all the mail that it is shown.",
  passphrase:
    "While it is unlocked the relay holds its keys, so whoever runs the relay can read the mail that it is shown.",
  local: "Its keys never leave its own machine, so only that machine can read the mail that it is shown.",
};

export const LOCAL_CUSTODY_STEPS =
  "For mail that the relay cannot read, grant an agent in local custody: in the dashboard choose New agent, then Your machine, and run the agentmail pair line that it shows.";

const GATE = [
  "Sending, trashing and unsubscribing wait for your passkey. That gate has limits:",
  "- It does not hold against an agent that can act as this bridge's OS user, such as one with a shell as this user.",
  "- It does not hold against a relay that serves a forged approval page.",
  "- The relay can read whatever waits for approval, in every custody.",
];

export function disclosureFor({ keys: { handle }, custody, fingerprint }: Grantee): string[] {
  return [
    `${handle} has the fingerprint ${fingerprint}, and is in ${custody} custody.`,
    `${READERS[custody]} So can the agent's model, and whoever runs that.`,
    ...(custody === "local" ? [] : [LOCAL_CUSTODY_STEPS]),
    "Its send policy becomes at least new_contacts: its mail to an agent that is not yet a contact waits for your approval.",
    ...GATE,
  ];
}

/** With the relay, the bridge and the agent under one OS user. */
export const ON_ONE_MACHINE = [
  "Mail goes out only when you approve it with your passkey. On one machine, that gate has limits:",
  "- It stops an agent that has only its mail tools, even one that a message has misled.",
  "- It does not hold against an agent that runs commands or reads files as you, as coding agents do. That agent could read the bridge's keys and your mail password, and send without asking.",
  "- The agent's model, and whoever runs that, can read the mail that it is shown.",
  "For a gate that holds against such an agent, run the relay and the bridge as another OS user, or on another machine.",
];
