// Reads what the flags say about the owner's apps at Microsoft and Google, and guides the sign-in.
import { type ClientChanges, type Guide, type SignInOptions, vendorName } from "@agentmail/bridge/admin";
import { refuse } from "@agentmail/keystore/refuse";
import type { Command } from "commander";
import { describeSource, readText } from "../../input/read-input.ts";
import { openBrowser } from "../../terminal/open-browser.ts";
import { printAside } from "../../terminal/print.ts";

export interface SignInFlags {
  microsoftClient?: string;
  tenant?: string;
  deviceCode?: boolean;
  microsoftLoginUrl?: string;
  microsoftApiUrl?: string;
  googleClient?: string;
  googleLoginUrl?: string;
  googleApiUrl?: string;
  signInAs?: string;
}

export const hasAny = (changes: object) => Object.values(changes).some((value) => value !== undefined);

export const ifAny = <Changes extends object>(changes: Changes) => (hasAny(changes) ? changes : undefined);

const REMEDY = "In Google's console, make a client of the type Desktop app, and download its JSON.";

async function readJson(path: string) {
  const text = await readText(path);
  try {
    return JSON.parse(text);
  } catch {
    // Its message would quote the file.
    throw refuse(`${describeSource(path)} is not valid JSON. ${REMEDY}`);
  }
}

/** Only the id and the secret are taken, so a file cannot send the sign-in elsewhere. */
export async function readGoogleClient(path: string): Promise<{ id: string; secret: string }> {
  const { installed, web } = (await readJson(path)) ?? {};
  const { client_id: id, client_secret: secret } = installed ?? {};
  if ([id, secret].every((text) => typeof text === "string" && /^[!-~]{1,500}$/.test(text)))
    return { id, secret };
  throw refuse(
    `${describeSource(path)} ${web ? "is for a web application" : "does not hold a client's id and secret"}. ${REMEDY}`,
  );
}

export async function readSignInFlags(flags: SignInFlags): Promise<ClientChanges> {
  const { microsoftClient, tenant, deviceCode, googleClient } = flags;
  return {
    microsoft: ifAny({
      ...{ id: microsoftClient?.trim(), tenant: tenant?.trim(), byDeviceCode: deviceCode },
      ...{ loginUrl: flags.microsoftLoginUrl, apiUrl: flags.microsoftApiUrl },
    }),
    google: ifAny({
      ...(googleClient !== undefined && (await readGoogleClient(googleClient))),
      ...{ loginUrl: flags.googleLoginUrl, apiUrl: flags.googleApiUrl },
    }),
    signInAs: flags.signInAs?.trim(),
  };
}

export function withSignInOptions(command: Command): Command {
  return command
    .option("--microsoft-client <id>", "sign in at Microsoft, with the client id of your own app")
    .option("--tenant <name>", "that app's tenant, if it serves only one (default: common)")
    .option("--device-code", "sign in at Microsoft with a code, on any device")
    .option("--no-device-code", "sign in with a browser on this machine again")
    .option("--google-client <file>", "sign in at Google, with the JSON file of your own client")
    .option("--sign-in-as <address>", "who signs in, if that is not the mail account's address")
    .option("--microsoft-login-url <url>", "the identity service of a national cloud")
    .option("--microsoft-api-url <url>", "its Graph, or for IMAP its Outlook")
    .option("--google-login-url <url>", "in place of https://accounts.google.com")
    .option("--google-api-url <url>", "in place of https://www.googleapis.com");
}

export function guideFor({ kind, user }: SignInOptions): Guide {
  const task = `Sign in to ${vendorName(kind)} as ${user}`;
  return {
    visit(url, redirectUri) {
      const { port } = new URL(redirectUri);
      const otherWay = kind === "google" ? "" : ", or start again with --device-code";
      printAside(`${task}, in a browser on this machine:`);
      printAside(url);
      printAside(`From another machine, first run ssh -L ${port}:127.0.0.1:${port} to this one${otherWay}.`);
      void openBrowser(url);
    },
    enterCode: (url, code) => printAside(`${task}: on any device, open ${url} and enter the code ${code}`),
  };
}
