// Keeps exactly one copy of a sent message in Sent.

import { pause } from "../../platform/loop.ts";
import type { Listed } from "../mail-provider.ts";
import { append, transfer } from "./changes.ts";
import type { Connection } from "./connection.ts";
import type { Dialer } from "./dialer.ts";
import { closedError } from "./faults.ts";
import type { Folders } from "./folders.ts";
import { findById } from "./messages.ts";
import type { Pool } from "./pool.ts";

const KNOWN_TO_FILE = /(^|\.)(gmail|googlemail|office365|outlook)\.com$/i;
const RECENT = 20;

export function sentCopies({ account, timing, closing }: Dialer, pool: Pool, folders: Folders) {
  let filesOwn = account.filesOwnSent ?? (KNOWN_TO_FILE.test(account.smtp?.host ?? "") || undefined);
  const underWay = new Map<string, Promise<void>>();

  async function copiesOf(connection: Connection, messageId: string) {
    const sent = await folders.open(connection, await folders.ensure(connection, "sent"));
    return findById(sent, messageId, await sent.recent(RECENT));
  }

  /** If the provider files its own after all, ours goes to Trash, and later messages wait for the provider's. */
  async function yieldToLateCopy(ours: Listed, messageId: string): Promise<void> {
    for (const milliseconds of timing.awaitLateCopy) {
      if (!(await pause(milliseconds, closing))) return;
      const isSettled = await pool
        .use("bulk", async (connection) => {
          const copies = await copiesOf(connection, messageId);
          if (!copies.some(({ listed }) => listed.ref === ours.ref)) return true;
          if (copies.length === 1) return false;
          filesOwn = true;
          // On Gmail the two may be one message, and Trash would take both. It merges them by itself.
          if (!connection.isGmail)
            await transfer(connection, folders, [ours], await folders.ensure(connection, "trash"), "move");
          return true;
        })
        // Nobody waits for this, and a second copy does no harm.
        .catch(() => false);
      if (isSettled) return;
    }
  }

  async function file(raw: Uint8Array, messageId: string): Promise<void> {
    for (const milliseconds of filesOwn ? timing.awaitOwnCopy : []) {
      if ((await pool.use("live", (connection) => copiesOf(connection, messageId))).length > 0) return;
      if (!(await pause(milliseconds, closing))) throw closedError();
    }
    const ours = await pool.use("live", async (connection) => {
      if ((await copiesOf(connection, messageId)).length > 0) return null;
      return append(connection, folders, await folders.ensure(connection, "sent"), raw, ["\\Seen"]);
    });
    if (ours && filesOwn !== false) void yieldToLateCopy(ours, messageId);
  }

  return {
    fileSent(raw: Uint8Array, messageId: string): Promise<void> {
      const filing =
        underWay.get(messageId) ?? file(raw, messageId).finally(() => underWay.delete(messageId));
      underWay.set(messageId, filing);
      return filing;
    },
    findSent: (messageId: string) =>
      pool.use("live", async (connection) =>
        (await folders.withRole(connection, "sent"))
          ? (await copiesOf(connection, messageId))[0]?.listed
          : undefined,
      ),
  };
}
