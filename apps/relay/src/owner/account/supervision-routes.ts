import { listPasskeys, lockAccount, setRecovery } from "@agentmail/db";
import { assertionRequest } from "@agentmail/protocol";
import { Hono } from "hono";
import type { SignedIn } from "../../identity/context.ts";
import { checkProof } from "../../identity/supervision/proofs.ts";
import { requirePasskeyCheck } from "../../identity/supervision/supervised.ts";
import { readBody } from "../../platform/http/arguments.ts";
import type { Relay } from "../../platform/relay.ts";

const webauthn = () => import("../../identity/sign-in/webauthn.ts");

export function supervisionRoutes(relay: Relay) {
  const { db } = relay;
  return new Hono<SignedIn>()
    .post("/passkey-check/options", async (context) => {
      const { account } = context.var.visitor;
      const { assertionOptions, checkOf } = await webauthn();
      return context.json(
        await assertionOptions(relay, checkOf(account), await listPasskeys(db, account.id)),
      );
    })
    .post("/passkey-check", async (context) => {
      const { visitor } = context.var;
      const { credential } = await readBody(context, assertionRequest);
      const { checkOf, verifyAssertion, unverified } = await webauthn();
      const passkey = (await listPasskeys(db, visitor.account.id)).find(
        ({ credentialId }) => credentialId === credential.id,
      );
      if (!passkey) throw unverified(relay);
      await db.transaction(await verifyAssertion(relay, checkOf(visitor.account), passkey, credential));
      return context.json(checkProof(relay, visitor, passkey));
    })
    .delete("/recovery", async (context) => {
      const { accountId, by } = context.var;
      await requirePasskeyCheck(relay, context);
      await db.transaction(async (tx) => {
        const account = await lockAccount(tx, accountId);
        if (account?.recoveryAt)
          await setRecovery(tx, by, account.id, { recoveryAt: null, action: "cancel" });
      });
      return context.json({});
    });
}
