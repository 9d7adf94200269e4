import type { Identity } from "@agentmail/db";
import { MailError } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import type { JwtVerifier } from "./jwt.ts";
import type { OidcClient } from "./oidc.ts";

const CALLBACK_PATH = "/v1/sign-in/provider/callback";

const JWT = /^[\w-]+\.[\w-]+\.[\w-]*$/;

const notSetUp = (what: string) =>
  new MailError("NOT_FOUND", `This relay has no ${what}. Its operator can set one up.`);

/** The optional ways to sign in. Their libraries are loaded, and the provider asked, only on first use. */
export function outsideProviders(relay: Relay) {
  const { oidc, jwt, publicUrl } = relay.settings;
  let oidcClient: OidcClient | undefined;
  let verifier: JwtVerifier | undefined;

  return {
    async oidc(): Promise<OidcClient> {
      if (!oidc) throw notSetUp("OpenID Connect provider");
      try {
        oidcClient ??= await (await import("./oidc.ts")).discoverProvider(
          oidc,
          `${publicUrl}${CALLBACK_PATH}`,
        );
        return oidcClient;
      } catch (error) {
        relay.log.fault("oidc.discovery_failed", error);
        throw new MailError(
          "PROVIDER_ERROR",
          `${oidc.name} does not answer as the issuer in OIDC_ISSUER. Try again, or sign in another way.`,
        );
      }
    },

    /** A gateway in front of the relay may use Authorization for something else. */
    isJwt: (text: string | undefined): text is string => jwt !== undefined && JWT.test(text ?? ""),

    async verifyJwt(text: string): Promise<Identity> {
      if (!jwt) throw notSetUp("JWT issuer");
      const { jwtVerifier } = await import("./jwt.ts");
      verifier ??= jwtVerifier(relay, jwt);
      return verifier(text);
    },
  };
}

export type Providers = ReturnType<typeof outsideProviders>;
