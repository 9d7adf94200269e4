import {
  type Account,
  type Database,
  endSessions,
  findSessionAccount,
  insertSession,
  lockAccount,
  transactEvenWhenFull,
} from "@agentmail/db";
import { forbidden, unauthorized } from "@agentmail/protocol";
import type { Context } from "hono";
import { author, type Relay } from "../../platform/relay.ts";
import { privateCookie } from "./cookies.ts";
import { LIFE_MS, valid } from "./lifetimes.ts";
import { hashSecret, newToken } from "./secrets.ts";

/** The person behind a request. */
export interface Visitor {
  account: Account;
  /** For the audit log. */
  actor: string;
  /** Absent with a JWT. */
  sessionHash?: Uint8Array;
  /** A program with an account token, which has no passkey. */
  isToken?: true;
}

export const actorOf = (accountId: string) => `account:${accountId}`;

export const signedOut = () =>
  unauthorized("You are not signed in, and no API key works here. Sign in to the dashboard.");

export const suspended = () => forbidden("This account is suspended. Ask the relay's owner to restore it.");

/** Whoever acts for an account that was deleted meanwhile is signed out. */
export async function lockLiveAccount(tx: Database, accountId: string): Promise<Account> {
  const account = await lockAccount(tx, accountId);
  if (!account) throw signedOut();
  return account;
}

const sessionCookie = (relay: Relay) => privateCookie(relay, "session", "Strict");

/** Held from just before a sign-in until its answer arrives. */
export const attemptCookie = (relay: Relay) => privateCookie(relay, "attempt", "Strict");

export const sessionToken = (relay: Relay, context: Context) => sessionCookie(relay).get(context);

/** Asks the database every time, so that signing out holds on every relay at once. */
export async function sessionVisitor(relay: Relay, context: Context): Promise<Visitor | undefined> {
  const token = sessionToken(relay, context);
  if (!token) return undefined;
  const sessionHash = hashSecret(relay, token);
  const account = await findSessionAccount(relay.db, sessionHash, valid("session", relay.clock()));
  return account && { account, actor: actorOf(account.id), sessionHash };
}

/**
 * `identify` names an account, and `spend` uses up the proof once that account is locked, which is the order of
 * every other change to both. If no session comes of it, the proof stays unspent.
 */
export function openSession(
  relay: Relay,
  hash: Uint8Array,
  method: string,
  identify: (tx: Database) => Promise<string>,
  spend?: (tx: Database, account: Account) => Promise<void>,
): Promise<Visitor & { startedAt: number }> {
  return transactEvenWhenFull(relay.db, async (tx) => {
    const accountId = await identify(tx);
    const account = await lockLiveAccount(tx, accountId);
    await spend?.(tx, account);
    if (account.suspendedAt !== null) throw suspended();
    const by = author(relay, actorOf(accountId));
    await insertSession(tx, by, method, { hash, accountId, expiresAt: by.now + LIFE_MS.session });
    return { account, actor: by.actor, sessionHash: hash, startedAt: by.now };
  });
}

function endAttempt(relay: Relay, context: Context): void {
  if (attemptCookie(relay).get(context)) attemptCookie(relay).clear(context);
}

export function handOverSession(relay: Relay, context: Context, token: string): void {
  sessionCookie(relay).set(context, token, LIFE_MS.session);
  endAttempt(relay, context);
}

export async function startSession(
  relay: Relay,
  context: Context,
  method: string,
  identify: (tx: Database) => Promise<string>,
  spend?: (tx: Database, account: Account) => Promise<void>,
): Promise<Visitor> {
  const { token, hash } = newToken(relay);
  const visitor = await openSession(relay, hash, method, identify, spend);
  handOverSession(relay, context, token);
  return visitor;
}

export async function signOut(relay: Relay, context: Context): Promise<void> {
  const { account, actor, sessionHash: hash } = (await sessionVisitor(relay, context)) ?? {};
  if (account && actor && hash) {
    await endSessions(relay.db, author(relay, actor), account.id, { which: "this", hash });
  }
  sessionCookie(relay).clear(context);
  endAttempt(relay, context);
}
