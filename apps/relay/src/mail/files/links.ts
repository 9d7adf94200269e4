// A link's address holds a secret. The database has its hash, and what the link is for encrypted under it.
import { fromUtf8, KEY_BYTES, label, NONCE_BYTES, toBase64Url, toUtf8 } from "@agentmail/crypto";
import { findFileLink, findKeyHolder, insertFileLink } from "@agentmail/db";
import type { LinkPurpose, Mailbox } from "@agentmail/mailbox";
import { LIMITS, type Log, MailError, MINUTE, unexpired } from "@agentmail/protocol";
import { type Caller, hasEnded, type KeyCaller, pauseOrSuspension } from "../../identity/authenticate.ts";
import { checkedLookUp } from "../../platform/monitoring/newer-schema.ts";
import type { Relay } from "../../platform/relay.ts";

const LIFE_MS = LIMITS.linkMinutes * MINUTE;
/** Each link's key encrypts once. */
const NONCE = new Uint8Array(NONCE_BYTES);
/** It stands for the format's version too. */
const SEALING_LABEL = label("file-link-key", 2);
const NAMING_LABEL = label("file-link-name", 2);

const keysOf = ({ primitives }: Relay, secret: string) => ({
  hash: primitives.hmacSha256(NAMING_LABEL, toUtf8(secret)),
  key: primitives.hmacSha256(SEALING_LABEL, toUtf8(secret)),
});

export function linksFor(relay: Relay, { apiKeyId }: KeyCaller): NonNullable<Mailbox["links"]> {
  const { db, primitives, settings } = relay;
  return async (purpose) => {
    const secret = toBase64Url(primitives.randomBytes(KEY_BYTES));
    const { hash, key } = keysOf(relay, secret);
    const sealed = primitives.encrypt(key, NONCE, hash, toUtf8(JSON.stringify(purpose)));
    const expiresAt = relay.clock() + LIFE_MS;
    await insertFileLink(db, { hash, apiKeyId, sealed, expiresAt });
    return { url: `${settings.publicUrl}/v1/files/${secret}`, expiresAt };
  };
}

const noSuchLink = () =>
  new MailError(
    "NOT_FOUND",
    `This link is wrong or over ${LIMITS.linkMinutes} minutes old, or the API key that made it is revoked. Ask for a new one.`,
  );

/** The link, and the agent in whose name it acts. */
export async function followLink(relay: Relay, secret: string, log: Log) {
  const { db, primitives, clock } = relay;
  const { hash, key } = keysOf(relay, secret);
  const link = await findFileLink(db, hash, unexpired(clock(), LIFE_MS));
  const purpose = link && primitives.decrypt(key, NONCE, hash, link.sealed);
  if (!link || !purpose) throw noSuchLink();
  const { keyHash } = link;

  async function findHolder() {
    const holder = await checkedLookUp(relay, findKeyHolder(db, keyHash));
    if (!holder || hasEnded(relay, holder)) throw noSuchLink();
    const refusal = pauseOrSuspension(holder);
    if (refusal) throw refusal;
    return { ...holder, confirmedAt: clock() };
  }
  const holder = await findHolder();
  const caller: Caller = {
    ...holder,
    actor: `${holder.expiresAt === null ? "key" : "app"}:${holder.apiKeyId}`,
    log,
    reconfirm: async () => Boolean(Object.assign(caller, await findHolder())),
  };
  return { hash, caller, purpose: JSON.parse(fromUtf8(purpose)) as LinkPurpose };
}
