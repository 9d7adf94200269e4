import { type Database, listApiKeys, lockAgent, revokeApiKey } from "@agentmail/db";
import {
  type ApiKeySummary,
  fieldError,
  formatTime,
  type IssuedApiKey,
  LIMITS,
  MailError,
  newApiKeyRequest,
  quote,
} from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import type { OwnAgent } from "../account/context.ts";
import { noSuch, readBody, readId } from "../http/arguments.ts";
import type { Relay } from "../relay.ts";
import { issueApiKey } from "./api-key.ts";

export function apiKeyRoutes(relay: Relay) {
  const { db } = relay;

  /** `nameIt` runs with the agent locked, and in the same transaction as the new key. */
  async function issue(context: Context<OwnAgent>, nameIt: (tx: Database) => Promise<string>) {
    const { handle } = context.var.agent;
    const { apiKey, apiKeyId } = await db.transaction(async (tx) => {
      if (!(await lockAgent(tx, handle))) throw noSuch("agent");
      return issueApiKey(relay, tx, context.var.by, handle, await nameIt(tx));
    });
    return context.json({ handle, id: apiKeyId, api_key: apiKey } satisfies IssuedApiKey, 201);
  }

  async function revoke(context: Context<OwnAgent>, tx: Database): Promise<string> {
    const name = await revokeApiKey(tx, context.var.by, context.var.agent.handle, readId(context, "API key"));
    if (name === undefined) throw noSuch("API key");
    return name;
  }

  return new Hono<OwnAgent>()
    .get("/", async (context) => {
      const keys = await listApiKeys(db, context.var.agent.handle);
      const items = keys.map(
        ({ id, name, hint, createdAt, lastUsedAt }): ApiKeySummary => ({
          id,
          name,
          hint,
          created_at: formatTime(createdAt),
          last_used_at: formatTime(lastUsedAt),
        }),
      );
      return context.json({ items });
    })
    .post("/", async (context) => {
      const { name } = await readBody(context, newApiKeyRequest);
      return issue(context, async (tx) => {
        const keys = await listApiKeys(tx, context.var.agent.handle);
        if (keys.length >= LIMITS.apiKeysPerAgent) {
          throw new MailError(
            "FORBIDDEN",
            `An agent may have ${LIMITS.apiKeysPerAgent} API keys. Revoke one first.`,
          );
        }
        if (keys.every((key) => key.name.toLowerCase() !== name.toLowerCase())) return name;
        throw fieldError(
          "name",
          `This agent has a key named ${quote(name)}. Choose another name, or rotate that key.`,
        );
      });
    })
    .post("/:id/rotate", (context) => issue(context, (tx) => revoke(context, tx)))
    .delete("/:id", async (context) => {
      await revoke(context, db);
      return context.json({});
    });
}
