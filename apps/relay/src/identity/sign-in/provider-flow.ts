// A browser's trip to the OpenID Connect provider and back. What it is for travels in an encrypted cookie.

import { fromBase64, toBase64Url } from "@agentmail/crypto";
import { findSessionAccount } from "@agentmail/db";
import type { Log } from "@agentmail/protocol";
import { isUnexpired, MailError, MINUTE, type ProviderFailure } from "@agentmail/protocol";
import type { Context } from "hono";
import { logOf } from "../../platform/http/observe.ts";
import { author, type Relay } from "../../platform/relay.ts";
import { sealedJson } from "../custody/sealed-json.ts";
import { privateCookie } from "./cookies.ts";
import { linkIdentity } from "./identity.ts";
import { valid } from "./lifetimes.ts";
import type { FlowChecks } from "./oidc.ts";
import type { Providers } from "./providers.ts";
import { accountOfIdentity } from "./register.ts";
import { hashSecret } from "./secrets.ts";
import { actorOf, startSession } from "./sessions.ts";

const FLOW_MS = 10 * MINUTE;

interface Flow {
  checks: FlowChecks;
  expiresAt: number;
  invitation?: string;
  /** The token of the session whose account the identity is to be linked to. Its hash would not be proof. */
  linkTo?: string;
}

// Lax, because the way back is a navigation from the provider's site.
const flowCookie = (relay: Relay) => privateCookie(relay, "provider", "Lax");
const flows = sealedJson<Flow>("provider-flow");

/** Returns where to send the browser. */
export async function startProviderFlow(
  relay: Relay,
  providers: Providers,
  context: Context,
  { invitation, linkTo }: { invitation?: string; linkTo?: string },
): Promise<string> {
  const { url, checks } = await (await providers.oidc()).start();
  const sealed = flows.seal(relay, "cookie", {
    checks,
    expiresAt: relay.clock() + FLOW_MS,
    invitation,
    linkTo,
  });
  flowCookie(relay).set(context, toBase64Url(sealed), FLOW_MS);
  return url;
}

function takeFlow(relay: Relay, context: Context): Flow | undefined {
  const cookie = flowCookie(relay);
  const text = cookie.get(context) ?? "";
  cookie.clear(context);
  if (!/^[\w-]{64,}$/.test(text) || text.length % 4 === 1) return undefined;
  const flow = flows.open(relay, "cookie", fromBase64(text));
  return flow && isUnexpired(flow.expiresAt, relay.clock(), FLOW_MS) ? flow : undefined;
}

function failureOf(log: Log, error: unknown, flow: Flow): ProviderFailure {
  if (!(error instanceof MailError)) log.fault("oidc.failed", error);
  else if (error.code === "UNAUTHORIZED") return flow.invitation ? "invitation" : "unknown";
  else if (error.code === "HANDLE_TAKEN") return "taken";
  else if (error.code === "RATE_LIMITED") return "limited";
  else if (error.code === "FORBIDDEN" && !flow.linkTo) return "suspended";
  return "failed";
}

async function complete(relay: Relay, providers: Providers, context: Context, flow: Flow) {
  if (context.req.query("error") === "access_denied") return "refused";
  const identity = await (await providers.oidc()).finish(new URL(context.req.url).search, flow.checks);
  if (flow.linkTo) {
    const account = await findSessionAccount(
      relay.db,
      hashSecret(relay, flow.linkTo),
      valid("session", relay.clock()),
    );
    if (!account || account.suspendedAt !== null) return "expired";
    await linkIdentity(relay, author(relay, actorOf(account.id)), account.id, identity);
  } else {
    const { id } = await accountOfIdentity(relay, context, identity, flow.invitation);
    await startSession(relay, context, "provider", async () => id);
  }
  return null;
}

/** Returns the page to go on to. */
export async function finishProviderFlow(relay: Relay, providers: Providers, context: Context) {
  const flow = takeFlow(relay, context);
  const failure: ProviderFailure | null = flow
    ? await complete(relay, providers, context, flow).catch((error) =>
        failureOf(logOf(relay, context.req.raw), error, flow),
      )
    : "expired";
  // Back to the invitation, which is still unspent. A browser sends no server what follows the #.
  if (failure && flow?.invitation) return `/join?provider=${failure}#${encodeURIComponent(flow.invitation)}`;
  return `${flow?.linkTo ? "/settings" : "/"}${failure ? `?provider=${failure}` : ""}`;
}
