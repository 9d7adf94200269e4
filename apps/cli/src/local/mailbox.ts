// The same mailbox as on the relay, with its keys and pins on this machine. Only envelopes travel.
import { sameBytes } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { holdToDomains, loadKeys, localPins, readTrust } from "@agentmail/keystore";
import { handleOf, type Profile, profileName } from "@agentmail/keystore/profile";
import type { Keychain, Mailbox } from "@agentmail/mailbox";
import {
  aboutResponse,
  forbidden,
  MailError,
  remotePostOffice,
  wireCall,
  wirePath,
  wireRefusal,
} from "@agentmail/protocol";
import { accessOf } from "../relay/access.ts";
import { request } from "../relay/request.ts";
import { printFailure } from "../terminal/print.ts";
import { localKeychain } from "./keychain.ts";
import { askPassphrase } from "./secrets.ts";

/** Past the relay's longest wait. */
const TIMEOUT_MS = 65_000;

/** How keys under a passphrase are opened. `never` is for whoever shows only metadata. */
export type Opening = "by prompt" | "by tool" | "never";

async function post(
  profile: Profile,
  operation: string,
  json: unknown,
  signal?: AbortSignal,
): Promise<unknown> {
  // Node 20 collects an AbortSignal.timeout that only AbortSignal.any holds, and it never fires.
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new DOMException("No answer", "TimeoutError")), TIMEOUT_MS);
  const ending = AbortSignal.any([timeout.signal, ...(signal ? [signal] : [])]);
  const reply = request<{ result: unknown }>(
    accessOf(profile),
    wirePath("post", operation),
    json as object,
    ending,
    (refused) => wireRefusal("local agent", refused),
  );
  return (await reply.finally(() => clearTimeout(timer))).result;
}

export const postOfficeCall = (profile: Profile) =>
  wireCall((operation, json, signal) => post(profile, operation, json, signal));

export async function askAbout(profile: Profile) {
  const about = aboutResponse.safeParse(await post(profile, "about", {}));
  if (about.success) return about.data;
  throw new MailError(
    "UNAVAILABLE",
    `${profile.url} does not answer as a relay does. Check the profile's url.`,
  );
}

export const askOwnPassphrase = ({ address }: Profile) =>
  askPassphrase("AGENTMAIL_PASSPHRASE", `The passphrase of ${address}`);

async function keychainOf(profile: Profile, opening: Opening): Promise<Keychain> {
  const keys = await loadKeys(profile.folder);
  // Nothing unlocks it, so no keyring is asked and no key file read.
  if (opening === "never") return localKeychain({ ...keys, protectedBy: "passphrase" }, Date.now);
  const canGetPassphrase = process.env.AGENTMAIL_PASSPHRASE || opening === "by prompt";
  return localKeychain(keys, Date.now, canGetPassphrase ? () => askOwnPassphrase(profile) : undefined);
}

export async function localMailbox(profile: Profile, opening: Opening): Promise<Mailbox> {
  const { folder } = profile;
  const keychain = await keychainOf(profile, opening);
  const { relay_id: relay, domains, scope } = await askAbout(profile);
  return {
    handle: handleOf(profile),
    profile: profileName(folder),
    relay,
    scope,
    domains: await holdToDomains(folder, domains),
    postOffice: remotePostOffice(postOfficeCall(profile)),
    keychain,
    pins: localPins(folder),
    aliases: async (names) =>
      new Map([...(await readTrust(folder)).aliases].filter(([name]) => names?.includes(name) ?? true)),
    // A relay could otherwise read any message, just by saying that it needs approval.
    async checkReviewKey(reviewKey) {
      const { review_key } = await readTrust(folder);
      if (review_key && sameBytes(review_key, reviewKey)) return;
      throw forbidden(
        `The relay says that this message needs approval, which would let it read the message, and this machine has not agreed to that. Nothing was sent. If your user has set that policy, they run: agentmail keys review on --profile ${profileName(folder)}`,
      );
    },
    primitives: nodePrimitives,
    clock: Date.now,
    reportFault: (error) => printFailure(error, false),
  };
}
