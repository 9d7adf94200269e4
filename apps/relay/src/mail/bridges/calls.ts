// Live calls, which pass from an agent to its bridge and back through a table, so that the two may be at different relays.
import { decodeHeader, type Envelope, fromUtf8, toUtf8 } from "@agentmail/crypto";
import {
  answerCall,
  collectResult,
  findBridgeGrant,
  forgetCall,
  insertCall,
  offerCalls,
  withdrawCall,
} from "@agentmail/db";
import { type BridgeGrant, envelopeJson, LIMITS, MailError, MINUTE, noBridge } from "@agentmail/protocol";
import * as z from "zod";
import type { Caller } from "../../identity/authenticate.ts";
import type { Relay } from "../../platform/relay.ts";
import { NO_SEQ } from "../../platform/wakeups/wakeups.ts";

/** A bridge that has not taken a call by then counts as offline. Its caller hears so within two seconds. */
const PICK_UP_MS = 1_700;
/** These matter only where hints do not arrive: between relays behind a transaction pooler, and on Workers. */
const POLL_MS = { calls: 400, firstResult: 20, result: 400 };
const RECONFIRM_MS = 5_000;
const CALLS_PER_OFFER = 8;

const encode = (envelope: Envelope) => toUtf8(JSON.stringify(z.encode(envelopeJson, envelope)));
const decode = (stored: Uint8Array): Envelope => envelopeJson.parse(JSON.parse(fromUtf8(stored)));

/** An agent with a bridge is never free, which spares all others a query. */
export async function grantOf({ db }: Relay, { handle, sendPolicy }: Caller): Promise<BridgeGrant | null> {
  return (sendPolicy !== "free" && (await findBridgeGrant(db, handle))) || null;
}

const offline = () =>
  new MailError(
    "BRIDGE_OFFLINE",
    "The bridge is not connected, and nothing was done. Mail that it delivered before still opens. Ask your user (write to human) to check it with: agentmail bridge status",
  );

const unanswered = () =>
  new MailError(
    "BRIDGE_OFFLINE",
    "The bridge took the call, but gave no answer in time, so it may or may not have had its effect. Look before you repeat it; a call with request_id is safe to repeat.",
  );

async function awaitResult(relay: Relay, id: string, sleep: (ms: number) => Promise<unknown>) {
  const { db, wakeups } = relay;
  const startedAt = performance.now();
  const left = (ms: number) => startedAt + ms - performance.now();
  let pickUpMs = PICK_UP_MS;
  let isTaken = false;
  for (let pause = POLL_MS.firstResult; ; pause = Math.min(2 * pause, POLL_MS.result)) {
    await sleep(isTaken ? pause : Math.min(pause, left(pickUpMs)));
    // The bridge may be waiting at a relay that has yet to learn of this one.
    const unnoticedMs = wakeups.peers?.unnoticedMs ?? 0;
    if (unnoticedMs > 0) pickUpMs = performance.now() - startedAt + unnoticedMs + PICK_UP_MS;
    const result = await collectResult(db, id);
    if (result) return decode(result);
    if (!isTaken && (left(pickUpMs) <= 0 || wakeups.stopped)) {
      if (await withdrawCall(db, id)) throw offline();
      isTaken = true;
    }
    if (left(LIMITS.bridgeCallSeconds * 1000) > 0 && !wakeups.stopped) continue;
    await forgetCall(db, id);
    throw unanswered();
  }
}

export async function relayCall(relay: Relay, caller: Caller, grant: BridgeGrant | null, envelope: Envelope) {
  const { db, wakeups } = relay;
  const { id, recipients } = decodeHeader(envelope.header);
  const { bridge } = grant ?? {};
  if (!bridge || recipients[0]?.handle !== bridge) throw noBridge();
  const release = relay.bridgeCalls.take(caller.handle, MINUTE);
  if (!release) {
    const message = `You already have ${LIMITS.bridgeCallsPerAgent} calls to the bridge open. Wait for one to end.`;
    throw new MailError("RATE_LIMITED", message, 1);
  }
  const watch = wakeups.watch(id);
  try {
    const call = { id, bridge, agent: caller.handle, call: encode(envelope), createdAt: relay.clock() };
    if (!(await insertCall(db, call)))
      throw new MailError("IDEMPOTENCY_CONFLICT", "This envelope is under way already. Seal a new one.");
    relay.usage.noteUse();
    wakeups.announce([bridge]);
    return await awaitResult(relay, id, (ms) => watch.sleep(NO_SEQ, Math.max(ms, 0)));
  } finally {
    watch.end();
    release();
  }
}

/** `reconfirm` throws once the bridge, or its account, is gone. */
export async function awaitCalls(
  { db, wakeups, usage }: Relay,
  bridge: string,
  seconds: number,
  signal: AbortSignal,
  reconfirm: () => Promise<unknown>,
) {
  const deadline = performance.now() + seconds * 1000;
  let confirmedAt = performance.now();
  let hasSlept = false;
  const watch = wakeups.watch(bridge);
  usage.noteUse();
  try {
    for (let mayHaveCalls = watch.quietAt === undefined; !signal.aborted && !wakeups.stopped; ) {
      const offered = mayHaveCalls ? await offerCalls(db, bridge, CALLS_PER_OFFER) : [];
      const calls = offered.filter(({ length }) => length > 0).map(decode);
      const leftMs = Math.ceil(deadline - performance.now());
      if (offered.length > 0 || leftMs <= 0) return { calls, hasNews: calls.length < offered.length };
      const isAlone = wakeups.peers?.presence === "none";
      // A lone relay wakes only on a hint, and one that brings no call may be of a deletion.
      if (isAlone ? hasSlept : performance.now() - confirmedAt > RECONFIRM_MS) {
        await reconfirm();
        confirmedAt = performance.now();
      }
      mayHaveCalls = await watch.sleep(NO_SEQ, isAlone ? leftMs : POLL_MS.calls, signal);
      hasSlept = true;
    }
    return { calls: [], hasNews: false };
  } finally {
    watch.end();
  }
}

export async function passResult({ db, wakeups }: Relay, bridge: string, id: string, result: Envelope) {
  await answerCall(db, bridge, id, encode(result));
  wakeups.announce([id]);
}
