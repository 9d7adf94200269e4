// The machine's side of pairing. The code is its only credential.

import { keyIdOf, type PublicEpoch } from "@agentmail/crypto";
import {
  type Database,
  listApiKeys,
  listGrants,
  lookUpAgents,
  type PairingRow,
  restartKeyring,
  revokeApiKey,
  revokeGrant,
  spendPairing,
} from "@agentmail/db";
import { formatAddress, pairingCodeRequest, pairingOffer, pairRequest } from "@agentmail/protocol";
import { Hono } from "hono";
import * as z from "zod";
import { issueApiKey } from "../agents/api-key.ts";
import { createAgent } from "../agents/create-agent.ts";
import { changedMeanwhile, checkLocalKeys } from "../custody/stored-keys.ts";
import { readBody } from "../http/arguments.ts";
import { uncached } from "../http/same-origin.ts";
import { author, type Relay } from "../relay.ts";
import { valid } from "../sign-in/lifetimes.ts";
import { actorOf } from "../sign-in/sessions.ts";
import { deadCode, usablePairing } from "./usable-code.ts";

const epochsOf = async ({ db }: Relay, { handle, startsOver }: PairingRow) =>
  startsOver ? ((await lookUpAgents(db, [handle]))[0]?.epochs ?? []) : [];

/** The lost machine may be in other hands, so every credential from before ends. */
async function startOver(
  relay: Relay,
  pairing: PairingRow,
  epoch: PublicEpoch,
  spend: (tx: Database) => Promise<void>,
) {
  const { handle, accountId } = pairing;
  const by = author(relay, actorOf(accountId));
  const keys = checkLocalKeys(relay.primitives, handle, epoch, {
    earlier: await epochsOf(relay, pairing),
    lost: true,
  });
  let apiKey = "";
  const restarted = await restartKeyring(
    relay.db,
    by,
    { handle, replaces: new Uint8Array(), keys },
    async (tx) => {
      await spend(tx);
      for (const { id } of await listApiKeys(tx, handle)) await revokeApiKey(tx, by, handle, id);
      for (const { id } of await listGrants(tx, handle, by.now))
        await revokeGrant(tx, by, { id, handle }, "oauth.revoke");
      ({ apiKey } = await issueApiKey(relay, tx, by, handle, "default"));
    },
  );
  if (!restarted) throw changedMeanwhile();
  return { apiKey };
}

export function pairingRoutes(relay: Relay): Hono {
  const { primitives } = relay;
  return new Hono()
    .use(uncached)
    .post("/preview", async (context) => {
      const pairing = await usablePairing(relay, (await readBody(context, pairingCodeRequest)).code, "agent");
      const lost = (await epochsOf(relay, pairing)).at(-1);
      const replaces = lost ? { epoch: lost.epoch, key_id: keyIdOf(primitives, lost) } : null;
      return context.json(
        z.encode(pairingOffer, { handle: pairing.handle, send_policy: pairing.sendPolicy, replaces }),
      );
    })
    .post("/", async (context) => {
      const { code, epoch } = await readBody(context, pairRequest);
      const pairing = await usablePairing(relay, code, "agent");
      const { handle, accountId, sendPolicy } = pairing;
      async function spend(tx: Database): Promise<void> {
        if (
          !(await spendPairing(tx, pairing.hash, valid("pairing", relay.clock()), keyIdOf(primitives, epoch)))
        )
          throw deadCode();
      }
      const profile = {
        displayName: pairing.displayName ?? undefined,
        description: pairing.description ?? undefined,
      };
      const { apiKey } = pairing.startsOver
        ? await startOver(relay, pairing, epoch, spend)
        : await createAgent(relay, actorOf(accountId), {
            handle,
            accountId,
            sendPolicy,
            ...profile,
            localKeys: epoch,
            alongside: spend,
          });
      return context.json({ address: formatAddress(handle, relay.domains), api_key: apiKey }, 201);
    });
}
