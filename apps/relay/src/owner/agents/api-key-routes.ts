import { type Database, type KeyTerms, listApiKeys, lockAgent, revokeApiKey } from "@agentmail/db";
import {
  type ApiKeySummary,
  fieldError,
  forbidden,
  type IssuedApiKey,
  LIMITS,
  newApiKeyRequest,
  quote,
} from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import { findIssuedKey, issueApiKey, presentIssued } from "../../identity/api-key.ts";
import { findOrMake, keyReused, seedOf } from "../../identity/attempt.ts";
import { hasEnded } from "../../identity/authenticate.ts";
import type { OwnAgent } from "../../identity/context.ts";
import { noSuch, readBody, readId } from "../../platform/http/arguments.ts";
import { author, type Relay } from "../../platform/relay.ts";
import { makeWay, presentCredential, readEnd } from "../credentials.ts";

export function apiKeyRoutes(relay: Relay) {
  const { db } = relay;

  /** `terms` runs with the agent locked, and in the same transaction as the new key. */
  async function issue(
    context: Context<OwnAgent>,
    terms: (tx: Database) => Promise<KeyTerms>,
    wanted?: KeyTerms,
  ) {
    const { handle } = context.var.agent;
    const seed = seedOf(relay, context);
    const make = () =>
      db.transaction(async (tx): Promise<IssuedApiKey> => {
        if (!(await lockAgent(tx, handle))) throw noSuch("agent");
        const made = await issueApiKey(relay, tx, context.var.by, handle, await terms(tx), seed);
        return presentIssued(relay, handle, made);
      });
    async function find() {
      const earlier = await findIssuedKey(relay, seed);
      const key = earlier && wanted && (await listApiKeys(db, handle)).find(({ id }) => id === earlier.id);
      if (
        key &&
        (key.name !== wanted.name || key.scope !== wanted.scope || (wanted.endsAt && key.endsAt === null))
      )
        throw keyReused();
      return earlier;
    }
    return context.json(await findOrMake(find, make), 201);
  }

  async function revoke(
    context: Context<OwnAgent>,
    tx: Database,
    action: "api_key.revoke" | "api_key.rotate",
  ): Promise<KeyTerms> {
    const terms = await revokeApiKey(
      tx,
      context.var.by,
      context.var.agent.handle,
      readId(context, "API key"),
      action,
    );
    if (!terms) throw noSuch("API key");
    if (action === "api_key.rotate" && hasEnded(relay, terms))
      throw forbidden("That key has expired. Revoke it, and make a new one.");
    return terms;
  }

  return new Hono<OwnAgent>()
    .get("/", async (context) => {
      const keys = await listApiKeys(db, context.var.agent.handle);
      const items = keys.map((key): ApiKeySummary => ({ ...presentCredential(key), scope: key.scope }));
      return context.json({ items });
    })
    .post("/", async (context) => {
      const { name, scope, expires_at } = await readBody(context, newApiKeyRequest);
      const endsAt = readEnd(relay, expires_at);
      return issue(
        context,
        async (tx) => {
          const { agent } = context.var;
          const keys = await makeWay(
            relay,
            await listApiKeys(tx, agent.handle),
            name,
            LIMITS.apiKeysPerAgent,
            (id) => revokeApiKey(tx, author(relay, "relay"), agent.handle, id),
          );
          if (keys.length >= LIMITS.apiKeysPerAgent)
            throw forbidden(`An agent may have ${LIMITS.apiKeysPerAgent} API keys. Revoke one first.`);
          if (keys.every((key) => key.name.toLowerCase() !== name.toLowerCase()))
            return { name, scope, endsAt };
          throw fieldError(
            "name",
            `This agent has a key named ${quote(name)}. Choose another name, or rotate that key.`,
          );
        },
        { name, scope, endsAt },
      );
    })
    .post("/:id/rotate", (context) => issue(context, (tx) => revoke(context, tx, "api_key.rotate")))
    .delete("/:id", async (context) => {
      await revoke(context, db, "api_key.revoke");
      return context.json({});
    });
}
