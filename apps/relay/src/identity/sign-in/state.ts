// Who is signed in, and which ways in work on this relay as it is set up today.
import {
  type Account,
  countRecoveryCodes,
  type Database,
  findOwner,
  type Identity,
  listIdentities,
  listPasskeys,
} from "@agentmail/db";
import { type SignInState, VERSION } from "@agentmail/protocol";
import { storageNotice } from "../../platform/monitoring/storage-budget.ts";
import type { Relay } from "../../platform/relay.ts";

/** One that was made for an earlier PUBLIC_URL does not count. */
export async function hasPasskeyHere(relay: Relay, db: Database, accountId: string): Promise<boolean> {
  const host = new URL(relay.settings.publicUrl).hostname;
  return (await listPasskeys(db, accountId)).some(({ rpId }) => rpId === host);
}

/** A JWT's subject, or a user of an earlier provider, signs no browser in. */
export const isOfProvider = ({ settings: { oidc } }: Relay, { issuer }: Pick<Identity, "issuer">) =>
  oidc !== undefined && URL.canParse(issuer) && new URL(issuer).href === new URL(oidc.issuer).href;

async function describeAccount(relay: Relay, account: Account): Promise<SignInState["account"]> {
  const { db } = relay;
  return {
    id: account.id,
    name: account.name,
    is_owner: account.isOwner,
    has_passkey: await hasPasskeyHere(relay, db, account.id),
    has_provider: (await listIdentities(db, account.id)).some((identity) => isOfProvider(relay, identity)),
    recovery_codes_left: await countRecoveryCodes(db, account.id),
    suspended: account.suspendedAt !== null,
  };
}

export async function describeState(relay: Relay, account: Account | undefined): Promise<SignInState> {
  const { db, settings, domains } = relay;
  const owner = await findOwner(db);
  // An embedded relay makes its own.
  const hasAdminToken = relay.isEmbedded || settings.adminToken !== undefined;
  return {
    account: account ? await describeAccount(relay, account) : null,
    storage_warning: (account?.isOwner && (await storageNotice(relay))) || null,
    first_run: (owner?.lastSignInAt ?? null) === null,
    takes_admin_token: hasAdminToken && !(owner && (await hasPasskeyHere(relay, db, owner.id))),
    signup: settings.signup,
    provider: settings.oidc?.name ?? null,
    takes_jwt: settings.jwt !== undefined,
    oauth: settings.oauth,
    public_url: settings.publicUrl,
    relay_id: relay.id,
    domain: domains.current,
    former_domains: domains.former,
    public_domain: domains.public ?? null,
    version: VERSION,
  };
}
