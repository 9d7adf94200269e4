import {
  countRecoveryCodes,
  deleteBridge,
  deleteIdentity,
  deletePasskey,
  endSessions,
  insertPasskey,
  listBridges,
  listIdentities,
  listPasskeys,
  needsPasskey,
  setRecovery,
  spendChallenge,
  withdrawPairings,
} from "@agentmail/db";
import {
  formatTime,
  LIMITS,
  linkJwtRequest,
  MailError,
  newPasskeyRequest,
  PASSKEY_CHECK_HEADER,
  type RecoveryCodes,
  type SignInMethods,
} from "@agentmail/protocol";
import { Hono } from "hono";
import { noSuch, readBody, readId } from "../http/arguments.ts";
import type { Relay } from "../relay.ts";
import { linkIdentity } from "../sign-in/identity.ts";
import { startProviderFlow } from "../sign-in/provider-flow.ts";
import type { Providers } from "../sign-in/providers.ts";
import { issueRecoveryCodes } from "../sign-in/recovery-codes.ts";
import { lockLiveAccount, sessionToken, signedOut } from "../sign-in/sessions.ts";
import { BASIS, checkProof, proves, spendCodeProof } from "../supervision/proofs.ts";
import type { SignedIn } from "./context.ts";

const webauthn = () => import("../sign-in/webauthn.ts");

function requireRoomForPasskey(passkeys: readonly unknown[]): void {
  if (passkeys.length < LIMITS.passkeysPerAccount) return;
  throw new MailError(
    "FORBIDDEN",
    `An account may have ${LIMITS.passkeysPerAccount} passkeys. Remove one first.`,
  );
}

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
          created_at: formatTime(createdAt),
        })),
      } satisfies SignInMethods);
    })

    .post("/passkeys/options", async (context) => {
      const { account } = context.var.visitor;
      const passkeys = await listPasskeys(db, account.id);
      requireRoomForPasskey(passkeys);
      return context.json(await (await webauthn()).enrolmentOptions(relay, account, passkeys));
    })
    .post("/passkeys", async (context) => {
      const { visitor, by } = context.var;
      const accountId = visitor.account.id;
      const { name, credential } = await readBody(context, newPasskeyRequest);
      const verified = await (await webauthn()).verifyEnrolment(relay, visitor.account, credential);
      const { id, recovery_codes } = await db.transaction(async (tx) => {
        const account = await lockLiveAccount(tx, accountId);
        const earlier = await listPasskeys(tx, accountId);
        requireRoomForPasskey(earlier);
        const proof = context.req.header(PASSKEY_CHECK_HEADER) ?? "";
        await spendCodeProof(relay, tx, visitor, proof, earlier);
        // After a recovery, a bridge would go on trusting the lost passkey, and could never learn of this one.
        if (!proves(relay, visitor, proof, earlier.map(BASIS.passkey)))
          for (const bridge of await listBridges(tx, accountId)) await deleteBridge(tx, by, bridge);
        const added =
          verified &&
          (await spendChallenge(tx, verified.challenge)) &&
          (await insertPasskey(tx, by, { ...verified.passkey, accountId, name }));
        if (!added) {
          throw new MailError(
            "VALIDATION_ERROR",
            `The new passkey came late, does not verify or is enrolled already. Try again, at ${relay.settings.publicUrl}.`,
          );
        }
        if (account.recoveryAt !== null)
          await setRecovery(tx, by, accountId, { recoveryAt: null, action: "finish" });
        if (earlier.length === 0) await withdrawPairings(tx, accountId);
        // Codes from before a first passkey were made with a cookie alone, and could replace it.
        const keepsCodes = earlier.length > 0 && (await countRecoveryCodes(tx, accountId)) > 0;
        return {
          id: added,
          recovery_codes: keepsCodes ? null : await issueRecoveryCodes(relay, tx, by, accountId),
        };
      });
      return context.json(
        { recovery_codes, ...checkProof(relay, visitor, { id }) } satisfies RecoveryCodes,
        201,
      );
    })
    .delete("/passkeys/:id", async (context) => {
      const { visitor, by } = context.var;
      const accountId = visitor.account.id;
      await db.transaction(async (tx) => {
        await lockLiveAccount(tx, accountId);
        if (!(await deletePasskey(tx, by, accountId, readId(context, "passkey")))) throw noSuch("passkey");
        if ((await listPasskeys(tx, accountId)).length > 0 || !(await needsPasskey(tx, accountId))) return;
        throw new MailError(
          "FORBIDDEN",
          "This is the only passkey that can approve your agents' mail. Add another first.",
        );
      });
      return context.json({});
    })

    .post("/recovery-codes", async (context) => {
      const { visitor, by } = context.var;
      const recovery_codes = await db.transaction(async (tx) => {
        await lockLiveAccount(tx, visitor.account.id);
        return issueRecoveryCodes(relay, tx, by, visitor.account.id);
      });
      return context.json({ recovery_codes } satisfies RecoveryCodes, 201);
    })

    .post("/identities/provider", async (context) => {
      const linkTo = context.var.visitor.sessionHash && sessionToken(relay, context);
      if (!linkTo) throw signedOut();
      return context.json({ url: await startProviderFlow(relay, providers, context, { linkTo }) });
    })
    .post("/identities", async (context) => {
      const { visitor, by } = context.var;
      const { jwt } = await readBody(context, linkJwtRequest);
      await linkIdentity(relay, by, visitor.account.id, await providers.verifyJwt(jwt));
      return context.json({}, 201);
    })
    .delete("/identities/:id", async (context) => {
      const { visitor, by } = context.var;
      if (!(await deleteIdentity(db, by, visitor.account.id, readId(context, "identity"))))
        throw noSuch("identity");
      return context.json({});
    })

    .delete("/other-sessions", async (context) => {
      const { visitor, by } = context.var;
      const hash = visitor.sessionHash ?? new Uint8Array();
      return context.json({
        ended: await endSessions(db, by, visitor.account.id, { which: "others", hash }),
      });
    });
}
