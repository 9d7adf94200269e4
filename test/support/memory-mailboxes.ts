// Mailboxes on a post office that keeps its copies in a list. It checks nothing, and a test may make it lie.
import { createKeyring, decodeHeader, fingerprintOf, publishEpoch } from "@agentmail/crypto";
import { nodePrimitives as primitives } from "@agentmail/crypto/node";
import { acknowledgementOf, callTool } from "@agentmail/mailbox";
import { toolClient } from "./tool-client.ts";

export const RELAY_ID = "ab".repeat(16);

const FOLDERS = {
  all: () => true,
  inbox: (copy) => !copy.outgoing,
  unread: (copy) => copy.unread,
  sent: (copy) => copy.outgoing,
  awaiting: (copy) => copy.outgoing && copy.awaits?.length > 0,
  thread: (copy, { threadId }) => copy.threadId === threadId,
};

function postOfficeOf(world, handle) {
  const own = () => world.copies.filter((copy) => copy.handle === handle).reverse();
  const find = (id) => own().find((copy) => copy.id === id);
  const handOut = ({ handle: _, parts, ...copy }) => ({
    ...copy,
    summary: parts[0],
    bodyBytes: parts[1].length,
  });
  return {
    lookUp: async ({ handles }) => handles.flatMap((name) => world.directory.get(name) ?? []),
    async deliver({ envelope: { parts, recipientKeys, senderKey, ...head } }) {
      const header = decodeHeader(head.header);
      const file = (holder, sealedKey, outgoing) =>
        world.copies.push({
          ...{ handle: holder, id: header.id, threadId: header.threadId, from: handle, outgoing },
          ...{ seq: world.copies.length + 1, receivedAt: world.now, readAt: null, unread: !outgoing },
          ...{
            awaits: null,
            task: null,
            trust: outgoing ? "own" : "unknown",
            trimmed: null,
            keep: false,
            size: 0,
          },
          ...{ head: { ...head }, parts: [...parts], sealedKey },
        });
      file(handle, senderKey, true);
      for (const [at, recipient] of header.recipients.entries())
        file(recipient.handle, recipientKeys[at], false);
      return acknowledgementOf(header, false);
    },
    list: async ({ folder, limit, before }) =>
      own()
        .filter((copy) => FOLDERS[folder.name](copy, folder) && (!before || copy.seq < before.seq))
        .slice(0, limit)
        .map(handOut),
    fetch: async ({ id }) => (find(id) ? handOut(find(id)) : null),
    fetchBodies: async ({ ids }) => ids.filter(find).map((id) => [id, find(id).parts[1]]),
    fetchAttachment: async ({ id, position }) => find(id)?.parts[2 + position] ?? null,
    fetchPresence: async () => [],
    fetchReceipts: async () => [],
    async mark({ ids, as }) {
      for (const copy of ids.map(find))
        Object.assign(copy, { unread: false, readAt: as === "read" ? world.now : null });
      return null;
    },
    inboxState: async () => ({
      ...{ unread: own().filter(FOLDERS.unread).length, latest: null, refusal: null, decisions: [] },
      ...{
        tasks: 0,
        unheardTasks: 0,
        usedBytes: 0,
        strangerBytes: 0,
        quotaBytes: 1_000_000,
        sentToday: 0,
        dailyLimit: 0,
      },
    }),
    bridgeGrant: async () => null,
  };
}

/** Each agent keeps its own keys and pins, as under local custody. Its `postOffice` takes other methods. */
export function memoryMailboxes(...handles) {
  const world = { now: Date.UTC(2030, 0, 15, 12), copies: [], directory: new Map() };

  /** A second agent under one handle takes the first one's place in the directory. */
  function agent(handle) {
    const keyring = createKeyring(primitives);
    const epochs = [publishEpoch({ handle, relay: RELAY_ID }, keyring)];
    const profile = { displayName: null, description: null, custody: "local", createdAt: 0, deleted: false };
    world.directory.set(handle, { handle, epochs, ...profile });
    const pins = new Map();
    const postOffice = postOfficeOf(world, handle);
    const mailbox = {
      ...{ handle, relay: RELAY_ID, domains: { current: "agentmail", former: [] }, postOffice, primitives },
      keychain: { custody: "local", use: async () => keyring, peek: async () => keyring },
      pins: { fetch: async () => new Map(pins), move: async (peer, _, pin) => void pins.set(peer, pin) },
      aliases: async () => new Map(),
      clock: () => world.now,
      reportFault(error) {
        throw error;
      },
    };
    const about = {
      ...{ handle, address: `${handle}@agentmail`, fingerprint: fingerprintOf(keyring.current.keyId) },
      postOffice,
      copyOf: (id) => world.copies.findLast((copy) => copy.handle === handle && copy.id === id),
    };
    return toolClient({ ...about, mailbox }, async (name, args) =>
      JSON.stringify(await callTool(mailbox, name, args)),
    );
  }
  return Object.assign(world, { agent }, Object.fromEntries(handles.map((name) => [name, agent(name)])));
}
