import { CryptoError } from "@agentmail/crypto";
import {
  deleteCopy,
  fetchAttachment,
  fetchBodies,
  fetchInboxState,
  fetchReceipts,
  findCopy,
  type InboxRow,
  listCopies,
  listReachable,
  lookUpAgents,
  markCopies,
  refusalOf,
} from "@agentmail/db";
import {
  type BridgeGrant,
  ECHO_HANDLE,
  MailError,
  type PostOffice,
  type WireRequest,
} from "@agentmail/protocol";
import { redeemApproval } from "../approvals/execute.ts";
import { gateFor, holdMessage } from "../approvals/gate.ts";
import { grantOf, relayCall } from "../bridges/calls.ts";
import { type Caller, requireStillAllowed } from "../http/authenticate.ts";
import { author, type Relay } from "../relay.ts";
import { findDecisions, waitForCopies } from "../waiting/wait.ts";
import { recall, storeEnvelope } from "./deliver.ts";
import { answerAsEcho } from "./echo.ts";

/** The post office on the relay's database, for one request of one agent. */
export function hostedPostOffice(relay: Relay, caller: Caller): PostOffice {
  const { db } = relay;
  const { handle, actor } = caller;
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

  async function store({ envelope, idempotency, expectsReply }: WireRequest<"deliver">) {
    const stored = await storeEnvelope(relay, actor, envelope, { idempotency, expectsReply });
    if (!stored || stored.replay) return stored;
    const recipients = [...stored.to, ...stored.cc];
    if (recipients.includes(ECHO_HANDLE)) {
      // The message is committed, whatever becomes of the answer.
      await answerAsEcho(relay, envelope).catch((error) =>
        error instanceof MailError || error instanceof CryptoError
          ? caller.log.info("echo.refused")
          : caller.log.fault("echo.failed", error),
      );
    }
    // Writing to a stranger takes its mail out of the strangers' share.
    if (
      caller.counters.strangerBytes > 0 ||
      recipients.includes(ECHO_HANDLE) ||
      recipients.includes(handle)
    ) {
      inbox = null;
    }
    return stored;
  }

  return {
    lookUp: (handles) => lookUpAgents(db, handles),
    recall: (idempotency) => recall(relay, handle, idempotency),

    async deliver(envelope, idempotency, expectsReply) {
      await requireStillAllowed(relay, caller);
      return (await gateFor(relay, caller, envelope)) ?? store({ envelope, idempotency, expectsReply });
    },
    hold: (message) => holdMessage(relay, caller, message),
    async redeem(id) {
      await requireStillAllowed(relay, caller);
      return redeemApproval(relay, caller, id, store);
    },

    bridgeGrant,
    async callBridge(call) {
      await requireStillAllowed(relay, caller);
      return relayCall(relay, caller, await bridgeGrant(), call);
    },

    list: (folder, limit, before) => listCopies(db, handle, folder, limit, before),
    async wait(awaited, limit, seconds, signal) {
      const found = await waitForCopies(relay, caller, { ...awaited, limit }, seconds, signal);
      // A number that brought no mail may be a refusal's. Mail is not kept waiting for a second look.
      if (found.copies.length === 0 && found.lastSeq !== inbox?.counters.lastSeq) inbox = null;
      return found;
    },
    fetchAttachment: async (id, position) => (await fetchAttachment(db, handle, id, position)) ?? null,
    listReachable: (group, page) => listReachable(db, caller, group, page),
    fetch: async (id) => (await findCopy(db, handle, id)) ?? null,
    fetchBodies: async (ids) =>
      new Map((await fetchBodies(db, handle, ids)).map(({ id, body }) => [id, body])),
    fetchReceipts: (ids) => fetchReceipts(db, handle, ids),

    async mark(ids, as) {
      await changeInbox(() => markCopies(db, author(relay, actor), { handle, ids, read: as === "read" }));
    },
    delete: (id) => changeInbox(() => deleteCopy(db, author(relay, actor), handle, id)),

    async inboxState() {
      const { counters, latest } = inbox ?? (await fetchInboxState(db, handle));
      const decisions = caller.hasUnheard ? await findDecisions(relay, handle, { limit: 5 }) : [];
      const quotaBytes = counters.quotaBytes ?? relay.settings.quotaBytes;
      return { ...counters, latest, decisions, quotaBytes, refusal: refusalOf(counters) };
    },
  };
}
