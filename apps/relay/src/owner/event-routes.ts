// The events of all an account's agents, as one stream that can be resumed.
import { findEventLog, listEvents, numberEvents, startEventLog } from "@agentmail/db";
import { type AccountEvent, formatTime, LIMITS, MailError, MINUTE } from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import type { SignedIn } from "../identity/context.ts";
import { signedOut, type Visitor } from "../identity/sign-in/sessions.ts";
import { presentEvent } from "../mail/webhooks/event.ts";
import { eventStream, HEARTBEAT, HEARTBEAT_MS } from "../platform/http/event-stream.ts";
import { Slots } from "../platform/queues/slots.ts";
import type { Relay } from "../platform/relay.ts";

const POLL_MS = 500;
/** Its reader then connects again, which spreads streams over relays, and keeps within a Worker's limits. */
const LIFE_MS = 5 * MINUTE;
const PAGE = 500;

const idOf = (seq: number | null) => `id: e1_${seq}\n`;
const frameOf = (seq: number | null, event: AccountEvent) => `${idOf(seq)}data: ${JSON.stringify(event)}\n\n`;

function readCursor({ req }: Context): number | undefined {
  const given = req.header("last-event-id");
  if (!given) return undefined;
  const seq = Number(/^e1_(\d{1,16})$/.exec(given)?.[1]);
  if (Number.isSafeInteger(seq)) return seq;
  throw new MailError(
    "VALIDATION_ERROR",
    "Last-Event-ID is not an id of this stream. Pass one unchanged, or leave it out.",
  );
}

/** `identify` is asked again before anything is sent. */
export function eventRoutes(relay: Relay, identify: (context: Context) => Promise<Visitor | undefined>) {
  const { db, clock } = relay;
  const streams = new Slots(LIMITS.streamsPerAccount);

  /** With no cursor the stream starts now, and so does one whose cursor is ahead after a restore. */
  async function startOf(accountId: string, cursor: number | undefined) {
    if (!(await findEventLog(db, accountId))) await startEventLog(db, clock(), accountId);
    if (cursor === undefined) while (await numberEvents(db, clock(), accountId)) await relay.pause?.();
    const log = await findEventLog(db, accountId);
    if (!log) throw signedOut();
    const from = Math.min(cursor ?? log.lastSeq, log.lastSeq);
    return { after: Math.max(from, log.forgottenSeq), hasMissed: from < log.forgottenSeq };
  }

  async function* follow(context: Context<SignedIn>, start: number, signal: AbortSignal) {
    const { accountId } = context.var;
    const endsAt = performance.now() + LIFE_MS;
    let [after, sentAt] = [start, performance.now()];
    while (!signal.aborted && !relay.wakeups.stopped && performance.now() < endsAt) {
      await numberEvents(db, clock(), accountId);
      const events = await listEvents(db, accountId, after, PAGE);
      if (events.length > 0 || performance.now() - sentAt > HEARTBEAT_MS) {
        if ((await identify(context))?.account.suspendedAt !== null) return;
        // The purge has overtaken this reader, who is told so on connecting again.
        if (((await findEventLog(db, accountId))?.forgottenSeq ?? 0) > after) return;
        yield events.map((event) => frameOf(event.seq, presentEvent(relay, event))).join("") || HEARTBEAT;
        [after, sentAt] = [events.at(-1)?.seq ?? after, performance.now()];
      }
      if (events.length < PAGE) await new Promise((resume) => setTimeout(resume, POLL_MS));
    }
  }

  return new Hono<SignedIn>().get("/", async (context) => {
    const { accountId } = context.var;
    const cursor = readCursor(context);
    const release = streams.take(accountId, 2 * LIFE_MS);
    if (!release)
      throw new MailError(
        "RATE_LIMITED",
        `This account has ${LIMITS.streamsPerAccount} event streams open. Close one.`,
        5,
      );
    const { after, hasMissed } = await startOf(accountId, cursor).catch((error) => {
      release();
      throw error;
    });
    return eventStream(relay, context.req.raw, async function* (signal) {
      try {
        const missed = { type: "events.missed", timestamp: formatTime(clock()), data: {} };
        // An id at once, so that a reader who loses the connection before any event still resumes from here.
        yield `retry: 1000\n${hasMissed ? frameOf(after, missed) : ""}event: start\n${idOf(after)}data: {}\n\n`;
        yield* follow(context, after, signal);
      } finally {
        release();
      }
    });
  });
}
