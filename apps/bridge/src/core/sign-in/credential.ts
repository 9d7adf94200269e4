// Keeps a sign-in's access token fresh. The bridge and a command may both be at it, so they take turns by the store.
import { isUnexpired, MINUTE } from "@agentmail/protocol";
import { pause } from "../../platform/loop.ts";
import { ProviderError, unavailable } from "../../providers/mail-provider.ts";
import type { Credential } from "../../providers/web/credential.ts";
import { bridgeCommand } from "../../store/profile.ts";
import type { SignIn, SignInKind, SignInStore } from "../../store/sign-ins.ts";
import { Busy, Denied, REQUEST_MS } from "./identity-service.ts";
import { loadVendor } from "./load-vendor.ts";
import { type Tokens, vendorName } from "./vendor.ts";

const EARLY_MS = 5 * MINUTE;
/** Longer than a renewal's two requests can take. A process that died while it had the turn loses it then. */
const TURN_MS = 2 * REQUEST_MS + 5_000;
const LOOK_AGAIN_MS = 50;
/** Some refusals pass without a new sign-in, such as an administrator's block. */
const AFTER_REFUSAL_MS = 60 * MINUTE;
/** The most throttling that one call waits out. */
const TIMEOUT_MS = 15_000;
const MOST_ATTEMPTS = 3;

export function accessOf({ accessToken, expiresAt }: Tokens): SignIn["access"] {
  return { token: accessToken, renewAt: expiresAt - Math.min(EARLY_MS, (expiresAt - Date.now()) / 2) };
}

export const lapsed = (kind: SignInKind, reason: string, repair: string) =>
  `${vendorName(kind)} no longer accepts the sign-in (${reason}). Repair it with: ${repair}`;

export const repairCommand = (folder: string, address: string, kind: SignInKind) =>
  bridgeCommand(folder, "accounts sign-in", address, kind);

/** What the attempt changes in the sign-in. */
async function renewal(signIn: SignIn): Promise<Partial<SignIn>> {
  const refused = (reason: string) => ({ refusal: { reason, until: Date.now() + AFTER_REFUSAL_MS } });
  try {
    const tokens = await (await loadVendor(signIn.kind)).renew(signIn);
    const { refreshToken = signIn.refreshToken, withheld } = tokens;
    if (withheld.length > 0) return { refreshToken, ...refused(`it lacks ${withheld.join(" and ")}`) };
    return { refreshToken, access: accessOf(tokens), refusal: undefined };
  } catch (error) {
    if (error instanceof Denied) return refused(error.message);
    if (error instanceof Busy) return { busyUntil: Date.now() + Math.min(error.waitMs, AFTER_REFUSAL_MS) };
    throw error;
  }
}

export function renewingCredential(kind: SignInKind, store: SignInStore, repair: string) {
  const closing = new AbortController();
  let underWay: Promise<string> | undefined;

  async function renew({ refreshToken }: SignIn): Promise<string | undefined> {
    // Another process may have begun, or even finished, since we looked.
    const mine = store.change((now) =>
      now.refreshToken !== refreshToken || isFresh(now) || mustWait(now) || isRefused(now)
        ? undefined
        : { access: undefined, renewingUntil: Date.now() + TURN_MS },
    );
    if (!mine) return undefined;
    let changes: Partial<SignIn> = {};
    try {
      changes = await renewal(mine);
    } finally {
      // Before the token is used, because the old refresh token may be void now.
      store.change(() => ({ ...changes, renewingUntil: undefined }));
    }
    return changes.access?.token;
  }

  async function obtain(): Promise<string> {
    const deadline = Date.now() + TIMEOUT_MS;
    for (let attempts = 0; ; ) {
      const signIn = store.read();
      if (!signIn || closing.signal.aborted)
        throw unavailable(`The sign-in at ${vendorName(kind)} is no longer in use. Try again.`);
      if (isFresh(signIn)) return signIn.access.token;
      if (isRefused(signIn)) throw new ProviderError("sign_in", lapsed(kind, signIn.refusal.reason, repair));
      if (isBusy(signIn, deadline) || attempts === MOST_ATTEMPTS) throw new Busy(vendorName(kind));
      if (mustWait(signIn)) {
        await pause(LOOK_AGAIN_MS, closing.signal);
        continue;
      }
      attempts++;
      const token = await renew(signIn);
      if (token) return token;
    }
  }

  const credential: Credential = {
    repair,
    token() {
      underWay ??= obtain().finally(() => {
        underWay = undefined;
      });
      return underWay;
    },
    discard: (token) =>
      void store.change(({ access }) => (access?.token === token ? { access: undefined } : undefined)),
  };
  return {
    ...credential,
    /** A renewal under way is left to finish, or its refresh token would be lost. */
    async close(): Promise<void> {
      closing.abort();
      await underWay?.catch(() => {});
    },
  };
}

type Having<Field extends keyof SignIn> = SignIn & Required<Pick<SignIn, Field>>;

const isFresh = (signIn: SignIn): signIn is Having<"access"> => (signIn.access?.renewAt ?? 0) > Date.now();
const isRefused = (signIn: SignIn): signIn is Having<"refusal"> =>
  isUnexpired(signIn.refusal?.until ?? 0, Date.now(), AFTER_REFUSAL_MS);
const isBusy = ({ busyUntil = 0 }: SignIn, at: number) => isUnexpired(busyUntil, at, AFTER_REFUSAL_MS);
const mustWait = (signIn: SignIn) =>
  isBusy(signIn, Date.now()) || isUnexpired(signIn.renewingUntil ?? 0, Date.now(), TURN_MS);
