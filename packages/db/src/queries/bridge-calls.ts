// A live call's way from its agent to the bridge and back.
import { and, eq, isNull, notBetween, sql } from "drizzle-orm";
import { type Database, rowsOf } from "../database.ts";
import { bridgeCalls } from "../schema/index.ts";

const DAY_MS = 86_400_000;

const { id, bridge, taken, result } = bridgeCalls;
const ofBridge = (handle: string, callId: string) => and(eq(id, callId), eq(bridge, handle));

/** False if that very call is under way. */
export async function insertCall(db: Database, call: typeof bridgeCalls.$inferInsert): Promise<boolean> {
  return (await db.insert(bridgeCalls).values(call).onConflictDoNothing().returning({ id })).length > 0;
}

/** The bridge is offered it as it is a call, at whichever relay it waits. */
export async function insertHint(db: Database, handle: string, now: number): Promise<void> {
  const hint = { bridge: handle, agent: handle, call: new Uint8Array(), createdAt: now };
  await db.insert(bridgeCalls).values({ ...hint, id: sql`gen_random_uuid()` });
}

/** Each call is given once. */
export async function offerCalls(db: Database, handle: string, limit: number): Promise<Uint8Array[]> {
  const offered = await rowsOf<{ call: Uint8Array }>(
    db,
    sql`with waiting as (
        select id, call from ${bridgeCalls} where bridge = ${handle} and call is not null
        order by created_at limit ${limit} for update skip locked
      )
      update ${bridgeCalls} set call = null from waiting where ${id} = waiting.id returning waiting.call`,
  );
  return offered.map(({ call }) => call);
}

/** False when its caller has given up. */
export async function takeCall(db: Database, handle: string, callId: string): Promise<boolean> {
  const change = db.update(bridgeCalls).set({ taken: true });
  return (await change.where(ofBridge(handle, callId)).returning({ id })).length > 0;
}

export async function answerCall(db: Database, handle: string, callId: string, sealed: Uint8Array) {
  await db
    .update(bridgeCalls)
    .set({ taken: true, result: sealed })
    .where(and(ofBridge(handle, callId), isNull(result)));
}

/** Ends the call if it has its result. */
export async function collectResult(db: Database, callId: string): Promise<Uint8Array | undefined> {
  const answered = and(eq(id, callId), sql`${result} is not null`);
  return (await db.delete(bridgeCalls).where(answered).returning({ result }))[0]?.result ?? undefined;
}

/** True when it had not been taken, and now never will be. */
export async function withdrawCall(db: Database, callId: string): Promise<boolean> {
  const untaken = and(eq(id, callId), eq(taken, false));
  return (await db.delete(bridgeCalls).where(untaken).returning({ id })).length > 0;
}

export async function forgetCall(db: Database, callId: string): Promise<void> {
  await db.delete(bridgeCalls).where(eq(id, callId));
}

/** Those whose relay died while it waited, also if its clock was ahead. */
export async function forgetCallsBefore(db: Database, time: number): Promise<void> {
  await db.delete(bridgeCalls).where(notBetween(bridgeCalls.createdAt, time, time + DAY_MS));
}
