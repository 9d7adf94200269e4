// How an account comes about without the operator: by invitation, or where sign-up is open.

import { toHex, toUtf8 } from "@agentmail/crypto";
import {
  countSignUp,
  type Database,
  findIdentityAccount,
  type Identity,
  insertAccount,
  insertIdentity,
  isOwnerName,
  spendInvitation,
} from "@agentmail/db";
import { firstCharacters, HOUR, MailError, quote, secondsUntil, unauthorized } from "@agentmail/protocol";
import type { Context } from "hono";
import { expandIPv6 } from "hono/utils/ipaddr";
import { clientAddress } from "../../platform/http/client-address.ts";
import { author, type Relay } from "../../platform/relay.ts";
import { sharedKey } from "../custody/relay-secret.ts";
import { valid } from "./lifetimes.ts";
import { hashSecret } from "./secrets.ts";
import { actorOf } from "./sessions.ts";

const SIGN_UPS_AN_HOUR = { fromOneNetwork: 5, fromAll: 100 };

export const deadInvitation = () =>
  unauthorized(
    "This invitation has been used, withdrawn or has expired. Ask the relay's owner for another.",
  ).about("invitation");

/** One subscriber holds a whole IPv6 /64. */
function networkOf(address: string): string {
  const ipv4 = /(\d+\.){3}\d+$/.exec(address)?.[0];
  return ipv4 ?? (address.includes(":") ? expandIPv6(address).slice(0, 19) : address);
}

/** With no `network`, only the relay's own count applies. */
async function admitFromAnywhere(relay: Relay, tx: Database, network?: string): Promise<void> {
  if (relay.settings.signup !== "open")
    throw unauthorized("This relay takes new accounts by invitation. Ask its owner for one.");
  const now = relay.clock();
  const hourEnds = now - (now % HOUR) + HOUR;
  // Keyed, so that the database holds nobody's address.
  const count = (source: string) =>
    countSignUp(
      tx,
      relay.primitives.hmacSha256(sharedKey(relay, "sign-up-source"), toUtf8(source)),
      hourEnds,
    );
  if (
    (await count("all")) > SIGN_UPS_AN_HOUR.fromAll ||
    (network !== undefined && (await count(`from ${network}`)) > SIGN_UPS_AN_HOUR.fromOneNetwork)
  ) {
    throw new MailError(
      "RATE_LIMITED",
      "Too many accounts were made this hour. Try again later, or ask the relay's owner for an invitation.",
      secondsUntil(hourEnds, now),
    );
  }
}

export interface Registration {
  /** The first that is free is taken. */
  names: readonly string[];
  invitation?: string;
  identity?: Identity;
}

/** Call it in a transaction, which a refusal must undo. Returns the account's id. */
export async function register(relay: Relay, tx: Database, context: Context, registration: Registration) {
  const { names, invitation, identity } = registration;
  const id = crypto.randomUUID();
  const by = author(relay, actorOf(id));
  // An issuer has its own gate, and its users may all come through one server.
  if (invitation === undefined)
    await admitFromAnywhere(relay, tx, identity ? undefined : networkOf(clientAddress(relay, context)));
  else if (!(await spendInvitation(tx, by, hashSecret(relay, invitation), valid("invitation", by.now))))
    throw deadInvitation();

  const selfRegistered = invitation === undefined;
  const agentLimit = selfRegistered ? relay.settings.signupAgentLimit : null;
  for (const name of names) {
    if (isOwnerName(name) || !(await insertAccount(tx, by, { id, name, agentLimit, selfRegistered })))
      continue;
    if (identity && !(await insertIdentity(tx, by, id, identity))) throw identityTaken();
    return id;
  }
  throw nameTaken(names[0] ?? "");
}

export const nameTaken = (name: string) =>
  new MailError("HANDLE_TAKEN", `The name ${quote(name)} is taken. Choose another.`).about("name");

export const identityTaken = () =>
  new MailError("HANDLE_TAKEN", "That identity already signs in to an account here. Unlink it there first.");

/** The account of someone whom an issuer vouches for, made now if they may have one. */
export async function accountOfIdentity(
  relay: Relay,
  context: Context,
  identity: Identity,
  invitation?: string,
) {
  const known = await findIdentityAccount(relay.db, identity);
  if (known) return known;
  // The label is the issuer's text, so it never picks out an existing account.
  const name = firstCharacters(identity.label, 50).trim();
  const names = [name, `${name} (${toHex(relay.primitives.randomBytes(3))})`];
  const refusal = await relay.db
    .transaction((tx) => register(relay, tx, context, { names, invitation, identity }))
    .catch((error: unknown) => error);
  // A request that came at the same time may have been the one to make it.
  const made = await findIdentityAccount(relay.db, identity);
  if (!made) throw refusal;
  return made;
}
