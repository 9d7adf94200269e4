// What signing in needs of Microsoft and of Google. A refusal is a ProviderError.
import { GOOGLE_URL } from "../../providers/google/service.ts";
import { GRAPH_URL } from "../../providers/graph/service.ts";
import type { Client, SignIn, SignInKind } from "../../store/sign-ins.ts";

export type SignInOptions = Pick<SignIn, "kind" | "client" | "user" | "scopes">;

export interface Tokens {
  accessToken: string;
  expiresAt: number;
  /** A renewal without one leaves the old one good. */
  refreshToken?: string;
  /** Of the scopes that were asked for. */
  withheld: string[];
}

/** How the owner is sent to the vendor. */
export interface Guide {
  /** `redirectUri` is on this machine, and the browser has to reach it. */
  visit(url: string, redirectUri: string): void;
  enterCode(url: string, code: string): void;
}

export interface Vendor {
  /** `names` are the addresses of whoever signed in. */
  signIn(options: SignInOptions, guide: Guide): Promise<Tokens & { names: string[] }>;
  renew(signIn: SignIn): Promise<Tokens>;
}

const MICROSOFT_LOGIN = "https://login.microsoftonline.com";

export const USUAL_URLS: Record<SignInKind, Pick<Client, "loginUrl" | "apiUrl">> = {
  microsoft: { loginUrl: MICROSOFT_LOGIN, apiUrl: new URL(GRAPH_URL).origin },
  "microsoft-imap": { loginUrl: MICROSOFT_LOGIN, apiUrl: "https://outlook.office.com" },
  google: { loginUrl: "https://accounts.google.com", apiUrl: GOOGLE_URL },
};

export const vendorName = (kind: SignInKind) => (kind === "google" ? "Google" : "Microsoft");
