// The built-in agent that answers every message with its own text. It has keys, and no mailbox.
import {
  type Addressee,
  BODY_PART,
  createKeyring,
  decodeHeader,
  type Envelope,
  type Header,
  KeyHistory,
  type Keyring,
  SUMMARY_PART,
  sealEnvelope,
  verifyEnvelope,
} from "@agentmail/crypto";
import { type Author, appendAudit, findWrappedKeyring, insertAgent, lookUpAgents } from "@agentmail/db";
import {
  decodeSummary,
  encodeParts,
  inlineAmong,
  replySubject,
  signedEntryOf,
  splitBody,
} from "@agentmail/mailbox";
import { ECHO_HANDLE, MailError } from "@agentmail/protocol";
import { unwrapStored } from "../../identity/custody/encryption-keys.ts";
import { changedMeanwhile, loadServerKeyring, toServerKeys } from "../../identity/custody/stored-keys.ts";
import { author, type Relay, type RelayParts } from "../../platform/relay.ts";
import { acknowledge, deliver } from "./deliver.ts";

/** Makes the agent on a new database. Of two relays that start together, both end with the winner's keys. */
export async function loadEchoKeyring(parts: RelayParts & Pick<Relay, "id">): Promise<Keyring> {
  const stored = await findWrappedKeyring(parts.db, ECHO_HANDLE);
  if (stored) return unwrapStored(parts, ECHO_HANDLE, stored);
  await parts.db.transaction(async (tx) =>
    insertAgent(tx, author(parts, "relay"), {
      ...(await toServerKeys(parts, tx, ECHO_HANDLE, createKeyring(parts.primitives))),
      handle: ECHO_HANDLE,
      accountId: null,
      custody: "server",
      displayName: "Echo",
      description: "Answers every message with its own text. Write to it to test a connection.",
    }),
  );
  return loadServerKeyring(parts, ECHO_HANDLE);
}

async function keysOf(relay: Relay, handle: string): Promise<KeyHistory> {
  const [entry] = await lookUpAgents(relay.db, [handle]);
  return new KeyHistory(relay.primitives, { handle, relay: relay.id }, entry?.epochs ?? []);
}

async function sendAsEcho(
  relay: Relay,
  to: Omit<Addressee, "role" | "relay">,
  parts: Uint8Array[],
  parent?: Header,
) {
  const { envelope } = sealEnvelope(relay.primitives, {
    kind: "mail",
    sender: { handle: ECHO_HANDLE, relay: relay.id, identity: relay.echoKeyring.current },
    recipients: [{ ...to, relay: relay.id, role: "to" }],
    threadId: parent?.threadId ?? null,
    parentId: parent?.id ?? null,
    sentAt: relay.clock(),
    parts,
    files: parent?.files,
  });
  return acknowledge(relay, await deliver(relay, "relay", { envelope }));
}

/** Answers the sender alone, so that echo cannot be used to multiply mail. */
export async function answerAsEcho(relay: Relay, envelope: Envelope): Promise<void> {
  const header = decodeHeader(envelope.header);
  const { sender, recipients } = header;
  const keys = (await keysOf(relay, sender.handle)).find(sender.keyId);
  const sealedKey =
    envelope.recipientKeys[
      recipients.findIndex((party) => party.handle === ECHO_HANDLE && party.relay === relay.id)
    ];
  const [summary, body, ...files] = envelope.parts;
  if (!keys || !sealedKey || !summary || !body) throw new Error("expected a whole envelope for echo");

  const openPart = verifyEnvelope(relay.primitives, envelope, keys).openAsRecipient(
    { handle: ECHO_HANDLE, relay: relay.id },
    relay.echoKeyring,
    sealedKey,
  );
  const { subject, attachments } = decodeSummary(openPart(SUMMARY_PART, summary));
  const parts = encodeParts({
    subject: replySubject(subject),
    body: splitBody(header, openPart(BODY_PART, body), relay.id).text,
    attachments: attachments.map((listed) => {
      const signed = signedEntryOf(header, listed);
      if (signed) return { listed, signed };
      const at = inlineAmong(attachments).indexOf(listed);
      const content = openPart(BODY_PART + 1 + at, files[at] ?? new Uint8Array());
      return { name: listed.name, contentType: listed.content_type, isText: listed.text, content };
    }),
  });
  await sendAsEcho(relay, { ...sender, encPub: keys.encPub }, parts, header);
}

/** Needs none of the agent's private keys, so it works in every custody. Returns the message's id. */
export async function sendTestMessage(relay: Relay, by: Author, handle: string): Promise<string> {
  const keys = (await keysOf(relay, handle)).latest;
  const parts = encodeParts({
    subject: "A test message",
    body: "Your mailbox works: this message was **sealed** to your key and **signed** by echo.\n\nAnything that you write to `echo` comes back to you.",
  });
  const sending = keys && sendAsEcho(relay, { handle, keyId: keys.keyId, encPub: keys.encPub }, parts);
  const stored = await sending?.catch((error: unknown) => {
    const blocked = error instanceof MailError && error.code === "NOT_ACCEPTED";
    throw blocked
      ? new MailError("NOT_ACCEPTED", "You have blocked echo, which sends it. Unblock it under Contacts.")
      : error;
  });
  if (!stored) throw changedMeanwhile();
  await appendAudit(relay.db, by, { action: "message.test", handle, target: stored.id });
  return stored.id;
}
