// The requests that a supervised account's cookie may make alone: those that only read, narrow, or bring their own assertion.

import { operationsThat } from "@agentmail/protocol";
import type { Context } from "hono";
import { peekJson } from "../../platform/http/read-json.ts";

const ALWAYS = [
  "POST /approvals/approve",
  "POST /approvals/*/approve",
  "POST /approvals/*/reject",
  // It only asks for a request, which takes a passkey in its turn.
  "POST /approvals/*/renew",
  "POST /bridges/*/passkeys",
  "POST /notices/seen",
  "POST /activity/exports",
  "POST /passkey-check",
  "POST /passkey-check/options",
  "POST /oauth/review",
  // It carries on only pushes that the account turned on before.
  "POST /push/resume",
  "POST /relay/peers/*/retry",
  "POST /agents/*/keyring/lock",
  "POST /agents/*/mail/search",
  ...operationsThat("reads").map((operation) => `POST /agents/*/post/${operation}`),
  "DELETE /agents/*/api-keys/*",
  "DELETE /agents/*/apps/*",
  "DELETE /agents/*/webhook",
  "DELETE /bridges/*",
  "DELETE /identities/*",
  "DELETE /other-sessions",
  "DELETE /push",
  "DELETE /tokens/*",
  "DELETE /webhook",
  "DELETE /relay/invitations/*",
];

const ANY = Symbol();

/** Every member of the body has to be one of these, with this value. */
const WITH_BODY: Record<string, Record<string, unknown>> = {
  "PATCH /agents/*": {
    paused: true,
    listed: false,
    accepts: "contacts",
    accepts_remote: "contacts",
    isolated: true,
  },
  "PUT /relay/peers/*/block": { blocked: true },
  "POST /agents/*/contacts": { address: ANY, contact: false, blocked: true },
  // With no handle, it is a denial.
  "POST /oauth/decide": { request: ANY },
};

export const routeOf = ({ req }: Context) => `${req.method} ${req.path.replace(/^\/v1\/account/, "")}`;

export function matchesRoute(pattern: string, route: string): boolean {
  const [wanted, given] = [pattern.split("/"), route.split("/")];
  return wanted.length === given.length && wanted.every((part, at) => part === given[at] || part === "*");
}

/** `route` is the method and the path under /v1/account. */
export async function needsNoCheck(route: string, request: Request): Promise<boolean> {
  if (ALWAYS.some((pattern) => matchesRoute(pattern, route))) return true;
  const [, allowed] = Object.entries(WITH_BODY).find(([pattern]) => matchesRoute(pattern, route)) ?? [];
  if (!allowed) return false;
  const members = Object.entries((await peekJson(request)) ?? {});
  return members.every(([name, value]) => allowed[name] === ANY || allowed[name] === value);
}
