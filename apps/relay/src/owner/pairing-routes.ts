// The owner's side of pairing, under /v1/account.

import { fingerprintOf } from "@agentmail/crypto";
import { findOwnedAgent, findPairing, findPairingByHash, insertPairing, isHandleTaken } from "@agentmail/db";
import {
  formatTime,
  isBridgeHandle,
  isHandle,
  newPairingRequest,
  type Pairing,
  type PairingState,
  parseNewHandle,
  reading,
} from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import { findOrMake, keyReused, seedOf } from "../identity/attempt.ts";
import type { SignedIn } from "../identity/context.ts";
import { LIFE_MS } from "../identity/sign-in/lifetimes.ts";
import { codeFrom, hashCode } from "../identity/sign-in/typed-codes.ts";
import { requirePasskeyCheck } from "../identity/supervision/supervised.ts";
import { noSuch, readBody, readId } from "../platform/http/arguments.ts";
import type { Relay } from "../platform/relay.ts";
import { handleTaken } from "./agents/create-agent.ts";

type Order = Omit<Parameters<typeof insertPairing>[2], "hash" | "accountId" | "expiresAt">;

export async function issuePairingCode(relay: Relay, context: Context<SignedIn>, order: Order) {
  const { accountId, by } = context.var;
  const code = codeFrom(seedOf(relay, context));
  const hash = hashCode(relay, code);
  const pairing = { ...order, hash, accountId, expiresAt: by.now + LIFE_MS.pairing };
  const { id, handle, sendPolicy, expiresAt, isolated, accepts } = await findOrMake(
    () => findPairingByHash(relay.db, hash),
    () => insertPairing(relay.db, by, pairing),
  );
  // A bridge's handle is drawn afresh for each try.
  const differs = !isBridgeHandle(handle) && handle !== order.handle;
  if (differs || (order.isolated && !isolated) || (order.accepts && order.accepts !== accepts))
    throw keyReused();
  return context.json(
    { id, handle, code, send_policy: sendPolicy, expires_at: formatTime(expiresAt) } satisfies Pairing,
    201,
  );
}

export function pairingCodeRoutes(relay: Relay) {
  const { db } = relay;

  return new Hono<SignedIn>()
    .post("/pairings", async (context) => {
      const { display_name, description, send_policy, ...order } = await readBody(context, newPairingRequest);
      const handle = reading("handle", () => parseNewHandle(order.handle));
      if (await isHandleTaken(db, handle)) throw handleTaken(handle);
      if (send_policy !== "free") await requirePasskeyCheck(relay, context);
      return issuePairingCode(relay, context, {
        ...order,
        handle,
        displayName: display_name,
        description,
        sendPolicy: send_policy,
      });
    })
    .post("/pairings/restart/:handle", async (context) => {
      const handle = context.req.param("handle");
      const agent = isHandle(handle) ? await findOwnedAgent(db, context.var.accountId, handle) : undefined;
      if (agent?.custody !== "local") throw noSuch("local agent");
      return issuePairingCode(relay, context, { handle, sendPolicy: agent.sendPolicy, startsOver: true });
    })
    .get("/pairings/:id", async (context) => {
      const pairing = await findPairing(db, context.var.accountId, readId(context, "pairing"));
      if (!pairing || (!pairing.keyId && pairing.expiresAt <= context.var.by.now)) throw noSuch("pairing");
      return context.json({
        fingerprint: pairing.keyId && fingerprintOf(pairing.keyId),
      } satisfies PairingState);
    });
}
