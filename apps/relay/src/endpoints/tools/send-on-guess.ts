// A send in one round trip, and a reply in two. It is sealed from hints, and `deliver` checks each under its locks.
import { CryptoError, KeyHistory, keyIdOf } from "@agentmail/crypto";
import { findCopy, type Guess, isRefusedStatement, listAliases, lookUpAgents } from "@agentmail/db";
import { callTool, type Mailbox, storageTroubleOf } from "@agentmail/mailbox";
import {
  type DirectoryEntry,
  isRemote,
  MailError,
  nameOf,
  type PostOffice,
  type ToolReply,
} from "@agentmail/protocol";
import type { KeyCaller } from "../../identity/authenticate.ts";
import { hostedMailbox } from "../../mail/hosted-mailbox.ts";
import { acknowledge } from "../../mail/post-office/deliver.ts";
import type { Relay } from "../../platform/relay.ts";

function giveUp(): never {
  throw new MailError("UNAVAILABLE", "This send needs more than the hints have. Try again.");
}

/** Only an agent whose current key claims its name, which is all that a first contact checks. */
function hintOf({ primitives, id }: Relay, entry: DirectoryEntry): DirectoryEntry | undefined {
  const history = new KeyHistory(primitives, nameOf(entry.handle, id), entry.epochs);
  const { latest } = history;
  if (entry.deleted || !latest || !history.trust(undefined, latest.keyId)) return undefined;
  // Copied, because they are slices of the driver's buffers.
  const [encPub, signPub] = [Uint8Array.from(latest.encPub), Uint8Array.from(latest.signPub)];
  const keys = { version: latest.version, epoch: latest.epoch, encPub, signPub };
  const epochs = [{ ...keys, selfSignature: new Uint8Array(), succession: null }];
  return { ...entry, displayName: null, description: null, epochs };
}

async function hintedRecipients(relay: Relay, names: readonly string[]): Promise<DirectoryEntry[]> {
  const { recipients } = relay.hints;
  // An address on another relay is hinted under that relay's id, once the ordinary way has looked it up.
  const handles = names.map((name) => (isRemote(name) ? (relay.hints.addresses.get(name) ?? name) : name));
  const unknown = handles.filter((handle) => !recipients.has(handle));
  for (const entry of unknown.length > 0 ? await lookUpAgents(relay.db, unknown) : []) {
    const hint = hintOf(relay, entry);
    if (hint) recipients.set(entry.handle, hint);
  }
  return handles.map((handle) => recipients.get(handle) ?? giveUp());
}

async function hintedAliases({ db, hints }: Relay, { accountId, hasAliases }: KeyCaller) {
  if (!hasAliases) return [];
  const aliases = hints.aliases.get(accountId) ?? (await listAliases(db, accountId));
  hints.aliases.set(accountId, aliases);
  return aliases;
}

/** Undefined where nothing was stored and nothing may be believed: confirm the caller, and send the ordinary way. */
export async function sendOnGuess(
  relay: Relay,
  caller: KeyCaller,
  tool: "send_message" | "reply",
  args: unknown,
): Promise<ToolReply | undefined> {
  const hosted = hostedMailbox(relay, caller);
  const { keyHash, lockGeneration } = caller;
  const guess: Guess = { keyHash, lockGeneration, aliasNames: [], aliases: [] };
  const progress: { stage: "sealing" | "asked" | "confirmed"; fault?: unknown } = { stage: "sealing" };
  let addressed: readonly string[] = [];
  const hinted = new Set<string>();
  let original: Awaited<ReturnType<typeof findCopy>>;
  let recipients: Promise<DirectoryEntry[]> = Promise.resolve([]);
  const pinsOf = ({ handle, epochs }: DirectoryEntry) =>
    epochs.map((keys) => [handle, { epoch: keys.epoch, keyId: keyIdOf(relay.primitives, keys) }] as const);

  const offered: Partial<PostOffice> = {
    lookUp({ handles }) {
      // The last look-up is for the recipients.
      addressed = handles;
      for (const handle of handles)
        hinted.add((isRemote(handle) && relay.hints.addresses.get(handle)) || handle);
      recipients = hintedRecipients(relay, handles);
      return recipients;
    },
    // Nothing of it is shown unless the delivery confirms the caller.
    async fetch({ id }) {
      original = await findCopy(relay.db, caller.handle, id, { withBody: true });
      return original && original.trust !== "external" ? original : giveUp();
    },
    fetchBodies: async () => (original?.body ? [[original.id, original.body]] : giveUp()),
    // It matters only for outside mail, which neither `fetch` nor the delivery lets a guess answer.
    bridgeGrant: async () => null,
    async deliver(upload) {
      // The delivery checks only its parties' keys, and the original may have been verified with another's.
      if ([...hinted].some((handle) => handle !== caller.handle && !addressed.includes(handle))) giveUp();
      progress.stage = "asked";
      const delivered = await hosted.postOffice.store({ ...upload, guess });
      // A hinted alias may still name an agent that has been deleted.
      const isWrong = ["wrong_guess", "no_agent", "no_thread", "not_added", "relay_replaced"].includes(
        delivered.outcome,
      );
      progress.stage = isWrong ? "sealing" : "confirmed";
      return isWrong ? giveUp() : acknowledge(relay, delivered, upload.idempotency);
    },
    recall: async () => null,
    inboxState: hosted.postOffice.inboxState,
  };
  const mailbox: Mailbox = {
    ...hosted,
    // Using keys keeps them unlocked, which has to wait until the caller is checked.
    keychain: { ...hosted.keychain, use: hosted.keychain.peek },
    // Whatever else a send comes to need is refused, so that it cannot act for a caller that nobody has checked.
    postOffice: new Proxy(offered as PostOffice, {
      get: (known, name: keyof PostOffice) => known[name] ?? giveUp,
    }),
    pins: {
      // As if each key were pinned already.
      fetch: async () => new Map((await recipients).flatMap(pinsOf)),
      move: giveUp,
    },
    async aliases(names = giveUp()) {
      guess.aliasNames = names;
      guess.aliases = (await hintedAliases(relay, caller)).filter(({ name }) => names.includes(name));
      return new Map(guess.aliases.map(({ name, members }) => [name, members]));
    },
    reportFault(error) {
      // The hinted agent may have been deleted, and its keyring with it. If not, the ordinary way reports this.
      if (progress.stage === "sealing" && error instanceof CryptoError) return;
      progress.fault = error;
      if (progress.stage === "confirmed" || !storageTroubleOf(error)) hosted.reportFault(error);
    },
  };

  const reply = await callTool(mailbox, tool, args);
  const { stage, fault } = progress;
  if (stage === "confirmed") {
    await caller.settle("confirmed");
    await hosted.keychain.use().catch(hosted.reportFault);
    return reply;
  }
  // It may have been stored, so it must not be sent again; and another query would wait out a time-out of its own.
  if (fault && !isRefusedStatement(fault) && !storageTroubleOf(fault)) await caller.settle("unavailable");
  // A database that takes no writes can still answer a retry.
  else if (fault ? storageTroubleOf(fault) : stage === "sealing") {
    for (const handle of hinted) relay.hints.recipients.delete(handle);
    relay.hints.aliases.delete(caller.accountId);
    return undefined;
  }
  return reply;
}
