// Only a secret's hash is stored, so a lost answer cannot be looked up. The secret is derived from the attempt instead.
import { toUtf8 } from "@agentmail/crypto";
import { ATTEMPT_HEADER, LIMITS, MailError } from "@agentmail/protocol";
import type { Context } from "hono";
import type { Relay } from "../platform/relay.ts";
import type { SignedIn } from "./context.ts";
import { sharedKey } from "./custody/relay-secret.ts";
import { randomSeed } from "./sign-in/secrets.ts";

const ATTEMPT = /^[\w-]{22,100}$/;

/** What a request's secret is made from: the same for the same session, route and attempt, and otherwise random. */
export function seedOf<Env extends SignedIn>(relay: Relay, context: Context<Env>): Uint8Array {
  const { account, sessionHash = new Uint8Array() } = context.var.visitor;
  return seedFor(relay, context, account.id, sessionHash);
}

/** `secret` is the caller's own, so that nobody else can arrive at the seed by guessing an `Idempotency-Key`. */
export function seedFor(relay: Relay, context: Context, caller: string, secret: Uint8Array): Uint8Array {
  const attempt = context.req.header(ATTEMPT_HEADER);
  const key = context.req.header("idempotency-key");
  if (attempt === undefined && key === undefined) return randomSeed(relay);
  if (key !== undefined && (key === "" || key.length > LIMITS.idempotencyKeyCharacters))
    throw new MailError(
      "VALIDATION_ERROR",
      `The Idempotency-Key header must have 1 to ${LIMITS.idempotencyKeyCharacters} characters.`,
    );
  if (attempt !== undefined && !ATTEMPT.test(attempt)) {
    throw new MailError(
      "VALIDATION_ERROR",
      `The ${ATTEMPT_HEADER} header must be 22 to 100 random letters, digits, hyphens or underscores.`,
    );
  }
  const statement = toUtf8(JSON.stringify([caller, context.req.path, attempt ?? { key }]));
  return relay.primitives.hmacSha256(sharedKey(relay, "attempt"), statement, secret);
}

/** What an earlier attempt made, or else a new one. If making it fails, an attempt that ran meanwhile may be why. */
export async function findOrMake<Made>(find: () => Promise<Made | undefined>, make: () => Promise<Made>) {
  const earlier = await find();
  if (earlier !== undefined) return earlier;
  try {
    return await make();
  } catch (error) {
    const meanwhile = await find();
    if (meanwhile === undefined) throw error;
    return meanwhile;
  }
}

export const keyReused = () =>
  new MailError(
    "IDEMPOTENCY_CONFLICT",
    "That Idempotency-Key was used for another request, so nothing was made. Use a new one.",
  );
