import { CryptoError } from "@agentmail/crypto";
import {
  countUnheardFailures,
  deleteCopies,
  fetchAttachment,
  fetchBodies,
  fetchInboxState,
  findCopy,
  hearDecisions,
  hearFailures,
  hearTaskChanges,
  type InboxRow,
  listCopies,
  listReachable,
  listTasks,
  markCopies,
  refusalOf,
  updateCopy,
} from "@agentmail/db";
import {
  type BridgeGrant,
  ECHO_HANDLE,
  isRemote,
  LIMITS,
  lately,
  MailError,
  MINUTE,
  outOfScope,
  type PostOffice,
} from "@agentmail/protocol";
import { type Caller, requireStillAllowed } from "../../identity/authenticate.ts";
import { limitsOf } from "../../platform/mailbox-limits.ts";
import { author, type Relay } from "../../platform/relay.ts";
import { redeemApproval } from "../approvals/execute.ts";
import { gateFor, holdMessage } from "../approvals/gate.ts";
import { grantOf, relayCall } from "../bridges/calls.ts";
import { awaitAction } from "../federation/await-action.ts";
import { lookUpRemote } from "../federation/directory.ts";
import { fileOperations } from "../files/store.ts";
import { lookUpFor } from "../human/principal.ts";
import { presenceOf, waitingHolders } from "../presence.ts";
import { updateTask } from "../tasks/update.ts";
import { wakeForTasks } from "../tasks/wake.ts";
import { findDecisions, waitForCopies } from "../wait.ts";
import { acknowledge, deliver, recall, type Sending } from "./deliver.ts";
import { answerAsEcho } from "./echo.ts";
import { receiptsOf } from "./receipts.ts";
import { listTeam } from "./team.ts";

/** For this long, a request that came to nothing ends each wait until its agent has asked why. */
const REMINDING_MS = 15 * MINUTE;

/** For a key that may not learn what has arrived. */
const NOTHING_RECEIVED = {
  ...{ unread: 0, latest: null, tasks: 0, unheardTasks: 0, undelivered: 0, decisions: [] },
  ...{ usedBytes: 0, strangerBytes: 0, refusal: null, lastSeq: 0 },
};

export interface HostedPostOffice extends PostOffice {
  /** Delivers without asking whether the caller may. */
  store(sending: Sending): ReturnType<typeof deliver>;
  /** The same, with a refusal thrown. */
  send(sending: Sending): Promise<ReturnType<typeof acknowledge>>;
}

/** The post office on the relay's database, for one request of one agent. */
export function hostedPostOffice(relay: Relay, caller: Caller): HostedPostOffice {
  const { db } = relay;
  const { handle, actor } = caller;
  const isOnlyLooking = caller.isOwnerActing || caller.scope === "read";
  // As of the request's start, until the request itself changes the inbox.
  let inbox: InboxRow | null = caller;

  let grant: Promise<BridgeGrant | null> | undefined;
  function bridgeGrant(): Promise<BridgeGrant | null> {
    grant ??= grantOf(relay, caller);
    return grant;
  }

  async function changeInbox<Result>(write: () => Promise<Result>): Promise<Result> {
    const result = await relay.mailboxQueue.run([handle], write);
    inbox = null;
    return result;
  }

  function requireMayAct({ taskAction }: { taskAction?: unknown }): void {
    if (taskAction && caller.scope === "send") throw outOfScope(caller.scope);
  }

  async function store(sending: Sending) {
    const delivered = await deliver(relay, actor, sending);
    ({ inbox } = delivered);
    caller.hasUnheard = delivered.hasUnheard;
    const { outcome, header } = delivered;
    if (outcome === "stored" && header.recipients.some((recipient) => recipient.handle === ECHO_HANDLE)) {
      // The message is committed, whatever becomes of the answer.
      await answerAsEcho(relay, sending.envelope).catch((error) =>
        error instanceof MailError || error instanceof CryptoError
          ? caller.log.info("echo.refused")
          : caller.log.fault("echo.failed", error),
      );
      inbox = null;
    }
    return delivered;
  }
  async function send(sending: Sending) {
    const stored = acknowledge(relay, await store(sending), sending.idempotency);
    if (stored && sending.taskAction && [...stored.to, ...stored.cc].some(isRemote)) {
      await awaitAction(relay, handle, { noteId: stored.id });
      inbox = null;
    }
    return stored;
  }

  return {
    store,
    send,
    async lookUp({ handles, afresh }) {
      if (!handles.some(isRemote)) return lookUpFor(relay, caller.accountId, handles);
      const [here, elsewhere] = await Promise.all([
        lookUpFor(
          relay,
          caller.accountId,
          handles.filter((name) => !isRemote(name)),
        ),
        lookUpRemote(relay, caller, handles.filter(isRemote), afresh),
      ]);
      return [...here, ...elsewhere];
    },
    recall: ({ idempotency }) => recall(relay, handle, idempotency),

    async deliver(upload) {
      requireMayAct(upload);
      await requireStillAllowed(relay, caller);
      return (await gateFor(relay, caller, upload.envelope)) ?? send(upload);
    },
    async hold(message) {
      requireMayAct(message);
      return holdMessage(relay, caller, message);
    },
    async redeem(request) {
      await requireStillAllowed(relay, caller);
      return redeemApproval(relay, caller, request, send);
    },

    bridgeGrant,
    async callBridge({ envelope }) {
      await requireStillAllowed(relay, caller);
      return relayCall(relay, caller, await bridgeGrant(), envelope);
    },

    list: ({ folder, limit, before }) => listCopies(db, handle, folder, limit, before),
    async wait({ awaited, limit, seconds }, signal) {
      const found = await waitForCopies(relay, caller, { ...awaited, limit }, seconds, signal);
      // A number that brought no mail may be a refusal's. Mail is not kept waiting for a second look.
      if (found.copies.length === 0 && found.lastSeq !== inbox?.counters.lastSeq) inbox = null;
      return found;
    },
    fetchAttachment: async ({ id, position }) => (await fetchAttachment(db, handle, id, position)) ?? null,
    listReachable: ({ group, page }) => listReachable(db, relay.domains, caller, group, page),
    fetch: async ({ id }) => (await findCopy(db, handle, id)) ?? null,
    fetchBodies: async ({ ids }) => (await fetchBodies(db, handle, ids)).map(({ id, body }) => [id, body]),
    listTeam: () => listTeam(relay, caller),
    fetchPresence: ({ handles }) =>
      presenceOf(
        relay,
        caller.accountId,
        caller.isolated ? handles.filter((other) => other === handle) : handles,
      ),
    fetchReceipts: ({ ids }) => receiptsOf(relay, handle, ids),

    async mark({ ids, as }) {
      if (caller.scope === "read") return null;
      const receipts = await changeInbox(() =>
        markCopies(db, author(relay, actor), { handle, ids, read: as === "read" }),
      );
      if (receipts > 0) relay.onOutboxQueued();
      return null;
    },
    async update({ id, unread = null, keep = null }) {
      const quota = limitsOf(relay.settings, caller, caller.counters).quotaBytes;
      const update = { handle, id, unread, keep, mostKept: LIMITS.keptMessages, quota };
      const outcome = await changeInbox(() => updateCopy(db, author(relay, actor), update));
      if (unread === false && relay.domains.public) relay.onOutboxQueued();
      return outcome;
    },
    async delete({ ids }) {
      const by = author(relay, actor);
      const outcomes = await changeInbox(() => deleteCopies(db, by, { handle, ids }));
      await wakeForTasks(relay, by.now);
      return outcomes;
    },

    ...fileOperations(relay, caller),

    async updateTask(request) {
      await requireStillAllowed(relay, caller);
      const updated = await updateTask(relay, caller, request);
      inbox = null;
      return updated;
    },
    async listTasks(page) {
      const rows = await listTasks(db, handle, page);
      const listings = rows.map(({ listing }) => listing);
      const waiting = await waitingHolders(relay, caller.accountId, listings);
      for (const listing of listings) {
        if (waiting.has(listing.holder)) listing.holderLastSeenAt = relay.clock();
        if (caller.isolated) listing.holderLastSeenAt = null;
      }
      return rows;
    },
    async hearTasks({ seqs }) {
      if (!isOnlyLooking) await changeInbox(() => hearTaskChanges(db, handle, seqs));
      return null;
    },

    async hearDecisions({ seqs }) {
      if (!isOnlyLooking) await hearDecisions(db, handle, seqs, lately(relay.clock(), REMINDING_MS));
      return null;
    },

    async hearUndelivered({ seqs }) {
      if (!isOnlyLooking) await hearFailures(db, handle, seqs);
      return null;
    },

    async inboxState() {
      const { counters, latest } = inbox ?? (await fetchInboxState(db, handle));
      const decisions = caller.hasUnheard ? await findDecisions(relay, handle, { limit: 5 }) : [];
      const undelivered = caller.hasUnheard ? await countUnheardFailures(db, handle) : 0;
      const limits = limitsOf(relay.settings, caller, counters);
      const sentToday =
        counters.sendDay === new Date(relay.clock()).toISOString().slice(0, 10) ? counters.sends : 0;
      const state = {
        ...counters,
        latest,
        decisions,
        undelivered,
        ...limits,
        sentToday,
        refusal: refusalOf(counters),
      };
      return caller.scope === "send" ? { ...state, ...NOTHING_RECEIVED } : state;
    },
  };
}
