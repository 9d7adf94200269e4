import { toHex } from "@agentmail/crypto";
import { deletePushBrowser, listPushBrowsers, savePushBrowser } from "@agentmail/db";
import { checkDestination, OutboundError } from "@agentmail/outbound";
import { LIMITS, MailError, type PushState, pushRequest } from "@agentmail/protocol";
import { Hono } from "hono";
import type { SignedIn } from "../account/context.ts";
import { readBody } from "../http/arguments.ts";
import type { Relay } from "../relay.ts";
import { hashSecret } from "../sign-in/secrets.ts";
import { lockLiveAccount } from "../sign-in/sessions.ts";
import { pushEndpoints } from "./notify.ts";

export function pushRoutes(relay: Relay) {
  const { db, settings } = relay;
  return new Hono<SignedIn>()
    .get("/", async (context) =>
      context.json({
        public_key: (await import("./vapid.ts")).vapidPublicKey(relay),
        browsers: (await listPushBrowsers(db, context.var.visitor.account.id)).map(({ hash }) => toHex(hash)),
      } satisfies PushState),
    )
    .put("/", async (context) => {
      const accountId = context.var.visitor.account.id;
      const { endpoint } = await readBody(context, pushRequest);
      try {
        checkDestination(endpoint, settings.outboundHosts);
      } catch (error) {
        if (!(error instanceof OutboundError)) throw error;
        throw new MailError(
          "VALIDATION_ERROR",
          `The relay will not call this browser's push service: ${error.message}.`,
        );
      }
      const browser = {
        accountId,
        hash: hashSecret(relay, endpoint),
        sealed: pushEndpoints.seal(relay, accountId, endpoint),
      };
      await db.transaction(async (tx) => {
        await lockLiveAccount(tx, accountId);
        await savePushBrowser(tx, context.var.by, browser, LIMITS.pushBrowsersPerAccount);
      });
      return context.json({});
    })
    .delete("/", async (context) => {
      const { visitor, by } = context.var;
      const { endpoint } = await readBody(context, pushRequest);
      await deletePushBrowser(db, by, { accountId: visitor.account.id, hash: hashSecret(relay, endpoint) });
      return context.json({});
    });
}
