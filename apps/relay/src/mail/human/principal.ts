// An account's person as a party to mail: keys in server custody and a mailbox, made when first needed.
import { createKeyring } from "@agentmail/crypto";
import {
  type ActingAgent,
  findOwnedAgent,
  insertHuman,
  lookUpAgents,
  transactEvenWhenFull,
} from "@agentmail/db";
import { HUMAN, humanHandleOf, isHumanHandle } from "@agentmail/protocol";
import { toServerKeys } from "../../identity/custody/stored-keys.ts";
import { lockLiveAccount, signedOut } from "../../identity/sign-in/sessions.ts";
import type { Relay } from "../../platform/relay.ts";

export async function ensureHuman(relay: Relay, accountId: string): Promise<ActingAgent> {
  const { db } = relay;
  const handle = humanHandleOf(accountId);
  const found = await findOwnedAgent(db, accountId, handle);
  if (found) return found;
  // The inbox and the export have to open on a full disk too.
  await transactEvenWhenFull(db, async (tx) => {
    await lockLiveAccount(tx, accountId);
    const keys = await toServerKeys(relay, tx, handle, createKeyring(relay.primitives));
    await insertHuman(tx, relay.clock(), { ...keys, handle, accountId });
  });
  const made = await findOwnedAgent(db, accountId, handle);
  // The account is being deleted.
  if (!made) throw signedOut();
  return made;
}

/** The directory as one account sees it: `human` is its own person, and no other account's person exists. */
export async function lookUpFor(relay: Relay, accountId: string, handles: readonly string[]) {
  const own = humanHandleOf(accountId);
  if (handles.includes(HUMAN)) await ensureHuman(relay, accountId);
  const visible = handles.filter((handle) => handle === own || !isHumanHandle(handle));
  return lookUpAgents(
    relay.db,
    visible.map((handle) => (handle === HUMAN ? own : handle)),
  );
}
