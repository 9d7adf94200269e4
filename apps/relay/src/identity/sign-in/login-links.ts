import {
  type Account,
  type Author,
  auditAsOwner,
  type Database,
  findTokenExpiry,
  insertLoginLink,
  transactEvenWhenFull,
} from "@agentmail/db";
import {
  formatTime,
  type LoginLinkResponse,
  MailError,
  MINUTE,
  quote,
  unauthorized,
} from "@agentmail/protocol";
import { author, type Relay } from "../../platform/relay.ts";
import { findOrMake } from "../attempt.ts";
import { existingAccount, namedAccount } from "../named-account.ts";
import { LIFE_MS } from "./lifetimes.ts";
import { newToken } from "./secrets.ts";

export const deadLink = () =>
  unauthorized(
    `This link has been used, or is over ${LIFE_MS.link / MINUTE} minutes old. The relay's owner can make another, on the Relay page or with: agentmail login-link`,
  );

const unknownAccount = (name = "") =>
  new MailError(
    "NOT_FOUND",
    `No account is named ${quote(name)}. Check the spelling on the dashboard's Relay page. To make that account, add --create to the command, or "create": true to the request.`,
  );

async function issue(
  relay: Relay,
  by: Author,
  identify: (tx: Database) => Promise<string>,
  seed?: Uint8Array,
): Promise<LoginLinkResponse> {
  const { token, hash } = newToken(relay, seed);
  const make = () =>
    transactEvenWhenFull(relay.db, async (tx) => {
      const expiresAt = by.now + LIFE_MS.link;
      await insertLoginLink(tx, by, { hash, accountId: await identify(tx), expiresAt });
      return expiresAt;
    });
  const expiresAt = await findOrMake(() => findTokenExpiry(relay.db, "link", hash), make);
  return { url: `${relay.settings.publicUrl}/link#${token}`, expires_at: formatTime(expiresAt) };
}

/** For the named account, or with no name the relay owner's. */
export function issueLoginLink(relay: Relay, actor: string, account?: string, { create = false } = {}) {
  const by = author(relay, actor);
  return issue(relay, by, async (tx) => {
    const accountId = await (create ? namedAccount : existingAccount)(tx, by, account);
    if (!accountId) throw unknownAccount(account);
    return accountId;
  });
}

/** Made by the relay's owner in the dashboard, so it shows in their activity as well as in the account's. */
export function issueOwnersLink(relay: Relay, by: Author, { id, isOwner }: Account, seed: Uint8Array) {
  async function identify(tx: Database): Promise<string> {
    if (!isOwner) await auditAsOwner(tx, by, { action: "oversight.link", target: id });
    return id;
  }
  return issue(relay, by, identify, seed);
}
