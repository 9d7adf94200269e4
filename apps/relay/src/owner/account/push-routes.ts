import { toHex } from "@agentmail/crypto";
import { deletePushBrowser, listSignedInPushBrowsers, savePushBrowser, tiePushBrowser } from "@agentmail/db";
import { checkDestination } from "@agentmail/outbound";
import { LIMITS, MailError, type PushState, pushRequest } from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import type { SignedIn } from "../../identity/context.ts";
import { pushEndpoints } from "../../identity/push/notify.ts";
import { valid } from "../../identity/sign-in/lifetimes.ts";
import { hashSecret } from "../../identity/sign-in/secrets.ts";
import { lockLiveAccount, signedOut } from "../../identity/sign-in/sessions.ts";
import { readBody } from "../../platform/http/arguments.ts";
import type { Relay } from "../../platform/relay.ts";

async function readSubscription(context: Context<SignedIn>) {
  const subscription = await readBody(context, pushRequest);
  if (subscription.keys && !(await import("../../identity/push/payload.ts")).isPushKey(subscription.keys))
    throw new MailError(
      "VALIDATION_ERROR",
      "This browser's key for notifications is not valid. Turn them off, and on again.",
    );
  return subscription;
}

export function pushRoutes(relay: Relay) {
  const { db, settings } = relay;
  return new Hono<SignedIn>()
    .get("/", async (context) => {
      const { accountId, by } = context.var;
      const browsers = await listSignedInPushBrowsers(db, accountId, valid("session", by.now));
      return context.json({
        public_key: (await import("../../identity/push/vapid.ts")).vapidPublicKey(relay),
        browsers: browsers.map(({ hash }) => toHex(hash)),
      } satisfies PushState);
    })
    .post("/resume", async (context) => {
      const { account, sessionHash } = context.var.visitor;
      const { endpoint, keys } = await readSubscription(context);
      if (!sessionHash) throw signedOut();
      const sealed = keys && pushEndpoints.seal(relay, account.id, { endpoint, keys });
      await tiePushBrowser(db, {
        hash: hashSecret(relay, endpoint),
        accountId: account.id,
        sessionHash,
        sealed,
      });
      return context.json({});
    })
    .put("/", async (context) => {
      const { accountId } = context.var;
      const { endpoint, keys } = await readSubscription(context);
      checkDestination(
        endpoint,
        settings.outboundHosts,
        (why) =>
          new MailError("VALIDATION_ERROR", `The relay will not call this browser's push service: ${why}.`),
      );
      const browser = {
        accountId,
        hash: hashSecret(relay, endpoint),
        sealed: pushEndpoints.seal(relay, accountId, { endpoint, keys }),
        sessionHash: context.var.visitor.sessionHash,
      };
      await db.transaction(async (tx) => {
        await lockLiveAccount(tx, accountId);
        await savePushBrowser(tx, context.var.by, browser, LIMITS.pushBrowsersPerAccount);
      });
      return context.json({});
    })
    .delete("/", async (context) => {
      const { accountId, by } = context.var;
      const { endpoint } = await readBody(context, pushRequest);
      await deletePushBrowser(db, by, { accountId, hash: hashSecret(relay, endpoint) });
      return context.json({});
    });
}
