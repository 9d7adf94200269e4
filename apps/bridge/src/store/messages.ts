// Where each message that an agent was shown lies, and the id that the agent knows it by.
import { deriveMessageId, ID_BYTES, toBase64 } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import type { Head } from "@agentmail/reader";
import type { Listed, Location } from "../providers/mail-provider.ts";
import { renameScopes } from "./scopes.ts";
import type { Sqlite } from "./sqlite.ts";

export interface KnownMessage extends Location {
  id: number;
  account: number;
  generation: string;
  identity: string;
  receivedAt: number;
  messageId: string | null;
  /** The Message-ID that its conversation began with. */
  root: string;
}

const SELECT = `select messages.id, account, folder, ref, generation, identity, received_at as receivedAt,
  message_id as messageId, root from messages`;

export const findKnown = (db: Sqlite, id: number) => db.first<KnownMessage>(`${SELECT} where id = ?`, id);

/** Another agent's id names nothing. */
export const findNamed = (db: Sqlite, agent: string, id: string) =>
  db.first<KnownMessage>(
    `${SELECT} join names on message = messages.id where names.id = ? and agent = ?`,
    id,
    agent,
  );

/** In the order in which they became known. */
export const listThread = (db: Sqlite, { account, root }: KnownMessage, limit: number) =>
  db.all<KnownMessage>(`${SELECT} where account = ? and root = ? order by id limit ?`, account, root, limit);

type Place = Pick<Listed, "folder" | "ref" | "generation" | "identity" | "receivedAt">;

export function relocate(db: Sqlite, id: number, { folder, ref, generation, identity, receivedAt }: Place) {
  db.run(
    "update messages set folder = ?, ref = ?, generation = ?, identity = ?, received_at = ? where id = ?",
    ...[folder, ref, generation, identity, receivedAt, id],
  );
}

export function followRename(db: Sqlite, account: number, path: string, newPath: string): void {
  db.run(
    `update messages set folder = ?3 || substr(folder, length(?2) + 1), generation = ''
      where account = ?1 and (folder = ?2 or substr(folder, 1, length(?2) + 1) = ?2 || '/')`,
    ...[account, path, newPath],
  );
  renameScopes(db, account, path, newPath);
}

/** A message keeps its row, and so its ids, when its folder is numbered anew. A copy has a row of its own. */
export function remember(
  db: Sqlite,
  account: number,
  place: Place,
  head: Pick<Head, "messageId" | "inReplyTo" | "references">,
): KnownMessage {
  const { folder, ref, generation, identity, receivedAt } = place;
  const twins = db.all<KnownMessage>(
    `${SELECT} where account = ? and identity = ? order by id`,
    account,
    identity,
  );
  const same = twins.find((twin) => twin.ref === ref && twin.folder === folder);
  if (same) return same;
  const renumbered = twins.find((twin) => twin.folder === folder && twin.generation !== generation);
  if (renumbered) {
    relocate(db, renumbered.id, place);
    return { ...renumbered, ref, generation, receivedAt };
  }
  const { messageId } = head;
  const root = head.references[0] ?? head.inReplyTo ?? messageId ?? identity;
  const { id } = db.run(
    "insert into messages values (null, ?, ?, ?, ?, ?, ?, ?, ?)",
    ...[account, folder, ref, generation, identity, receivedAt, messageId, root],
  );
  return { id, account, folder, ref, generation, identity, receivedAt, messageId, root };
}

/** The id is that of the envelope that delivers the message, so it is the same in the inbox and in every list. */
export function nameOf(db: Sqlite, bridge: string, agent: string, message: number) {
  const known = db.first<{ id: string; nonce: string }>(
    "select id, nonce from names where message = ? and agent = ? and bridge = ?",
    ...[message, agent, bridge],
  );
  if (known) return known;
  const random = nodePrimitives.randomBytes(ID_BYTES);
  const [id, nonce] = [
    deriveMessageId(nodePrimitives, "bridged", { handle: bridge, relay: null }, random),
    toBase64(random),
  ];
  db.run("insert into names values (?, ?, ?, ?, ?)", id, nonce, bridge, agent, message);
  return { id, nonce };
}

/** An agent with an address of its own must not learn that a thread began with other mail. */
function firstOfThread(db: Sqlite, agent: string, message: KnownMessage): KnownMessage {
  const { account, root } = message;
  const isLimited = db.first(
    "select 1 from grants where agent = ? and account = ? and address is not null",
    agent,
    account,
  );
  if (!isLimited) return listThread(db, message, 1)[0] ?? message;
  const named = `${SELECT} join names on message = messages.id where account = ? and root = ? and agent = ? order by names.rowid limit 1`;
  return db.first<KnownMessage>(named, account, root, agent) ?? message;
}

export function idsOf(db: Sqlite, bridge: string, agent: string, message: KnownMessage) {
  const first = firstOfThread(db, agent, message);
  return { id: nameOf(db, bridge, agent, message.id).id, thread_id: nameOf(db, bridge, agent, first.id).id };
}
