import type { Profile } from "@agentmail/keystore/profile";
import { refuse } from "@agentmail/keystore/refuse";
import { MailError, unauthorized } from "@agentmail/protocol";
import { dataDirOf, describeDatabase, findRunningRelays } from "@agentmail/relay/running-relay";
import { awaitRelay } from "./wake.ts";

const DEFAULT_URL = "http://localhost:7725";

export interface RelayAccess {
  url: string;
  /** The address to give to other programs. */
  publicUrl: string;
  credential: string;
  /** Of a relay that was found running on this machine: its database, in words. */
  localDatabase?: string;
  /** Where the credential came from, if not from the environment. */
  profile?: Profile;
}

export const namesRelay = () => Boolean(process.env.AGENTMAIL_URL?.trim());
export const namesDatabase = () => Boolean(process.env.DATABASE_URL?.trim());

/** The address that MCP clients are given works too. */
export function parseRelayUrl(text: string, source: string): string {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (url && /^https?:$/.test(url.protocol) && /^(\/mcp)?\/?$/.test(url.href.slice(url.origin.length))) {
    return url.origin;
  }
  throw refuse(`${source} must be the relay's address, such as ${DEFAULT_URL}.`);
}

export function configuredUrl(): string | undefined {
  const text = process.env.AGENTMAIL_URL?.trim();
  return text ? parseRelayUrl(text, "AGENTMAIL_URL") : undefined;
}

function checkedCredential(credential: string, source: string): string {
  if (/^[ -~]+$/.test(credential)) return credential;
  const fault = credential ? "a character that no credential has" : "no key";
  throw unauthorized(`${source} holds ${fault}. Copy it again.`);
}

function credentialIn(variable: string, advice: string): string {
  const credential = process.env[variable]?.trim();
  if (!credential) throw unauthorized(advice);
  return checkedCredential(credential, variable);
}

async function awake(access: RelayAccess): Promise<RelayAccess> {
  if (namesRelay() || access.profile) await awaitRelay(access.url);
  return access;
}

export async function locateRelay(knownUrl?: string): Promise<Pick<RelayAccess, "url" | "publicUrl">> {
  const named = configuredUrl() ?? knownUrl;
  const local = named ? undefined : (await findRunningRelays(dataDirOf(process.env)))[0];
  const url = named ?? local?.url ?? DEFAULT_URL;
  return { url, publicUrl: local?.public_url ?? url };
}

export async function accessWithKey(key: string, source: string, knownUrl?: string): Promise<RelayAccess> {
  return awake({ ...(await locateRelay(knownUrl)), credential: checkedCredential(key, source) });
}

export const accessOf = (profile: Profile): RelayAccess => ({
  url: profile.url,
  publicUrl: profile.url,
  credential: profile.api_key,
  profile,
});

export const profileAccess = (profile: Profile) => awake(accessOf(profile));

/** A named profile, else the key in the environment, else this project's profile or the only paired one. It asks the relay nothing. */
export async function findAgent(profileName: string | undefined): Promise<RelayAccess> {
  if (profileName !== undefined) {
    return accessOf(await (await import("@agentmail/keystore/profile")).loadProfile(profileName));
  }
  if (!process.env.AGENTMAIL_API_KEY?.trim()) {
    const profile = await (await import("../connect/places.ts")).defaultProfile();
    // A profile's key goes only to its own relay.
    if (profile && [undefined, profile.url].includes(configuredUrl())) return accessOf(profile);
  }
  const advice =
    "AGENTMAIL_API_KEY is not set. Set it to the agent's key, or name a --profile; agentmail agents create HANDLE makes a key.";
  return { ...(await locateRelay()), credential: credentialIn("AGENTMAIL_API_KEY", advice) };
}

export const agentAccess = async (profileName: string | undefined) => awake(await findAgent(profileName));

export async function localAccess(): Promise<RelayAccess | undefined> {
  const configured = configuredUrl();
  const wanted = namesDatabase() && !configured ? describeDatabase(process.env) : undefined;
  const running = (await findRunningRelays(dataDirOf(process.env))).filter(
    ({ database }) => !wanted || database === wanted,
  );
  // A local token goes only to the address that it was published with.
  const local = running.find(({ url, public_url }) => [undefined, url, public_url].includes(configured));
  return (
    local && {
      url: local.url,
      publicUrl: local.public_url,
      credential: local.token,
      localDatabase: local.database,
    }
  );
}

export async function operatorAccess(): Promise<RelayAccess> {
  const configured = configuredUrl();
  const dataDir = dataDirOf(process.env);
  const hasToken = Boolean(process.env.ADMIN_TOKEN?.trim());
  const local = configured && hasToken ? undefined : await localAccess();
  if (local) return local;
  if (!configured && (!hasToken || namesDatabase())) {
    const on = namesDatabase() ? ` on ${describeDatabase(process.env)}` : "";
    throw new MailError(
      "UNAVAILABLE",
      `No relay is running from ${dataDir}${on}. Start one with agentmail serve, or set AGENTMAIL_URL and ADMIN_TOKEN to reach another.`,
    );
  }
  const url = configured ?? DEFAULT_URL;
  const advice = `ADMIN_TOKEN is not set, and the relay at ${url} needs it. Set it to that relay's token.`;
  return awake({ url, publicUrl: url, credential: credentialIn("ADMIN_TOKEN", advice) });
}
