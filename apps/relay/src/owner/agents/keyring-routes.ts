// An agent's key pairs, as its owner manages them.
import {
  CryptoError,
  decodeKeyring,
  fingerprintOf,
  type Keyring,
  rewrapStatement,
  sameBytes,
} from "@agentmail/crypto";
import {
  fetchWrappedKeyring,
  lookUpAgents,
  recordLock,
  recordUnlock,
  replaceKeyring,
  restartKeyring,
} from "@agentmail/db";
import {
  forbidden,
  formatTime,
  LIMITS,
  MailError,
  newKeys,
  rewrapRequest,
  storedKeyringResponse,
  unlockRequest,
} from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import * as z from "zod";
import type { OwnAgent } from "../../identity/context.ts";
import {
  changedMeanwhile,
  checkPassphraseKeys,
  checkPassphraseWrap,
} from "../../identity/custody/stored-keys.ts";
import { wakeForTasks } from "../../mail/tasks/wake.ts";
import { noSuch, readBody } from "../../platform/http/arguments.ts";
import type { Relay } from "../../platform/relay.ts";
import { rotateServerKeys } from "./change-keys.ts";

/** Reading a keyring costs two key imports for each epoch in it. */
const LONGEST_KEYRING = 128 * LIMITS.keyEpochs;

function requireCustody(context: Context<OwnAgent>, wanted: "server" | "passphrase"): void {
  const { custody } = context.var.agent;
  if (custody === wanted) return;
  throw new MailError("VALIDATION_ERROR", `This is for ${wanted} custody, and the agent's is ${custody}.`);
}

export function custodyRoutes(relay: Relay) {
  const { db, primitives, vault } = relay;

  async function storedKeys(context: Context<OwnAgent>) {
    requireCustody(context, "passphrase");
    const { handle } = context.var.agent;
    const [[entry], wrapped] = await Promise.all([
      lookUpAgents(db, [handle]),
      fetchWrappedKeyring(db, handle),
    ]);
    const current = entry?.epochs.at(-1);
    if (!entry || !current) throw noSuch("agent");
    return { handle, wrapped, epochs: entry.epochs, current };
  }

  function readKeyring(bytes: Uint8Array): Keyring | undefined {
    try {
      return bytes.length > LONGEST_KEYRING ? undefined : decodeKeyring(primitives, bytes);
    } catch (error) {
      if (error instanceof CryptoError) return undefined;
      throw error;
    }
  }

  return new Hono<OwnAgent>()
    .post("/rotate", async (context) => {
      requireCustody(context, "server");
      const { actor, handle } = context.var.agent;
      return context.json({ fingerprint: await rotateServerKeys(relay, actor, handle) });
    })

    .get("/", async (context) => {
      const { wrapped, current } = await storedKeys(context);
      const { keyId } = context.var.agent;
      const stored = { wrapped_keyring: wrapped, epoch: current.epoch, key_id: keyId, now: relay.clock() };
      return context.json(z.encode(storedKeyringResponse, stored));
    })

    .put("/", async (context) => {
      const { wrapped_keyring: wrappedKeyring, epoch, proof } = await readBody(context, rewrapRequest);
      const { handle, wrapped: replaces, epochs, current } = await storedKeys(context);
      if (!primitives.verify(current.signPub, rewrapStatement(primitives, replaces, wrappedKeyring), proof))
        throw forbidden("The change is not signed by the agent's current key. Start it again.");
      if (!epoch) checkPassphraseWrap(wrappedKeyring, current.epoch);
      const keys = epoch
        ? checkPassphraseKeys(relay, handle, { epoch, wrappedKeyring }, { earlier: epochs })
        : { wrappedKeyring };
      if (!(await replaceKeyring(db, context.var.by, { handle, replaces, keys }))) throw changedMeanwhile();
      relay.onOutboxQueued();
      await vault.forget(handle);
      return context.json({});
    })

    .post("/restart", async (context) => {
      const { epoch, wrapped_keyring: wrappedKeyring } = await readBody(context, newKeys);
      const { handle, wrapped: replaces, epochs } = await storedKeys(context);
      const keys = checkPassphraseKeys(
        relay,
        handle,
        { epoch, wrappedKeyring },
        { earlier: epochs, lost: true },
      );
      if (!(await restartKeyring(db, context.var.by, { handle, replaces, keys }))) throw changedMeanwhile();
      await wakeForTasks(relay, context.var.by.now);
      await vault.forget(handle);
      return context.json({ fingerprint: fingerprintOf(keys.keyId) });
    })

    .post("/unlock", async (context) => {
      requireCustody(context, "passphrase");
      const { agent, by } = context.var;
      const keyring = readKeyring((await readBody(context, unlockRequest)).keyring);
      if (!keyring || !sameBytes(keyring.current.keyId, agent.keyId)) {
        throw new MailError(
          "VALIDATION_ERROR",
          "These are not the agent's current keys. Enter the passphrase again.",
        );
      }
      await recordUnlock(db, by, agent.handle);
      return context.json({ unlocked_until: formatTime((await vault.keep(agent, keyring)).locksAt) });
    })

    .post("/lock", async (context) => {
      requireCustody(context, "passphrase");
      const { agent, by } = context.var;
      await vault.forget(agent.handle);
      await recordLock(db, by, agent.handle);
      return context.json({});
    });
}
