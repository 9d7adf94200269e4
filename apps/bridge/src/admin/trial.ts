// Tries an account's settings and new sign-ins, and then saves them together.
import { refuse } from "@agentmail/keystore/refuse";
import type { Connected } from "../core/connect.ts";
import { scopesFor, signInsUsed } from "../core/sign-in/scopes.ts";
import { vendorName } from "../core/sign-in/vendor.ts";
import { type AccountSettings, findAccount, saveAccount } from "../store/accounts.ts";
import type { BridgeProfile } from "../store/profile.ts";
import {
  deleteSignIn,
  listSignIns,
  type SignIn,
  type SignInKind,
  saveSignIn,
  storedSignIn,
  unsavedSignIn,
} from "../store/sign-ins.ts";
import type { Sqlite } from "../store/sqlite.ts";
import { covers } from "./sign-ins.ts";
import { withProviders } from "./with-provider.ts";

export interface AccountOptions extends AccountSettings {
  /** New ones. Each takes the place of the stored one of its kind. */
  signIns?: SignIn[];
}

export const isRenewed = ({ signIns = [] }: AccountOptions, kind: string | undefined) =>
  signIns.some((signIn) => signIn.kind === kind);

/** A stored sign-in that is renewed meanwhile is saved, whatever comes of the work. */
export async function withTrial<Result>(
  profile: BridgeProfile,
  address: string,
  options: AccountOptions,
  work: (account: Connected) => Promise<Result>,
): Promise<Result> {
  const stored = findAccount(profile.db, address);
  function storeOf(kind: SignInKind) {
    const fresh = options.signIns?.find((signIn) => signIn.kind === kind);
    return fresh || !stored ? unsavedSignIn(fresh) : storedSignIn(profile.db, stored.id, kind);
  }
  const { connectAccount } = await import("../core/connect.ts");
  return withProviders(connectAccount(profile.folder, address, options, storeOf), work);
}

/** Inside a transaction. A sign-in that is no longer used is forgotten. */
export function saveOptions(db: Sqlite, address: string, options: AccountOptions): number {
  const { signIns = [] } = options;
  const lastSignIn = signIns.at(-1)?.id ?? findAccount(db, address)?.lastSignIn;
  const id = saveAccount(db, address, { ...options, lastSignIn });
  for (const signIn of signIns) saveSignIn(db, id, signIn);
  const held = listSignIns(db, id);
  for (const kind of new Set([...signInsUsed(options), ...held.map(({ kind }) => kind)])) {
    const [scopes, signIn] = [scopesFor(kind, options), held.find((each) => each.kind === kind)];
    if (!covers(signIn, scopes))
      throw refuse(
        `The sign-in at ${vendorName(kind)} does not allow all that ${address} uses. Run the command again.`,
      );
    if (signIn && scopes.length > 0) saveSignIn(db, id, { ...signIn, scopes });
    else deleteSignIn(db, id, kind);
  }
  return id;
}
