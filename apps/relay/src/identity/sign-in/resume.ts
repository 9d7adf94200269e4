// A sign-in whose answer is lost has spent its link, code or invitation, and the session's cookie is lost with it.
// So the browser first takes a random cookie, and the session's token is derived from that and from what is spent.
// Only a browser that has both can ask for the session again.
import { toUtf8 } from "@agentmail/crypto";
import { type Account, type Database, findSessionAccount, findTokenExpiry } from "@agentmail/db";
import { ATTEMPT_HEADER, DAY } from "@agentmail/protocol";
import type { Context } from "hono";
import type { Relay } from "../../platform/relay.ts";
import { findOrMake } from "../attempt.ts";
import { sharedKey } from "../custody/relay-secret.ts";
import { LIFE_MS, valid } from "./lifetimes.ts";
import { newToken } from "./secrets.ts";
import { actorOf, attemptCookie, handOverSession, openSession, suspended, type Visitor } from "./sessions.ts";

export interface SignIn extends Visitor {
  startedAt: number;
  resumed: boolean;
}

/** `spent` is the link, code or invitation, in one spelling. Without it, a sign-in cannot be resumed. */
interface Way {
  method: string;
  spent: string | undefined;
}

const RESUMABLE_MS = DAY;

/** Open sign-up spends nothing, and on plain http another host can plant the cookie. So the page adds a secret. */
export function bySignUp(context: Context, name: string): Way {
  const attempt = context.req.header(ATTEMPT_HEADER);
  return { method: "sign-up", spent: attempt && JSON.stringify([name, attempt]) };
}

/** Keeps the cookie that the browser has, on which an unanswered sign-in may rest. */
export function beginAttempt(relay: Relay, context: Context): void {
  const cookie = attemptCookie(relay);
  cookie.set(context, cookie.get(context) ?? newToken(relay).token, RESUMABLE_MS);
}

function tokenFor(relay: Relay, context: Context, { method, spent }: Way) {
  const attempt = attemptCookie(relay).get(context);
  if (!attempt || !spent) return newToken(relay);
  const statement = toUtf8(JSON.stringify([method, spent, attempt]));
  return newToken(relay, relay.primitives.hmacSha256(sharedKey(relay, "sign-in-attempt"), statement));
}

async function findSignIn({ db, clock }: Relay, sessionHash: Uint8Array): Promise<SignIn | undefined> {
  const account = await findSessionAccount(db, sessionHash, valid("session", clock()));
  const expiresAt = account && (await findTokenExpiry(db, "session", sessionHash));
  if (!account || !expiresAt) return undefined;
  const startedAt = expiresAt - LIFE_MS.session;
  if (clock() >= startedAt + RESUMABLE_MS) return undefined;
  if (account.suspendedAt !== null) throw suspended();
  return { account, actor: actorOf(account.id), sessionHash, startedAt, resumed: true };
}

/** The sign-in that this browser has made in that way without hearing of it. */
export const findUnanswered = (relay: Relay, context: Context, way: Way) =>
  findSignIn(relay, tokenFor(relay, context, way).hash);

/** As `startSession`, for a proof that works once. */
export async function startOrResumeSession(
  relay: Relay,
  context: Context,
  way: Way,
  identify: (tx: Database) => Promise<string>,
  spend?: (tx: Database, account: Account) => Promise<void>,
): Promise<SignIn> {
  const { token, hash } = tokenFor(relay, context, way);
  const signIn = await findOrMake(
    () => findSignIn(relay, hash),
    async () => ({ ...(await openSession(relay, hash, way.method, identify, spend)), resumed: false }),
  );
  handOverSession(relay, context, token);
  return signIn;
}
