import {
  type Account,
  type Database,
  ensureAccount,
  findLinkAccount,
  findOwner,
  findPasskey,
  findRecoveryCodeAccount,
  isInvitationOpen,
  listPasskeys,
  spendLoginLink,
  spendRecoveryCode,
} from "@agentmail/db";
import {
  assertionRequest,
  firstRunRequest,
  joinRequest,
  MailError,
  providerRequest,
  recoveryCodeRequest,
  type SignInState,
  tokenRequest,
  VERSION,
} from "@agentmail/protocol";
import { Hono } from "hono";
import { readBody } from "../http/arguments.ts";
import { authorization, isAdminToken } from "../http/authenticate.ts";
import { sameOriginOnly, uncached } from "../http/same-origin.ts";
import { storageNotice } from "../operation/storage-budget.ts";
import { author, type Relay } from "../relay.ts";
import { BASIS, checkProof, recoveryProof } from "../supervision/proofs.ts";
import { isRecoverable } from "../supervision/recovery.ts";
import { valid } from "./lifetimes.ts";
import { deadLink } from "./login-links.ts";
import { finishProviderFlow, startProviderFlow } from "./provider-flow.ts";
import type { Providers } from "./providers.ts";
import { deadInvitation, register } from "./register.ts";
import { hashSecret } from "./secrets.ts";
import { sessionVisitor, signOut, startSession } from "./sessions.ts";
import { hashCode } from "./typed-codes.ts";

const refuse = (message: string, field?: string) => new MailError("UNAUTHORIZED", message).about(field);

function fail(error: MailError): never {
  throw error;
}

async function describeState(relay: Relay, account: Account | undefined): Promise<SignInState> {
  const { db, settings, domains } = relay;
  const host = new URL(settings.publicUrl).hostname;
  return {
    account: account
      ? {
          id: account.id,
          name: account.name,
          is_owner: account.isOwner,
          has_passkey: (await listPasskeys(db, account.id)).some(({ rpId }) => rpId === host),
          suspended: account.suspendedAt !== null,
        }
      : null,
    storage_warning: (account?.isOwner && (await storageNotice(relay))) || null,
    first_run: ((await findOwner(db))?.lastSignInAt ?? null) === null,
    signup: settings.signup,
    provider: settings.oidc?.name ?? null,
    takes_jwt: settings.jwt !== undefined,
    oauth: relay.settings.oauth,
    public_url: settings.publicUrl,
    domain: domains.current,
    former_domains: domains.former,
    version: VERSION,
  };
}

/** Every way in. None of these routes needs a credential but the one in its body. */
export function signInRoutes(relay: Relay, providers: Providers): Hono {
  const { db } = relay;
  return (
    new Hono()
      .use(uncached)
      // Before the same-origin check, because it is the provider's site that sends the browser here.
      .get("/provider/callback", async (context) =>
        context.redirect(await finishProviderFlow(relay, providers, context), 303),
      )
      .use(sameOriginOnly)

      .get("/", async (context) =>
        context.json(await describeState(relay, (await sessionVisitor(relay, context))?.account)),
      )
      .delete("/", async (context) => {
        await signOut(relay, context);
        return context.json({});
      })

      .post("/first-run", async (context) => {
        const { admin_token } = await readBody(context, firstRunRequest);
        if (!isAdminToken(relay, admin_token)) {
          throw refuse(
            "That is not this relay's ADMIN_TOKEN. Copy all of it from your host's settings.",
            "admin_token",
          );
        }
        const owner = async (tx: Database) => (await ensureAccount(tx, author(relay, "admin"))).id;
        await startSession(relay, context, "admin token", owner, async (_, { lastSignInAt }) => {
          if (lastSignInAt === null) return;
          throw new MailError("FORBIDDEN", "This relay is set up already. Sign in with a passkey or a link.");
        });
        return context.json({});
      })

      .post("/link/preview", async (context) => {
        const { token } = await readBody(context, tokenRequest);
        const account = await findLinkAccount(db, hashSecret(relay, token), valid("link", relay.clock()));
        if (!account) throw deadLink();
        return context.json({ account: account.name });
      })
      .post("/link", async (context) => {
        const { token } = await readBody(context, tokenRequest);
        const hash = hashSecret(relay, token);
        const holder = async (tx: Database) =>
          (await findLinkAccount(tx, hash, valid("link", relay.clock())))?.id ?? fail(deadLink());
        const visitor = await startSession(relay, context, "link", holder, async (tx) => {
          if (!(await spendLoginLink(tx, hash, valid("link", relay.clock())))) throw deadLink();
        });
        const { account } = visitor;
        return context.json(
          isRecoverable(account, relay.clock()) ? recoveryProof(relay, visitor, BASIS.operator(account)) : {},
        );
      })

      .post("/passkey/options", async (context) => {
        const { assertionOptions, SIGN_IN } = await import("./webauthn.ts");
        return context.json(await assertionOptions(relay, SIGN_IN));
      })
      .post("/passkey", async (context) => {
        const { credential } = await readBody(context, assertionRequest);
        const passkey = await findPasskey(db, credential.id);
        if (!passkey)
          throw refuse("This relay does not know that passkey. Choose another, or use a recovery code.");
        const { verifyAssertion, SIGN_IN } = await import("./webauthn.ts");
        const spend = await verifyAssertion(relay, SIGN_IN, passkey, credential);
        const visitor = await startSession(relay, context, "passkey", async () => passkey.accountId, spend);
        return context.json(checkProof(relay, visitor, passkey));
      })

      .post("/recovery-code", async (context) => {
        const { code } = await readBody(context, recoveryCodeRequest);
        const hash = hashCode(relay, code);
        const wrong = refuse("That code is mistyped, used or replaced. Check it, or try another.", "code");
        const holder = async (tx: Database) => (await findRecoveryCodeAccount(tx, hash)) ?? fail(wrong);
        const visitor = await startSession(relay, context, "recovery code", holder, async (tx) => {
          if (!(await spendRecoveryCode(tx, hash))) throw wrong;
        });
        return context.json(
          recoveryProof(relay, visitor, BASIS.code(await listPasskeys(db, visitor.account.id))),
        );
      })

      .post("/invitation/preview", async (context) => {
        const { token } = await readBody(context, tokenRequest);
        if (!(await isInvitationOpen(db, hashSecret(relay, token), valid("invitation", relay.clock()))))
          throw deadInvitation();
        return context.json({});
      })
      .post("/join", async (context) => {
        const { name, invitation } = await readBody(context, joinRequest);
        const bearer = authorization(context.req.raw);
        const identity = providers.isJwt(bearer) ? await providers.verifyJwt(bearer) : undefined;
        await startSession(relay, context, invitation ? "invitation" : "sign-up", (tx) =>
          register(relay, tx, context, { names: [name], invitation, identity }),
        );
        return context.json({}, 201);
      })

      .post("/provider", async (context) => {
        const request = await readBody(context, providerRequest);
        return context.json({ url: await startProviderFlow(relay, providers, context, request) });
      })
  );
}
