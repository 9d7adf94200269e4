import { insertLoginLink, transactEvenWhenFull } from "@agentmail/db";
import { formatTime, type LoginLinkResponse, MailError, MINUTE } from "@agentmail/protocol";
import { namedAccount } from "../admin/named-account.ts";
import { author, type Relay } from "../relay.ts";
import { LIFE_MS } from "./lifetimes.ts";
import { newToken } from "./secrets.ts";

export const deadLink = () =>
  new MailError(
    "UNAUTHORIZED",
    `This link has been used, or is over ${LIFE_MS.link / MINUTE} minutes old. Make another with: agentmail login-link`,
  );

/** For the named account, made if missing, or with no name the relay owner's. */
export async function issueLoginLink(
  relay: Relay,
  actor: string,
  account?: string,
): Promise<LoginLinkResponse> {
  const { token, hash } = newToken(relay);
  const by = author(relay, actor);
  const expiresAt = by.now + LIFE_MS.link;
  await transactEvenWhenFull(relay.db, async (tx) => {
    const accountId = await namedAccount(tx, by, account);
    await insertLoginLink(tx, by, { hash, accountId, expiresAt });
  });
  return { url: `${relay.settings.publicUrl}/link#${token}`, expires_at: formatTime(expiresAt) };
}
