import { type AccountChanges, requireClientId, requireTenant } from "@agentmail/bridge/admin";
import { askText, chooseOne, tell } from "../../../terminal/prompts.ts";
import { readGoogleClient } from "../sign-in-flags.ts";
import { askPath, attempt } from "./answers.ts";

const NEEDS_CONSENT =
  "A work or school account also needs an administrator's consent, unless your organisation has changed that default. Ask for it first.";

const tellOfApp = (vendor: string, ...more: string[]) =>
  tell(`Signing in at ${vendor}`, [
    "It needs an app that you have registered there. docs/reference/sign-in.md has the steps.",
    ...more,
  ]);

export async function askMicrosoft(
  known: AccountChanges["microsoft"] = {},
  isBrief = false,
): Promise<AccountChanges["microsoft"]> {
  tellOfApp("Microsoft", NEEDS_CONSENT);
  const id = await askText("Its Application (client) ID", known.id, requireClientId);
  const tenant = await askText("Its tenant, if it serves only one", known.tenant ?? "common", requireTenant);
  if (isBrief) return { ...known, id, tenant };
  const ways = [
    { value: "browser", label: "In a browser on this machine" },
    { value: "code", label: "With a code, on any device", hint: "some organisations block this" },
  ];
  const way = await chooseOne("How will you sign in?", ways, known.byDeviceCode ? "code" : "browser");
  return { ...known, id, tenant, byDeviceCode: way === "code" };
}

export async function askGoogle(known: AccountChanges["google"]): Promise<AccountChanges["google"]> {
  tellOfApp("Google");
  for (;;) {
    const path = await askPath("The JSON file of its Desktop client", "");
    const client = await attempt(() => readGoogleClient(path));
    if (client) return { ...known, ...client };
  }
}

const WAYS = {
  google: [
    { value: "password", label: "With an app password" },
    { value: "google", label: "With a sign-in at Google", hint: "needs a client of your own" },
  ],
  "microsoft-imap": [
    { value: "graph", label: "Through Microsoft Graph" },
    { value: "imap", label: "Through IMAP and SMTP" },
  ],
};

/** For a provider that has a sign-in of its own. */
export async function askWay(
  { name, signIn }: { name: string; signIn: keyof typeof WAYS },
  changes: AccountChanges,
  isBrief: boolean,
): Promise<AccountChanges> {
  if (isBrief && signIn !== "google")
    return { preset: undefined, microsoft: await askMicrosoft(changes.microsoft, isBrief) };
  const way = await chooseOne("How should the bridge connect?", WAYS[signIn]);
  if (way === "password") return { google: undefined };
  if (way === "google") return { google: await askGoogle(changes.google) };
  return { preset: way === "imap" ? name : undefined, microsoft: await askMicrosoft(changes.microsoft) };
}
