// Web Push (RFC 8030) with a payload that says nothing: the browser's own worker asks the relay what is new.
import { deletePushBrowser, listPushBrowsers, listSignedInPushBrowsers } from "@agentmail/db";
import { OutboundError } from "@agentmail/outbound";
import { LIMITS, type PushKeys } from "@agentmail/protocol";
import { author, type Relay } from "../../platform/relay.ts";
import { sealedJson } from "../custody/sealed-json.ts";
import { valid } from "../sign-in/lifetimes.ts";

/** How long a push service keeps it for a device that is off. */
const TTL_SECONDS = {
  approval: 24 * 3600,
  mail: 24 * 3600,
  notice: 24 * 3600,
  recovery: LIMITS.recoveryHours * 3600,
  contact: 24 * 3600,
  bridge: 24 * 3600,
};
const ENCRYPTED = { "content-encoding": "aes128gcm", "content-type": "application/octet-stream" };
const GONE = [404, 410];

/** One that was stored without its keys is a bare address, and gets its pushes with no payload. */
export const pushEndpoints = sealedJson<string | { endpoint: string; keys?: PushKeys }>("push");

async function push(
  relay: Relay,
  browser: { hash: Uint8Array; accountId: string; sealed: Uint8Array },
  ttl: number,
) {
  const stored = pushEndpoints.open(relay, browser.accountId, browser.sealed);
  if (!stored) return;
  const { endpoint, keys } = typeof stored === "string" ? { endpoint: stored } : stored;
  const authorization = (await import("./vapid.ts")).vapidAuthorization(relay, endpoint);
  const headers = { authorization, ttl: String(ttl), urgency: "high", ...(keys && ENCRYPTED) };
  const { status } = await relay.fetchPublic(endpoint, {
    method: "POST",
    headers,
    body: keys ? await (await import("./payload.ts")).encryptPayload(relay, keys) : "",
    largestBytes: 0,
  });
  if (GONE.includes(status)) await deletePushBrowser(relay.db, author(relay, "relay"), browser);
  else if (status >= 300) relay.log.info("push.refused", { status });
}

/** Tries once, and never throws: the page shows the same without it. */
export async function notifyOwner(relay: Relay, accountId: string, about: keyof typeof TTL_SECONDS) {
  const report = (error: unknown) =>
    error instanceof OutboundError
      ? relay.log.info(`push.${error.reason}`)
      : relay.log.fault("push.failed", error);
  // Whoever can start a recovery can also sign the account's browsers out, and must not silence its announcement so.
  const listing =
    about === "recovery"
      ? listPushBrowsers(relay.db, accountId)
      : listSignedInPushBrowsers(relay.db, accountId, valid("session", relay.clock()));
  const browsers = (await listing.catch(report)) ?? [];
  await Promise.all(browsers.map((browser) => push(relay, browser, TTL_SECONDS[about]).catch(report)));
}
