import type { Profile } from "@agentmail/keystore/profile";
import { runTool } from "@agentmail/mailbox";
import { LIMITS, type ToolName } from "@agentmail/protocol";
import { remember } from "../process/io.ts";
import { localMailbox, type Opening } from "./mailbox.ts";

/** The commands that show subjects or bodies. The others need no keys. */
const openingFor = (name: ToolName): Opening =>
  name === "wait_for_mail" || name === "whois" ? "never" : "by prompt";

/** One for the whole command, so that a passphrase is asked for once. */
export const commandMailbox = (profile: Profile, opening: Opening) =>
  remember(`${opening} ${profile.api_key}`, () => localMailbox(profile, opening));

export async function runLocally<Name extends ToolName>(
  profile: Profile,
  name: Name,
  args: object,
  signal?: AbortSignal,
) {
  const mailbox = await commandMailbox(profile, openingFor(name));
  return runTool(mailbox, name, args, signal && { longestSeconds: LIMITS.silentWaitSeconds, signal });
}
