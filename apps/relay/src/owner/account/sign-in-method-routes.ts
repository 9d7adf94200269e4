import {
  countRecoveryCodes,
  deleteIdentity,
  deletePasskey,
  endSessions,
  listIdentities,
  listPasskeys,
  needsPasskey,
} from "@agentmail/db";
import {
  forbidden,
  formatTime,
  linkJwtRequest,
  type RecoveryCodes,
  type SignInMethods,
} from "@agentmail/protocol";
import { Hono } from "hono";
import { seedOf } from "../../identity/attempt.ts";
import type { SignedIn } from "../../identity/context.ts";
import { linkIdentity } from "../../identity/sign-in/identity.ts";
import { startProviderFlow } from "../../identity/sign-in/provider-flow.ts";
import type { Providers } from "../../identity/sign-in/providers.ts";
import { findRecoveryCodes, issueRecoveryCodes } from "../../identity/sign-in/recovery-codes.ts";
import { lockLiveAccount, sessionToken, signedOut } from "../../identity/sign-in/sessions.ts";
import { isOfProvider } from "../../identity/sign-in/state.ts";
import { noSuch, readBody, readId } from "../../platform/http/arguments.ts";
import type { Relay } from "../../platform/relay.ts";
import { enrolPasskey, requireRoomForPasskey } from "./enrol-passkey.ts";

export function signInMethodRoutes(relay: Relay, providers: Providers) {
  const { db } = relay;
  return new Hono<SignedIn>()
    .get("/sign-in-methods", async (context) => {
      const { id } = context.var.visitor.account;
      return context.json({
        passkeys: (await listPasskeys(db, id)).map((passkey) => ({
          id: passkey.id,
          name: passkey.name,
          host: passkey.rpId,
          created_at: formatTime(passkey.createdAt),
          last_used_at: formatTime(passkey.lastUsedAt),
        })),
        recovery_codes_left: await countRecoveryCodes(db, id),
        identities: (await listIdentities(db, id)).map(({ id, issuer, label, createdAt }) => ({
          id,
          issuer,
          label,
          signs_in: isOfProvider(relay, { issuer }),
          created_at: formatTime(createdAt),
        })),
      } satisfies SignInMethods);
    })

    .post("/passkeys/options", async (context) => {
      const { account } = context.var.visitor;
      const passkeys = await listPasskeys(db, account.id);
      requireRoomForPasskey(passkeys);
      const { enrolmentOptions } = await import("../../identity/sign-in/webauthn.ts");
      return context.json(await enrolmentOptions(relay, account, passkeys));
    })
    .post("/passkeys", async (context) => context.json(await enrolPasskey(relay, context), 201))
    .delete("/passkeys/:id", async (context) => {
      const { accountId, by } = context.var;
      await db.transaction(async (tx) => {
        await lockLiveAccount(tx, accountId);
        if (!(await deletePasskey(tx, by, accountId, readId(context, "passkey")))) throw noSuch("passkey");
        if ((await listPasskeys(tx, accountId)).length > 0 || !(await needsPasskey(tx, accountId))) return;
        throw forbidden("This is the only passkey that can approve your agents' mail. Add another first.");
      });
      return context.json({});
    })

    .post("/recovery-codes", async (context) => {
      const { accountId, by } = context.var;
      const seed = seedOf(relay, context);
      const recovery_codes = await db.transaction(async (tx) => {
        await lockLiveAccount(tx, accountId);
        return (
          (await findRecoveryCodes(relay, tx, seed)) ?? issueRecoveryCodes(relay, tx, by, accountId, seed)
        );
      });
      return context.json({ recovery_codes } satisfies RecoveryCodes, 201);
    })

    .post("/identities/provider", async (context) => {
      const linkTo = context.var.visitor.sessionHash && sessionToken(relay, context);
      if (!linkTo) throw signedOut();
      return context.json({ url: await startProviderFlow(relay, providers, context, { linkTo }) });
    })
    .post("/identities", async (context) => {
      const { accountId, by } = context.var;
      const { jwt } = await readBody(context, linkJwtRequest);
      await linkIdentity(relay, by, accountId, await providers.verifyJwt(jwt));
      return context.json({}, 201);
    })
    .delete("/identities/:id", async (context) => {
      const { accountId, by } = context.var;
      if (!(await deleteIdentity(db, by, accountId, readId(context, "identity")))) throw noSuch("identity");
      return context.json({});
    })

    .delete("/other-sessions", async (context) => {
      const { visitor, accountId, by } = context.var;
      const hash = visitor.sessionHash ?? new Uint8Array();
      return context.json({
        ended: await endSessions(db, by, accountId, { which: "others", hash }),
      });
    });
}
