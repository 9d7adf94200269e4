// The ids by which an agent knows events and Drive's files. A provider's own may be an outsider's words.

import { deriveMessageId, ID_BYTES, label, toUtf8 } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import type { Clock } from "@agentmail/protocol";
import { MailError } from "@agentmail/protocol";
import type { BridgeProfile } from "./profile.ts";
import type { Sqlite } from "./sqlite.ts";

export interface Item {
  agent: string;
  account: number;
  /** The toolset that it belongs to. */
  kind: "calendar" | "drive";
  ref: string;
}

/** The same each time, also after it has been forgotten. */
export function nameItem(
  { db, keyring, clock }: Pick<BridgeProfile, "db" | "keyring"> & { clock: Clock },
  { agent, account, kind, ref }: Item,
): string {
  const digest = nodePrimitives.hmacSha256(
    keyring.digestSecret,
    label("item-id"),
    toUtf8(JSON.stringify([account, kind, ref])),
  );
  const id = deriveMessageId(
    nodePrimitives,
    "bridged",
    { handle: agent, relay: null },
    digest.subarray(0, ID_BYTES),
  );
  db.run("insert or replace into items values (?, ?, ?, ?, ?, ?)", id, agent, account, kind, ref, clock());
  return id;
}

/** Another agent's id names nothing. */
export function findItem(db: Sqlite, agent: string, kind: Item["kind"], id: string) {
  const query = "select agent, account, kind, ref from items where id = ? and agent = ? and kind = ?";
  return db.first<Item>(query, id, agent, kind);
}

export function forgetItems(db: Sqlite, before: number): void {
  db.run("delete from items where seen_at < ?", before);
}

export const itemGone = (kind: Item["kind"]) =>
  new MailError(
    "NOT_FOUND",
    kind === "calendar"
      ? "The calendar has no event with that id. Take an id from list_events."
      : "Drive has no file with that id. Take an id from drive_list_files.",
  );
