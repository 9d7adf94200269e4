// A signed-in person with a passkey, doing by hand what the dashboard does.

import {
  approvalChallenge,
  batchChallenge,
  bridgeActionBytes,
  bridgeExecutor,
  type Consent,
  mailAction,
  relayExecutor,
  shownDigest,
} from "@agentmail/approvals";
import { fromBase64, toBase64, toBase64Url } from "@agentmail/crypto";
import {
  type ApprovalDetail,
  type BridgeAction,
  type HeldMail,
  PASSKEY_CHECK_HEADER,
} from "@agentmail/protocol";
import { type Faults, softAuthenticator } from "./soft-authenticator.ts";

type Headers = Record<string, string>;

export interface Person {
  /** A path is under /v1/account unless it has /v1. A refusal is thrown. */
  ok<Reply>(method: string, path: string, body?: object, headers?: Headers): Promise<Reply>;
}

type Challenge = { challenge: string };
type Shown = HeldMail & BridgeAction;
type Forgery = { shown?: Partial<Shown>; consent?: Partial<Consent>; faults?: Faults };

export const withProof = (proof: string) => ({ [PASSKEY_CHECK_HEADER]: proof });

export async function enrol(person: Person, headers?: Headers) {
  const origin = (await person.ok<{ public_url: string }>("GET", "/v1/sign-in")).public_url;
  const authenticator = softAuthenticator(origin);
  const credential = authenticator.create(
    await person.ok<Challenge>("POST", "/passkeys/options", undefined, headers),
  );
  const { recovery_codes } = await person.ok<{ recovery_codes: string[] }>(
    "POST",
    "/passkeys",
    { name: "A passkey", credential },
    headers,
  );
  return Object.assign(holderOf(person, origin, authenticator), { recovery_codes });
}

/** For a passkey that is enrolled already. */
export function holderOf(
  person: Person,
  origin: string,
  authenticator: ReturnType<typeof softAuthenticator>,
) {
  const holder = {
    authenticator,
    /** The headers of a request that follows a passkey check. */
    async check() {
      const credential = authenticator.get(await person.ok<Challenge>("POST", "/passkey-check/options"));
      return withProof(
        (await person.ok<{ passkey_check: string }>("POST", "/passkey-check", { credential })).passkey_check,
      );
    },
    change: async <Reply>(method: string, path: string, body?: object): Promise<Reply> =>
      person.ok<Reply>(method, path, body, await holder.check()),
    /** `shown` and `consent` replace parts of what it signs. */
    async challenge(id: string, { shown, consent }: Forgery = {}) {
      const { mail, action, agent, bridge, tool, expires_at } = await person.ok<ApprovalDetail>(
        "GET",
        `/approvals/${id}`,
      );
      const seen = { ...(mail ?? action), ...shown } as Shown;
      return approvalChallenge({
        executor: bridge ? bridgeExecutor(bridge) : relayExecutor(origin),
        agent: seen.from ?? agent.replace(/@.*/, ""),
        requestId: id,
        expiresAt: Date.parse(expires_at ?? ""),
        action: bridge
          ? bridgeActionBytes(tool, seen)
          : mailAction(shownDigest(seen), fromBase64(seen.sealed_digest)),
        ...consent,
      });
    },
    /** `faults` spoil the answer. */
    async assertion(id: string, forgery: Forgery = {}) {
      const challenge = toBase64Url(await holder.challenge(id, forgery));
      return { credential: authenticator.get({ challenge }, forgery.faults) };
    },
    /** The body of a request that approves them all with one touch. */
    async batch(ids: string[]) {
      const challenges = await Promise.all(ids.map((id) => holder.challenge(id)));
      return {
        credential: authenticator.get({ challenge: toBase64Url(batchChallenge(challenges)) }),
        requests: challenges.map((challenge, at) => ({ id: ids[at], challenge: toBase64(challenge) })),
      };
    },
    /** `text` is the owner's edit. */
    async approve(id: string, text?: string) {
      const edit = text === undefined ? {} : { text };
      const assertion = await holder.assertion(id, { shown: edit });
      return person.ok("POST", `/approvals/${id}/approve`, { ...assertion, ...edit });
    },
  };
  return holder;
}
