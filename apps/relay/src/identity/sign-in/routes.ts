import { toHex } from "@agentmail/crypto";
import {
  type Database,
  ensureAccount,
  findLinkAccount,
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
  forbidden,
  joinRequest,
  type MailError,
  providerRequest,
  recoveryCodeRequest,
  tokenRequest,
  unauthorized,
} from "@agentmail/protocol";
import { Hono } from "hono";
import { readBody } from "../../platform/http/arguments.ts";
import { sameOriginOnly, uncached } from "../../platform/http/same-origin.ts";
import { author, type Relay } from "../../platform/relay.ts";
import { authorization, isAdminToken } from "../authenticate.ts";
import { BASIS, checkProof, recoveryProof } from "../supervision/proofs.ts";
import { isRecoverable } from "../supervision/recovery.ts";
import { valid } from "./lifetimes.ts";
import { deadLink } from "./login-links.ts";
import { finishProviderFlow, startProviderFlow } from "./provider-flow.ts";
import type { Providers } from "./providers.ts";
import { deadInvitation, register } from "./register.ts";
import { beginAttempt, bySignUp, findUnanswered, startOrResumeSession } from "./resume.ts";
import { hashSecret } from "./secrets.ts";
import { sessionVisitor, signOut, startSession } from "./sessions.ts";
import { describeState, hasPasskeyHere } from "./state.ts";
import { hashCode } from "./typed-codes.ts";

const refuse = (message: string, field?: string) => unauthorized(message).about(field);

function fail(error: MailError): never {
  throw error;
}

const byLink = (token: string) => ({ method: "link", spent: token });
const byInvitation = (token: string) => ({ method: "invitation", spent: token });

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

      .post("/attempt", (context) => {
        beginAttempt(relay, context);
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
        await startSession(relay, context, "admin token", owner, async (tx, { id }) => {
          if (!(await hasPasskeyHere(relay, tx, id))) return;
          throw forbidden(
            "The owner has a passkey now, so the admin token no longer signs in. Use the passkey, a recovery code or a sign-in link.",
          );
        });
        // No proof comes with the cookie, so a supervised account stays as closed as after a sign-in link.
        return context.json({});
      })

      .post("/link/preview", async (context) => {
        const { token } = await readBody(context, tokenRequest);
        const account =
          (await findLinkAccount(db, hashSecret(relay, token), valid("link", relay.clock()))) ??
          (await findUnanswered(relay, context, byLink(token)))?.account;
        if (!account) throw deadLink();
        return context.json({ account: account.name });
      })
      .post("/link", async (context) => {
        const { token } = await readBody(context, tokenRequest);
        const hash = hashSecret(relay, token);
        const holder = async (tx: Database) =>
          (await findLinkAccount(tx, hash, valid("link", relay.clock())))?.id ?? fail(deadLink());
        const visitor = await startOrResumeSession(relay, context, byLink(token), holder, async (tx) => {
          if (!(await spendLoginLink(tx, hash, valid("link", relay.clock())))) throw deadLink();
        });
        const { account, startedAt } = visitor;
        return context.json(
          isRecoverable(account, startedAt) ? recoveryProof(relay, visitor, BASIS.operator(account)) : {},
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
        const way = { method: "recovery code", spent: toHex(hash) };
        const visitor = await startOrResumeSession(relay, context, way, holder, async (tx) => {
          if (!(await spendRecoveryCode(tx, hash))) throw wrong;
        });
        const passkeys = await listPasskeys(db, visitor.account.id);
        // One code adds one passkey, however often its sign-in is asked for.
        const hasAdded = visitor.resumed && passkeys.some(({ createdAt }) => createdAt >= visitor.startedAt);
        return context.json(hasAdded ? {} : recoveryProof(relay, visitor, BASIS.code(passkeys)));
      })

      .post("/invitation/preview", async (context) => {
        const { token } = await readBody(context, tokenRequest);
        const isOpen = await isInvitationOpen(
          db,
          hashSecret(relay, token),
          valid("invitation", relay.clock()),
        );
        if (!isOpen && !(await findUnanswered(relay, context, byInvitation(token)))) throw deadInvitation();
        return context.json({});
      })
      .post("/join", async (context) => {
        const { name, invitation } = await readBody(context, joinRequest);
        const bearer = authorization(context.req.raw);
        const identity = providers.isJwt(bearer) ? await providers.verifyJwt(bearer) : undefined;
        const way = invitation === undefined ? bySignUp(context, name) : byInvitation(invitation);
        await startOrResumeSession(relay, context, way, (tx) =>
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
