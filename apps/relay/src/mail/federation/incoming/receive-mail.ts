// One message from another relay, for one recipient who lets its sender in.
import {
  CryptoError,
  ENVELOPE_VERSION,
  type Header,
  KeyHistory,
  keyIdOf,
  RECIPIENT_KEY_BYTES,
  sameBytes,
  verifyEnvelope,
} from "@agentmail/crypto";
import { type DeliveryOutcome, lookUpAgents, type Peer } from "@agentmail/db";
import {
  type DirectoryEntry,
  type ItemOf,
  type ItemResult,
  isFederatingHandle,
  isOwnDomain,
  isRemote,
  LIMITS,
  MailError,
  nameOf,
  REFUSAL_CODES,
  type RemoteRefusal,
  readHeader,
  splitRemote,
} from "@agentmail/protocol";
import type { Relay } from "../../../platform/relay.ts";
import { checkContent } from "../../post-office/check-upload.ts";
import { deliver } from "../../post-office/deliver.ts";
import { gatherFiles } from "./receive-files.ts";

type Mail = ItemOf<"mail">;

const refused = (reason: RemoteRefusal): ItemResult => ({ status: "refused", reason });

/** Undefined unless it is mail from that sender to that recipient, and names nobody who may not cross. */
export function headerOf(relay: Relay, sender: string, { envelope, to, action }: Mail): Header | undefined {
  const isSound = (handle: string) => {
    const remote = splitRemote(handle);
    return isRemote(handle)
      ? remote !== undefined && !isOwnDomain(remote.domain, relay.domains)
      : isFederatingHandle(handle);
  };
  try {
    const header = readHeader(envelope.header, relay.id);
    const { version, kind, flags, recipients, parentId } = header;
    const fits =
      version === ENVELOPE_VERSION &&
      kind === "mail" &&
      !flags.includes("from-owner") &&
      header.sender.handle === sender &&
      recipients.length <= LIMITS.teamRecipients &&
      recipients.every(({ handle }) => isSound(handle)) &&
      recipients.some(({ handle }) => handle === to) &&
      (action === null || (parentId !== null && !flags.includes("task")));
    return fits ? header : undefined;
  } catch (error) {
    if (error instanceof CryptoError) return undefined;
    throw error;
  }
}

function isWhole(
  { primitives, id }: Relay,
  sender: DirectoryEntry,
  header: Header,
  { envelope, recipientKey }: Mail,
): boolean {
  const keys = new KeyHistory(primitives, nameOf(sender.handle, id), sender.epochs).find(header.sender.keyId);
  if (!keys || recipientKey.length !== RECIPIENT_KEY_BYTES) return false;
  try {
    checkContent(header, envelope);
    const verified = verifyEnvelope(primitives, envelope, keys);
    for (const [at, part] of envelope.parts.entries()) verified.checkPart(at, part);
    return true;
  } catch (error) {
    if (error instanceof CryptoError || error instanceof MailError) return false;
    throw error;
  }
}

function resultOf(outcome: DeliveryOutcome["outcome"]): ItemResult {
  if (outcome === "stored") return { status: "ok" };
  if (outcome.endsWith("_full")) return refused("mailbox_full");
  if (outcome === "id_reused" || outcome === "task_is_mail") return refused("invalid");
  const reason = REFUSAL_CODES.find((code) => code === outcome);
  // Anything else has changed during this request, and is judged afresh at the next.
  return reason && reason !== "not_accepted" ? refused(reason) : { status: "later", retryAfter: 1 };
}

/** `stale` is the recipient, where the sender has sealed to one of its earlier keys. */
export async function receiveMail(
  relay: Relay,
  peer: Peer,
  sender: DirectoryEntry,
  header: Header,
  mail: Mail,
) {
  const { primitives } = relay;
  const { to, envelope, recipientKey, expectsReply, action } = mail;
  const [recipient] = await lookUpAgents(relay.db, [to]);
  const [senderKeys, recipientKeys] = [sender.epochs.at(-1), recipient?.epochs.at(-1)];
  if (!recipient || !senderKeys || !recipientKeys || !isWhole(relay, sender, header, mail))
    return { result: refused("invalid") };

  // Mail may have waited through a rotation. An earlier key still opens it, unless the agent has started over since.
  const sealedTo = header.recipients.find(({ handle }) => handle === to)?.keyId ?? new Uint8Array();
  const at = recipient.epochs.findLastIndex((keys) => sameBytes(keyIdOf(primitives, keys), sealedTo));
  const later = recipient.epochs.slice(at + 1);
  const stale = later.length > 0 ? recipient : undefined;
  if (at < 0 || later.some(({ succession }) => succession === null))
    return { result: refused("key_lost"), stale };

  const arrival = {
    to,
    senderKeyId: keyIdOf(primitives, senderKeys),
    keyId: keyIdOf(primitives, recipientKeys),
  };
  const whole = { ...envelope, recipientKeys: [recipientKey], senderKey: new Uint8Array() };
  const store = async () =>
    (
      await deliver(relay, "relay", {
        envelope: whole,
        expectsReply,
        taskAction: action ?? undefined,
        arrival,
      })
    ).outcome;
  const outcome = await store();
  if (outcome !== "no_file") return { result: resultOf(outcome), stale };
  return { result: (await gatherFiles(relay, peer, header)) ?? resultOf(await store()), stale };
}
