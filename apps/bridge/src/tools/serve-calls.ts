// The bridge's end of a live call. Nothing in one is believed on the relay's word.
import {
  CryptoError,
  decodeHeader,
  type Envelope,
  type Header,
  type Name,
  sameBytes,
  verifyEnvelope,
} from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { jsonBytes, liveCall, openJson, sealJson } from "@agentmail/mailbox";
import { forbidden, LIMITS, MINUTE, noBridge } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import { agentKeyChanged, followAgent, lookUpAgent } from "../core/relay/agents.ts";
import { senderOf } from "../core/relay/link.ts";
import { pause, retryDelay } from "../platform/loop.ts";
import { findPinned, type PinnedAgent } from "../store/grants.ts";
import { onlyReads, runTool, toRefusal } from "./run-tool.ts";

const WAIT_SECONDS = 25;
const TOLERANCE_MS = LIMITS.clockToleranceMinutes * MINUTE;
/** A relay holds each agent to far fewer. One that does not must not exhaust this machine. */
const MOST_AT_ONCE = 64;
const ANSWER_ATTEMPTS = 3;
const QUICK_MS = 60;

async function callerOf(bridge: Bridge, { sender }: Header): Promise<PinnedAgent> {
  const pinned = findPinned(bridge.db, sender.handle);
  if (!pinned) throw noBridge();
  const agent = sameBytes(pinned.keyId, sender.keyId) ? pinned : await followAgent(bridge, sender.handle);
  if (sameBytes(agent.keyId, sender.keyId)) return agent;
  throw agentKeyChanged(bridge.folder, sender.handle);
}

/** A call is good only for minutes, and its id is kept for longer. */
function spendCall({ db, clock }: Bridge, { id, sentAt }: Header): void {
  if (Math.abs(sentAt - clock()) > TOLERANCE_MS)
    throw forbidden(
      `The call's time is over ${LIMITS.clockToleranceMinutes} minutes from the bridge's. Have the clocks set right.`,
    );
  if (db.run("insert or ignore into calls values (?, ?)", id, sentAt).changes === 0)
    throw forbidden("The bridge has had this very call before. Make a new one.");
}

export function forgetCalls({ db, clock }: Bridge): void {
  db.run("delete from calls where sent_at < ?", clock() - 12 * TOLERANCE_MS);
}

function openCall(bridge: Bridge, own: Name, agent: PinnedAgent, envelope: Envelope) {
  const verified = verifyEnvelope(nodePrimitives, envelope, agent);
  if (verified.header.kind !== "call") throw new CryptoError("MALFORMED", "it is no call");
  const sealedKey = envelope.recipientKeys[0] ?? new Uint8Array();
  const call = openJson(envelope, verified.openAsRecipient(own, bridge.keyring, sealedKey), liveCall);
  const spend = () => spendCall(bridge, verified.header);
  // A read that is replayed after a power cut changes nothing, and is answered to its agent alone.
  if (onlyReads(call.tool)) bridge.db.withoutFlushing(spend);
  else spend();
  return call;
}

async function answerCall(bridge: Bridge, envelope: Envelope, signal: AbortSignal): Promise<void> {
  const { relay } = bridge;
  const from = await senderOf(bridge);
  const header = decodeHeader(envelope.header);
  const { id, sender } = header;
  const take = () => relay("take", { id }).catch(() => false);
  // A quick answer says as much.
  const taking = setTimeout(take, QUICK_MS);
  let agent: PinnedAgent | undefined;
  let reply: object;
  try {
    agent = await callerOf(bridge, header);
    const call = openCall(bridge, from, agent, envelope);
    // Its caller may have been told that the bridge is offline, and that nothing was done.
    if (!onlyReads(call.tool) && !(await take())) return;
    const result = await runTool(bridge, agent, call);
    // A picture goes to a model as an image, and so takes none of the room for text.
    if (jsonBytes({ result: { ...result, image: undefined } }) > LIMITS.resultBytes)
      throw new Error("expected a result that fits");
    reply = { result };
  } catch (error) {
    reply = { error: toRefusal(bridge, error).toJSON() };
  } finally {
    clearTimeout(taking);
  }
  // A key that is not pinned is told only why it is refused.
  const keys = agent ?? (await lookUpAgent(relay, sender.handle))?.history.find(sender.keyId);
  if (!keys) return;
  const to = { handle: sender.handle, role: "to", keyId: keys.keyId, encPub: keys.encPub } as const;
  const parcel = { kind: "result", from, to, answers: id } as const;
  const sealed = sealJson(nodePrimitives, { ...parcel, sentAt: bridge.clock() }, reply).envelope;
  for (let attempt = 1; ; attempt++) {
    try {
      await relay("answer", { id, envelope: sealed });
      return;
    } catch (error) {
      if (attempt === ANSWER_ATTEMPTS || !(await pause(retryDelay(attempt), signal))) throw error;
    }
  }
}

/** Until the signal aborts, and the calls under way have ended. */
export async function serveCalls(bridge: Bridge, signal: AbortSignal): Promise<void> {
  const open = new Set<Promise<void>>();
  for (let failures = 0; !signal.aborted; ) {
    const askedAt = performance.now();
    const { calls, hasNews } = await bridge
      .relay("next", { seconds: WAIT_SECONDS }, signal)
      .catch(() => ({ calls: [], hasNews: false }));
    if (hasNews) bridge.wakeRequestLoops();
    for (const envelope of calls.slice(0, MOST_AT_ONCE - open.size)) {
      const answering = answerCall(bridge, envelope, signal)
        .catch((error) => bridge.log.fault("call.unanswered", error))
        .finally(() => open.delete(answering));
      open.add(answering);
    }
    // An empty answer that comes early is a relay that is away or stopping.
    const isFailure = calls.length === 0 && !hasNews && performance.now() - askedAt < 2_000;
    failures = isFailure ? failures + 1 : 0;
    if (failures === 1) bridge.reportSoon();
    // A relay that is back should find its bridge soon.
    if (isFailure) await pause(Math.min(retryDelay(failures), 5_000), signal);
  }
  await Promise.all(open);
}
