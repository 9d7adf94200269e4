import { type Environment, oneOf, refuse, settingOf, wholeNumber } from "./environment.ts";
import { isLoopbackHttp } from "./loopback.ts";

/** Kept as written, because an issuer is compared letter by letter. */
function providerUrl(name: string, text: string): string {
  const url = URL.canParse(text) ? new URL(text) : null;
  const safe = url && (url.protocol === "https:" || isLoopbackHttp(url));
  return safe ? text : refuse(name, "an https address, or an http one on localhost");
}

/** A group of settings is absent as a whole, or has all that it needs. */
function settingsGroup(env: Environment, names: readonly string[]) {
  const given = names.find((name) => settingOf(env, name) !== undefined);
  return given && ((name: string) => settingOf(env, name) ?? refuse(name, `set when ${given} is`));
}

function readOidc(env: Environment) {
  const required = settingsGroup(env, ["OIDC_ISSUER", "OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET", "OIDC_NAME"]);
  if (!required) return undefined;
  const issuer = providerUrl("OIDC_ISSUER", required("OIDC_ISSUER"));
  const { hostname } = new URL(issuer);
  return {
    issuer,
    clientId: required("OIDC_CLIENT_ID"),
    clientSecret: settingOf(env, "OIDC_CLIENT_SECRET"),
    name: settingOf(env, "OIDC_NAME") ?? (hostname === "accounts.google.com" ? "Google" : hostname),
  };
}

function readJwt(env: Environment) {
  const required = settingsGroup(env, ["JWT_ISSUER", "JWT_AUDIENCE", "JWT_JWKS_URL"]);
  if (!required) return undefined;
  const issuer = required("JWT_ISSUER");
  const jwksUrl = settingOf(env, "JWT_JWKS_URL");
  return {
    issuer,
    audience: required("JWT_AUDIENCE"),
    jwksUrl: jwksUrl
      ? providerUrl("JWT_JWKS_URL", jwksUrl)
      : `${providerUrl("JWT_ISSUER", issuer).replace(/\/$/, "")}/.well-known/jwks.json`,
  };
}

export function readSignInSettings(env: Environment) {
  return {
    signup: oneOf(env, "SIGNUP", ["invite", "open"]),
    signupAgentLimit: wholeNumber(env, "SIGNUP_AGENT_LIMIT", 5, 0, 1_000_000),
    oidc: readOidc(env),
    jwt: readJwt(env),
  };
}
