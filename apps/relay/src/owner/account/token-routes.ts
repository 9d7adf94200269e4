import { findToken, insertToken, listTokens, revokeToken, startEventLog } from "@agentmail/db";
import {
  apiKeyFrom,
  fieldError,
  forbidden,
  type IssuedToken,
  LIMITS,
  MailError,
  newTokenRequest,
  quote,
} from "@agentmail/protocol";
import { Hono } from "hono";
import { TOKEN_PREFIX } from "../../identity/api-key.ts";
import { findOrMake, seedOf } from "../../identity/attempt.ts";
import type { SignedIn } from "../../identity/context.ts";
import { hashSecret } from "../../identity/sign-in/secrets.ts";
import { lockLiveAccount } from "../../identity/sign-in/sessions.ts";
import { noSuch, readBody, readId } from "../../platform/http/arguments.ts";
import { author, type Relay } from "../../platform/relay.ts";
import { makeWay, presentCredential, readEnd } from "../credentials.ts";

export function tokenRoutes(relay: Relay) {
  const { db } = relay;
  return new Hono<SignedIn>()
    .get("/", async (context) =>
      context.json({ items: (await listTokens(db, context.var.accountId)).map(presentCredential) }),
    )
    .post("/", async (context) => {
      const { accountId, by } = context.var;
      const { name, expires_at } = await readBody(context, newTokenRequest);
      const token = apiKeyFrom(seedOf(relay, context), TOKEN_PREFIX);
      const hash = hashSecret(relay, token);
      async function find() {
        const earlier = (await findToken(db, hash))?.token;
        if (earlier?.revokedAt)
          throw new MailError(
            "NOT_FOUND",
            "That token was made, and has been revoked since. Make a new one.",
          );
        return earlier?.id;
      }
      const make = () =>
        db.transaction(async (tx) => {
          await lockLiveAccount(tx, accountId);
          const tokens = await makeWay(
            relay,
            await listTokens(tx, accountId),
            name,
            LIMITS.tokensPerAccount,
            (id) => revokeToken(tx, author(relay, "relay"), accountId, id),
          );
          if (tokens.length >= LIMITS.tokensPerAccount)
            throw forbidden(`An account may have ${LIMITS.tokensPerAccount} tokens. Revoke one first.`);
          if (tokens.some((other) => other.name.toLowerCase() === name.toLowerCase()))
            throw fieldError("name", `You have a token named ${quote(name)}. Choose another name.`);
          await startEventLog(tx, by.now, accountId);
          return insertToken(tx, by, {
            accountId,
            name,
            hash,
            hint: token.slice(-4),
            endsAt: readEnd(relay, expires_at),
          });
        });
      return context.json({ id: await findOrMake(find, make), token } satisfies IssuedToken, 201);
    })
    .delete("/:id", async (context) => {
      if (!(await revokeToken(db, context.var.by, context.var.accountId, readId(context, "token"))))
        throw noSuch("token");
      return context.json({});
    });
}
