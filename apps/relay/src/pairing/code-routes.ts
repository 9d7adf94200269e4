// The owner's side of pairing, under /v1/account.

import { fingerprintOf } from "@agentmail/crypto";
import { findOwnedAgent, findPairing, insertPairing, isHandleTaken } from "@agentmail/db";
import {
  formatTime,
  isHandle,
  newPairingRequest,
  type Pairing,
  type PairingState,
  parseNewHandle,
  reading,
} from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import type { SignedIn } from "../account/context.ts";
import { handleTaken } from "../agents/create-agent.ts";
import { noSuch, readBody, readId } from "../http/arguments.ts";
import type { Relay } from "../relay.ts";
import { LIFE_MS } from "../sign-in/lifetimes.ts";
import { hashCode, newCode } from "../sign-in/typed-codes.ts";
import { requirePasskeyCheck } from "../supervision/supervised.ts";

type Order = Omit<Parameters<typeof insertPairing>[2], "hash" | "accountId" | "expiresAt">;

export async function issuePairingCode(relay: Relay, context: Context<SignedIn>, order: Order) {
  const { visitor, by } = context.var;
  const code = newCode(relay);
  const { id, handle, sendPolicy, expiresAt } = await insertPairing(relay.db, by, {
    ...order,
    hash: hashCode(relay, code),
    accountId: visitor.account.id,
    expiresAt: by.now + LIFE_MS.pairing,
  });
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
        handle,
        displayName: display_name,
        description,
        sendPolicy: send_policy,
      });
    })
    .post("/pairings/restart/:handle", async (context) => {
      const handle = context.req.param("handle");
      const agent = isHandle(handle)
        ? await findOwnedAgent(db, context.var.visitor.account.id, handle)
        : undefined;
      if (agent?.custody !== "local") throw noSuch("local agent");
      return issuePairingCode(relay, context, { handle, sendPolicy: agent.sendPolicy, startsOver: true });
    })
    .get("/pairings/:id", async (context) => {
      const pairing = await findPairing(db, context.var.visitor.account.id, readId(context, "pairing"));
      if (!pairing || (!pairing.keyId && pairing.expiresAt <= context.var.by.now)) throw noSuch("pairing");
      return context.json({
        fingerprint: pairing.keyId && fingerprintOf(pairing.keyId),
      } satisfies PairingState);
    });
}
