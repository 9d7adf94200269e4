// How the relay's owner lets someone back in, or removes them.
import { findAccount } from "@agentmail/db";
import { type Context, Hono } from "hono";
import { seedOf } from "../../identity/attempt.ts";
import type { SignedIn } from "../../identity/context.ts";
import { issueOwnersLink } from "../../identity/sign-in/login-links.ts";
import { deleteAccount } from "../../owner/account/delete-account.ts";
import { noSuch, readId } from "../../platform/http/arguments.ts";
import type { Relay } from "../../platform/relay.ts";

export async function accountIn({ db }: Relay, context: Context) {
  const account = await findAccount(db, readId(context, "account"));
  if (!account) throw noSuch("account");
  return account;
}

/** Mount it behind the check that the visitor is the owner. */
export function accountAccessRoutes(relay: Relay) {
  return new Hono<SignedIn>()
    .post("/:id/login-links", async (context) =>
      context.json(
        await issueOwnersLink(relay, context.var.by, await accountIn(relay, context), seedOf(relay, context)),
        201,
      ),
    )
    .delete("/:id", async (context) => {
      await deleteAccount(relay, context, await accountIn(relay, context));
      return context.json({});
    });
}
