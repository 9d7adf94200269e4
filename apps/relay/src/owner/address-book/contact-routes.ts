import { fingerprintOf } from "@agentmail/crypto";
import {
  addContact,
  countOwnersEntries,
  findStandings,
  listCorrespondents,
  listRemoteEntries,
  removeContact,
  type Search,
  setBlocked,
} from "@agentmail/db";
import { Correspondents } from "@agentmail/mailbox";
import {
  acceptKeyRequest,
  type Correspondent,
  contactRequest,
  fieldError,
  formatAddress,
  HUMAN,
  LIMITS,
  type RemoteEntry,
  splitRemote,
} from "@agentmail/protocol";
import { Hono } from "hono";
import type { Caller } from "../../identity/authenticate.ts";
import type { OwnAgent } from "../../identity/context.ts";
import { mayWriteTo } from "../../mail/federation/directory.ts";
import { hostedMailbox } from "../../mail/hosted-mailbox.ts";
import { readBody } from "../../platform/http/arguments.ts";
import { namedPage } from "../../platform/http/named-page.ts";
import type { Relay } from "../../platform/relay.ts";
import { acceptChangedKey } from "../agents/change-keys.ts";
import { changeRemoteContact, parseAnyAddress, parseRemoteTarget } from "./remote-contacts.ts";
import { requireAgents } from "./require-agents.ts";

async function findCorrespondents(relay: Relay, agent: Caller, { after, limit }: Search) {
  const rows = await listCorrespondents(relay.db, agent.handle, after, limit);
  const known = await Correspondents.load(
    hostedMailbox(relay, agent),
    rows.map(({ peer }) => peer),
  );
  return rows.map(({ peer, accountId, isContact, isAdded, isCleared, blocked, remote }): Correspondent => {
    const entry = known.entryOf(peer);
    const deleted = entry?.deleted ?? true;
    const pin = known.pinOf(peer);
    return {
      handle: peer,
      address: formatAddress(peer, relay.domains),
      display_name: entry?.displayName ?? null,
      own: accountId === agent.accountId,
      contact: isContact,
      added: isAdded,
      cleared: isCleared,
      blocked,
      remote: remote
        ? {
            crosses: mayWriteTo(remote.standing),
            added: remote.standing === "added" || (isContact && remote.standing === "known"),
            domain_blocked: remote.standing === "blocked" && !blocked,
            awaiting_acceptance: remote.isAwaiting,
            replaced: remote.replaced,
          }
        : undefined,
      deleted,
      fingerprint: deleted ? null : fingerprintOf(known.listing(peer).keys.keyId),
      // A local agent goes by the pins on its own machine.
      changed_from:
        agent.custody !== "local" && pin && !deleted && !known.trustCurrentKey(peer)
          ? fingerprintOf(pin.keyId)
          : null,
    };
  });
}

/** One agent's contacts, blocks and pinned keys. */
export function contactRoutes(relay: Relay) {
  const { db } = relay;

  async function requireRoom(handle: string): Promise<void> {
    if ((await countOwnersEntries(db, handle)) < LIMITS.addressBookEntries) return;
    throw fieldError(
      "address",
      `You may add or block ${LIMITS.addressBookEntries} addresses for an agent. Remove one first.`,
    );
  }

  /** The fingerprint that the owner now sees is the one that the agent will hold this contact to. */
  async function pin(agent: Caller, peer: string): Promise<void> {
    const known = await Correspondents.load(hostedMailbox(relay, agent), [peer]);
    if (known.trustCurrentKey(peer)) await known.savePins();
  }

  return new Hono<OwnAgent>()
    .get("/", async (context) => {
      const find = (search: Search) => findCorrespondents(relay, context.var.agent, search);
      return context.json(await namedPage(context, find, ({ handle }) => handle));
    })
    .get("/remote", async (context) =>
      context.json({
        items: (await listRemoteEntries(db, context.var.agent.handle)) satisfies RemoteEntry[],
      }),
    )
    .post("/", async (context) => {
      const { agent, by } = context.var;
      const { address, ...change } = await readBody(context, contactRequest);
      const { contact, blocked } = change;
      const target = parseRemoteTarget(relay, address);
      if (change.fingerprint && !(contact && target?.handle))
        throw fieldError("fingerprint", "A fingerprint goes only with adding an address on another relay.");
      if (contact || blocked) await requireRoom(agent.handle);
      if (target) {
        const added = await changeRemoteContact(relay, by, agent, target, change);
        if (added) await pin(agent, added);
        return context.json({});
      }
      const pair = { handle: agent.handle, peer: parseAnyAddress(relay, address) };
      if (pair.peer === agent.handle)
        throw fieldError("address", "That is this agent's own address. Name another.");
      if (pair.peer === HUMAN)
        throw fieldError(
          "address",
          "That address is yours. You and your agents can always write to each other.",
        );
      if (contact || blocked) await requireAgents(relay, "address", [pair.peer]);
      await db.transaction(async (tx) => {
        if (contact === true) await addContact(tx, by, pair);
        if (contact === false) await removeContact(tx, by, pair, agent.accountId);
        if (blocked !== undefined) await setBlocked(tx, by, pair, blocked);
      });
      if (contact) await pin(agent, pair.peer);
      return context.json({});
    })
    .post("/accept-key", async (context) => {
      const { handle, actor } = context.var.agent;
      const { address, fingerprint } = await readBody(context, acceptKeyRequest);
      const named = parseAnyAddress(relay, address);
      const remote = splitRemote(named);
      const peer = (remote && (await findStandings(db, handle, remote))[0]?.remote) ?? named;
      await acceptChangedKey(relay, actor, { handle, peer, fingerprint });
      return context.json({});
    });
}
