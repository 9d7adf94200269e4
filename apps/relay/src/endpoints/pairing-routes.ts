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
import { issueApiKey } from "../identity/api-key.ts";
import { changedMeanwhile, checkLocalKeys } from "../identity/custody/stored-keys.ts";
import { valid } from "../identity/sign-in/lifetimes.ts";
import { actorOf } from "../identity/sign-in/sessions.ts";
import { deadCode, usablePairing } from "../identity/usable-code.ts";
import { wakeForTasks } from "../mail/tasks/wake.ts";
import { createAgent } from "../owner/agents/create-agent.ts";
import { readBody } from "../platform/http/arguments.ts";
import { uncached } from "../platform/http/same-origin.ts";
import { author, type Relay } from "../platform/relay.ts";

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
  const keys = checkLocalKeys(relay, handle, epoch, {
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
      ({ apiKey } = await issueApiKey(relay, tx, by, handle, { name: "default" }));
    },
  );
  if (!restarted) throw changedMeanwhile();
  await wakeForTasks(relay, by.now);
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
        z.encode(pairingOffer, {
          handle: pairing.handle,
          relay_id: relay.id,
          send_policy: pairing.sendPolicy,
          replaces,
        }),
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
        accepts: pairing.accepts ?? undefined,
        isolated: pairing.isolated ?? undefined,
      };
      const { apiKey } = pairing.startsOver
        ? await startOver(relay, pairing, epoch, spend)
        : await createAgent(relay, pairing.actor ?? actorOf(accountId), {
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
