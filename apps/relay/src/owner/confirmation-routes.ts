// Under /v1/account/confirmations: the owner lets in an agent or a bridge that a command has asked for.
import { findApiKeyByHash, findPairingByHash, insertApiKey, insertPairing } from "@agentmail/db";
import { confirmAgentRequest, confirmBridgeRequest, MailError } from "@agentmail/protocol";
import { Hono } from "hono";
import { findOrMake } from "../identity/attempt.ts";
import type { SignedIn } from "../identity/context.ts";
import { LIFE_MS } from "../identity/sign-in/lifetimes.ts";
import { requirePasskeyCheck } from "../identity/supervision/supervised.ts";
import { newBridgeHandle, requireRoomForBridge } from "../mail/bridges/pairing.ts";
import { readBody } from "../platform/http/arguments.ts";
import type { Relay } from "../platform/relay.ts";
import { createWithKey } from "./agents/create-agent.ts";

const usedLink = () =>
  new MailError("VALIDATION_ERROR", "That link was used for something else. Run the command again.");

/** Each may be repeated, in case its answer was lost. */
export function confirmationRoutes(relay: Relay) {
  const { db } = relay;
  return new Hono<SignedIn>()
    .post("/agent", async (context) => {
      const { visitor, accountId } = context.var;
      const { handle, hash, hint } = await readBody(context, confirmAgentRequest);
      await requirePasskeyCheck(relay, context);
      const made = await findOrMake<{ handle: string }>(
        () => findApiKeyByHash(db, hash),
        () =>
          createWithKey(relay, visitor.actor, { handle, accountId }, async (tx, by, own) => ({
            apiKeyId: await insertApiKey(tx, by, { handle: own, name: "default", hash, hint }),
          })),
      );
      if (made.handle !== handle) throw usedLink();
      return context.json({}, 201);
    })
    .post("/bridge", async (context) => {
      const { accountId, by } = context.var;
      const { name, hash } = await readBody(context, confirmBridgeRequest);
      await requirePasskeyCheck(relay, context);
      const pairing = await findOrMake(
        () => findPairingByHash(db, hash),
        async () => {
          await requireRoomForBridge(db, accountId);
          const [handle, expiresAt] = [newBridgeHandle(relay), by.now + LIFE_MS.pairing];
          return insertPairing(db, by, { handle, displayName: name, hash, accountId, expiresAt });
        },
      );
      if (pairing.accountId !== accountId) throw usedLink();
      return context.json({}, 201);
    });
}
