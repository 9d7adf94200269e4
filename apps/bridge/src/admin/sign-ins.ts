// Which sign-ins a command needs, and with which of the owner's registrations.
import { refuse } from "@agentmail/keystore/refuse";
import { quote } from "@agentmail/protocol";
import { scopesFor, type Uses } from "../core/sign-in/scopes.ts";
import { signIn } from "../core/sign-in/sign-in.ts";
import { type Guide, type SignInOptions, USUAL_URLS, vendorName } from "../core/sign-in/vendor.ts";
import { isPlainAddress } from "../platform/addresses.ts";
import { isSafeUrl } from "../providers/web/service.ts";
import type { Client, SignIn, SignInKind } from "../store/sign-ins.ts";
import { asRefusal } from "./with-provider.ts";

/** Whatever is given for a vendor has the owner sign in there anew. */
export interface ClientChanges {
  microsoft?: Partial<Client>;
  google?: Partial<Client>;
  signInAs?: string;
}

const GUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const TENANT = /^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/i;

export const CLIENT_FLAGS = { microsoft: "--microsoft-client ID", google: "--google-client FILE" };

export const vendorOf = (kind: SignInKind) => (kind === "google" ? "google" : "microsoft");

export function requireClientId(id: string): void {
  if (!GUID.test(id))
    throw refuse(
      "Microsoft's client id is the Application (client) ID on the app's Overview page, such as 00001111-aaaa-2222-bbbb-3333cccc4444.",
    );
}

export function requireTenant(tenant: string): void {
  if (!TENANT.test(tenant))
    throw refuse(
      `The tenant must be common, organizations, consumers, a tenant's id or its domain, but it is ${quote(tenant)}.`,
    );
}

function originOf(flag: string, text: string): string {
  const url = URL.parse(text);
  if (url && isSafeUrl(url) && url.href === `${url.origin}/`) return url.origin;
  throw refuse(`${flag} must be https://HOST, or http://127.0.0.1:PORT, with no path.`);
}

/** `held` is the one of this kind if there is one, or else the vendor's other. */
function clientOf(kind: SignInKind, given: Partial<Client>, held: SignIn | undefined): Client {
  const vendor = vendorOf(kind);
  const old = held?.client;
  const { id = old?.id, secret = old?.secret, byDeviceCode = old?.byDeviceCode } = given;
  const tenant = given.tenant ?? (id === old?.id ? old?.tenant : undefined);
  if (id === undefined)
    throw refuse(
      `Signing in at ${vendorName(kind)} needs an app that you have registered there. Name it with ${CLIENT_FLAGS[vendor]}.`,
    );
  if (vendor === "microsoft") requireClientId(id);
  if (tenant !== undefined) requireTenant(tenant);

  const [loginFlag, apiFlag] = [`--${vendor}-login-url`, `--${vendor}-api-url`];
  const kept = old && held?.kind === kind ? old : USUAL_URLS[kind];
  // One cloud's tokens must not go to another.
  const isOtherCloud = old && old.loginUrl !== kept.loginUrl;
  if (given.loginUrl === undefined ? given.apiUrl !== undefined || isOtherCloud : given.apiUrl === undefined)
    throw refuse(`Outside the vendor's usual cloud, give both ${loginFlag} and ${apiFlag}.`);
  const loginUrl = originOf(loginFlag, given.loginUrl ?? kept.loginUrl);
  if (secret !== given.secret && loginUrl !== kept.loginUrl)
    throw refuse(
      `The stored client secret is never sent to a changed address. Give ${CLIENT_FLAGS.google} again.`,
    );
  return {
    id,
    secret,
    tenant,
    byDeviceCode,
    loginUrl,
    apiUrl: originOf(apiFlag, given.apiUrl ?? kept.apiUrl),
  };
}

export const covers = (signIn: SignIn | undefined, scopes: string[]) =>
  scopes.every((scope) => signIn?.scopes.includes(scope));

/** Of `kinds`, those that are missing, allow too little, or are changed. It asks no server. */
export function planSignIns(
  { address, uses, held }: { address: string; uses: Uses; held: SignIn[] },
  kinds: SignInKind[],
  changes: ClientChanges,
): SignInOptions[] {
  const { signInAs } = changes;
  for (const vendor of ["microsoft", "google"] as const) {
    if (changes[vendor] && !kinds.some((kind) => vendorOf(kind) === vendor))
      throw refuse(`Nothing here signs in at ${vendorName(vendor)}. Leave out the flags that are for it.`);
  }
  if (signInAs !== undefined && !(kinds.length === 1 && isPlainAddress(signInAs)))
    throw refuse(
      "--sign-in-as takes an email address, and is for a command that signs in at exactly one vendor.",
    );
  return kinds.flatMap((kind) => {
    const [scopes, given] = [scopesFor(kind, uses), changes[vendorOf(kind)]];
    const own = held.find((each) => each.kind === kind);
    if (covers(own, scopes) && !given && signInAs === undefined) return [];
    const user = signInAs ?? own?.user ?? address;
    // Graph would read and send as whoever signed in, whatever a preview said.
    if (
      kind === "microsoft" &&
      uses.provider?.kind === "graph" &&
      user.toLowerCase() !== address.toLowerCase()
    )
      throw refuse(
        `Through Graph, only ${address} itself can sign in. Add the mail account under the address that signs in.`,
      );
    const related = own ?? held.find((each) => vendorOf(each.kind) === vendorOf(kind));
    return { kind, user, scopes, client: clientOf(kind, given ?? {}, related) };
  });
}

/** It saves nothing. */
export async function carryOutSignIns(
  planned: SignInOptions[],
  guideFor: (options: SignInOptions) => Guide,
): Promise<SignIn[]> {
  const signIns = [];
  for (const options of planned) signIns.push(await signIn(options, guideFor(options)).catch(asRefusal));
  return signIns;
}
