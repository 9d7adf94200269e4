// Checks what the owner asks of a new rule.
import { refuse } from "@agentmail/keystore/refuse";
import { quote } from "@agentmail/protocol";
import { knownAuthservIds } from "../automation/rules/checks/dmarc.ts";
import { prepareCommand } from "../automation/rules/command.ts";
import { filesUnder } from "../knowledge/files.ts";
import { addressKey } from "../platform/address-key.ts";
import { isPlainAddress } from "../platform/addresses.ts";
import { findFolder } from "../providers/folder-paths.ts";
import { canSend, type StoredAccount } from "../store/accounts.ts";
import { type BridgeProfile, bridgeCommand } from "../store/profile.ts";
import { BOUNDS, type Bounds, type Terms } from "../store/rule-terms.ts";

const MOST_LISTED = 100;

export type RuleOptions = Partial<Omit<Terms, "command">> & Pick<Terms, "command">;

function senderOf(given: string): string {
  const bare = given.trim().replace(/^\*(?=@)/, "");
  const sender = bare.includes("@") ? bare : `@${bare}`;
  if (isPlainAddress(sender.replace(/^@/, "anyone@")) && !sender.includes("*")) return addressKey(sender);
  throw refuse(
    `${quote(given)} is neither an address nor a domain. Write it as name@example.com or @example.com.`,
  );
}

function folderOf(profile: BridgeProfile, { watched, address }: StoredAccount, given: string | null) {
  const found =
    given !== null &&
    findFolder(
      watched.map((path) => ({ path })),
      given,
    );
  if (found) return found.path;
  if (given === null && watched.length > 0) return null;
  const those = watched.length > 0 ? `only ${watched.map(quote).join(", ")}` : "no folder";
  throw refuse(
    `A rule sees only watched folders, and in ${address} the bridge watches ${those}. Change that with --watch of: ${bridgeCommand(profile.folder, "accounts add", address)}`,
  );
}

function boundsOf(options: RuleOptions): Bounds {
  const bound = (name: keyof Bounds) => {
    const { usual, most } = BOUNDS[name];
    const value = options[name] ?? usual;
    if (Number.isInteger(value) && value >= 1 && value <= most) return value;
    throw refuse(`${name} must be a whole number from 1 to ${most}.`);
  };
  return {
    perDay: bound("perDay"),
    senderHours: bound("senderHours"),
    days: bound("days"),
    burst: bound("burst"),
    drafterSeconds: bound("drafterSeconds"),
  };
}

function authservIdsOf(account: StoredAccount, { mode, authservIds = [] }: RuleOptions): string[] {
  const odd = authservIds.find((id) => !/^[\w.-]{1,253}$/.test(id));
  if (odd !== undefined) throw refuse(`${quote(odd)} is no server's name. Correct --authserv-id.`);
  const ids = authservIds.length > 0 ? authservIds.map((id) => id.toLowerCase()) : knownAuthservIds(account);
  if (ids.length > 0 || mode !== "auto") return ids;
  throw refuse(
    `Auto mode needs your provider's word on who sent a message. Open the source of mail that ${account.address} has received, and give the name at the start of its topmost Authentication-Results header as --authserv-id.`,
  );
}

function environmentOf(names: string[]): string[] {
  const odd = names.find((name) => !/^(?!AGENTMAIL_)[A-Z_]\w{0,99}$/i.test(name));
  if (odd === undefined) return names;
  throw refuse(
    `--env takes the name of a variable, without its value, and none of the bridge's own. Correct ${quote(odd.replace(/=.*/s, "="))}.`,
  );
}

export async function requireFiles(
  profile: BridgeProfile,
  { id }: StoredAccount,
  { files, folder }: Pick<Terms, "files" | "folder">,
) {
  for (const name of files)
    if ((await filesUnder(profile.db, id, name, folder ?? undefined)).length === 0)
      throw refuse(
        `${quote(name)} names no knowledge file that this rule could read. See: ${bridgeCommand(profile.folder, "identity files list")}`,
      );
}

export async function termsOf(
  profile: BridgeProfile,
  account: StoredAccount,
  options: RuleOptions,
): Promise<Terms> {
  const { senders = [], folder = null, files = [], mode = "semi", environment = [] } = options;
  if (!canSend(account))
    throw refuse(`${account.address} has no SMTP server, so no rule could answer from it.`);
  if (senders.length === 0 && folder === null)
    throw refuse("Say what the rule matches, with --from or --folder.");
  if (Math.max(senders.length, files.length, environment.length) > MOST_LISTED)
    throw refuse(
      `A rule names at most ${MOST_LISTED} senders, and as many files. Use a domain, or a folder.`,
    );
  const terms = {
    senders: [...new Set(senders.map(senderOf))],
    folder: folderOf(profile, account, folder),
    files: [...new Set(files)],
    mode,
    command: await prepareCommand(options.command),
    environment: environmentOf(environment),
    authservIds: authservIdsOf(account, options),
    ...boundsOf(options),
  };
  await requireFiles(profile, account, terms);
  return terms;
}
