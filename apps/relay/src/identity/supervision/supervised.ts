// An account is supervised once it has a passkey, and a bridge or an agent that needs approval.
import { type Database, listPasskeys, needsPasskey } from "@agentmail/db";
import { forbidden, PASSKEY_CHECK_FIELD, PASSKEY_CHECK_HEADER } from "@agentmail/protocol";
import type { Context, MiddlewareHandler } from "hono";
import type { Relay } from "../../platform/relay.ts";
import type { SignedIn } from "../context.ts";
import { needsNoCheck, routeOf } from "./narrowing.ts";
import { BASIS, proves } from "./proofs.ts";

const ENROLMENT = /^POST \/passkeys(\/options)?$/;

export async function isSupervised(db: Database, accountId: string): Promise<boolean> {
  return (await needsPasskey(db, accountId)) && (await listPasskeys(db, accountId)).length > 0;
}

/** Also of an account that is not supervised yet, so that nobody makes an agent wait for a passkey that they lack. */
export async function requirePasskeyCheck<Env extends SignedIn>(relay: Relay, context: Context<Env>) {
  const { visitor } = context.var;
  if (visitor.isToken)
    throw forbidden(
      "This change takes the owner's passkey, which a token cannot give. Make it in the dashboard.",
    ).about(PASSKEY_CHECK_FIELD);
  const passkeys = await listPasskeys(relay.db, visitor.account.id);
  if (passkeys.length === 0)
    throw forbidden("Approvals are given with a passkey, and this account has none. Add one first.");
  const recoveries = ENROLMENT.test(routeOf(context))
    ? [BASIS.code(passkeys), BASIS.operator(visitor.account)]
    : [];
  const proof = context.req.header(PASSKEY_CHECK_HEADER) ?? "";
  if (proves(relay, visitor, proof, [...passkeys.map(BASIS.passkey), ...recoveries])) return;
  throw forbidden(
    "This change takes a passkey check. Make it in the dashboard; if the passkey is lost, sign in with a recovery code.",
  ).about(PASSKEY_CHECK_FIELD);
}

/** Whatever is not known to be harmless needs the check, so a new route is guarded from its first day. */
export function supervise(relay: Relay): MiddlewareHandler<SignedIn> {
  return async (context, next) => {
    const isGuarded =
      context.req.method !== "GET" &&
      !(await needsNoCheck(routeOf(context), context.req.raw)) &&
      (await isSupervised(relay.db, context.var.visitor.account.id));
    if (isGuarded) await requirePasskeyCheck(relay, context);
    await next();
  };
}
