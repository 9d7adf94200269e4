// Which agents may do what, and the keys that the bridge holds them to.
import { fromBase64, type Pin, type PublicKeys, toBase64 } from "@agentmail/crypto";
import type { Toolset } from "@agentmail/protocol";
import type { Sqlite } from "./sqlite.ts";

export interface Grant {
  agent: string;
  account: number;
  toolsets: Toolset[];
  /** As `addressKey` spells it. The agent has only the mail to and from this address, and writes as it. */
  address: string | null;
}

export type PinnedAgent = Pin & PublicKeys & { handle: string };

/** By account, so that an agent's first is its default. */
export function listGrants(db: Sqlite): Grant[] {
  return db
    .all<Omit<Grant, "toolsets"> & { toolsets: string }>("select * from grants order by account, agent")
    .map((row) => ({ ...row, toolsets: JSON.parse(row.toolsets) }));
}

export function saveGrant(db: Sqlite, grant: Grant): void {
  const { agent, account, toolsets, address } = grant;
  const earlier = listGrants(db).find((held) => held.agent === agent && held.account === account);
  // The mail that is queued for it may not be its own any more.
  if (address && address !== earlier?.address) deleteGrant(db, grant);
  db.run(
    "insert or replace into grants values (?, ?, ?, ?)",
    agent,
    account,
    JSON.stringify(toolsets),
    address,
  );
}

export function deleteGrant(db: Sqlite, { agent, account }: Pick<Grant, "agent" | "account">): void {
  db.run("delete from grants where agent = ? and account = ?", agent, account);
  db.run(
    "delete from outbox where agent = ? and (select account from messages where id = message) = ?",
    agent,
    account,
  );
}

export function findPinned(db: Sqlite, handle: string): PinnedAgent | undefined {
  const row = db.first<{ pin: string }>("select pin from agents where handle = ?", handle);
  if (!row) return undefined;
  const { keyId, encPub, signPub, ...rest } = JSON.parse(row.pin);
  return {
    ...rest,
    handle,
    keyId: fromBase64(keyId),
    encPub: fromBase64(encPub),
    signPub: fromBase64(signPub),
  };
}

export function savePinned(db: Sqlite, { handle, epoch, distrusted, keyId, encPub, signPub }: PinnedAgent) {
  const pin = {
    epoch,
    distrusted,
    keyId: toBase64(keyId),
    encPub: toBase64(encPub),
    signPub: toBase64(signPub),
  };
  db.run(
    "insert into agents values (?, ?) on conflict do update set pin = excluded.pin",
    handle,
    JSON.stringify(pin),
  );
}
