import { listPasskeys, lockAccount, setRecovery } from "@agentmail/db";
import { assertionRequest } from "@agentmail/protocol";
import { Hono } from "hono";
import type { SignedIn } from "../account/context.ts";
import { readBody } from "../http/arguments.ts";
import type { Relay } from "../relay.ts";
import { checkProof } from "./proofs.ts";
import { requirePasskeyCheck } from "./supervised.ts";

const webauthn = () => import("../sign-in/webauthn.ts");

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
      const { visitor, by } = context.var;
      await requirePasskeyCheck(relay, context);
      await db.transaction(async (tx) => {
        const account = await lockAccount(tx, visitor.account.id);
        if (account?.recoveryAt)
          await setRecovery(tx, by, account.id, { recoveryAt: null, action: "cancel" });
      });
      return context.json({});
    });
}
