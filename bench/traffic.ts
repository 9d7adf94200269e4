// What a month of waiting costs in traffic to the database: five agents that wait again and again, and a bridge.
import { setTimeout as delay } from "node:timers/promises";
import { parseArgs } from "node:util";
import postgres from "postgres";
import { openBridgeRig } from "../test/support/bridge-rig.ts";
import { type Cable, layCable } from "../test/support/cable.ts";
import { startPgBouncer } from "../test/support/pgbouncer.ts";
import { clientOf } from "./load.ts";
import { onPostgres, type Undo } from "./on-postgres.ts";
import { asAdmin, benchSettings, createAgents, startMeasuredRelay } from "./relay.ts";

const WAITERS = 5;
/** The default of `wait_for_mail`. */
const WAIT_MS = 45_000;
/** Until every statement has been prepared, and the connections that the setup opened have closed. */
const WARM_UP_MS = 150_000;
/** As a host asks /v1/health. */
const PROBE_EVERY_MS = 5_000;
const MONTH_MS = 30 * 24 * 3_600_000;
/** A relay where agents only wait purges once an hour. */
const PURGES_A_MONTH = 30 * 24;
/** IPv4 and TCP with timestamps; a TLS 1.3 record. */
const [PACKET_BYTES, RECORD_BYTES] = [52, 22];

const { values } = parseArgs({ options: { minutes: { type: "string", default: "6" } } });
const measuredMs = Number(values.minutes) * 60_000;

/** Each request and answer is one record in one packet, and each answer is acknowledged by a packet of its own. */
async function meter(cable: Cable, work: () => Promise<unknown>) {
  const before = cable.traffic();
  await work();
  const after = cable.traffic();
  const grown = (name: keyof typeof before) => after[name] - before[name];
  const framing = PACKET_BYTES + RECORD_BYTES;
  return {
    payload: grown("requestBytes") + grown("answerBytes"),
    sent: grown("requestBytes") + grown("requests") * framing + grown("answers") * PACKET_BYTES,
    received: grown("answerBytes") + grown("answers") * framing,
    requests: grown("requests"),
  };
}

async function setUp(serverUrl: string, mode: "session" | "transaction", undo: Undo) {
  const admin = postgres(serverUrl);
  await admin`create database ${admin(mode)}`.finally(admin.end);
  const pooler = await startPgBouncer(new URL(mode, serverUrl).href, mode);
  undo.push(pooler.stop);
  const cable = await layCable(pooler.url);
  undo.push(cable.pull);
  const env = benchSettings(cable.url, undo);
  const { url } = await startMeasuredRelay(env, undo);
  const rig = await openBridgeRig(url, env.ADMIN_TOKEN, undo);
  await rig.setUp();
  await rig.bridge.start();
  const keys = [rig.apiKey, ...(await createAgents(url, env, WAITERS - 1))];
  return { mode, cable, env, url, keys, client: clientOf(url, undo) };
}

async function measure({ mode, cable, env, url, keys, client }: Awaited<ReturnType<typeof setUp>>) {
  let isOver = false;
  const waiting = keys.map(async (key, at) => {
    // Apart, because calls that arrive together share a query.
    await delay((at * WAIT_MS) / WAITERS);
    for (let after: string | undefined; !isOver; )
      after = (await client.ok(key, "wait_for_mail", { after })).cursor;
  });
  const probing = (async () => {
    for (; !isOver; await delay(PROBE_EVERY_MS)) await (await fetch(`${url}/v1/health`)).text();
  })();
  await delay(WARM_UP_MS);
  const steady = await meter(cable, () => Promise.race([delay(measuredMs), ...waiting]));
  const purge = await meter(cable, () => asAdmin(url, env, "purge", {}));
  isOver = true;
  await Promise.all([probing, ...waiting]);

  const monthly = (name: keyof typeof steady) =>
    Math.round(((steady[name] * MONTH_MS) / measuredMs + purge[name] * PURGES_A_MONTH) / 1e6);
  return {
    pooler: mode,
    "requests a minute": Math.round((steady.requests * 60_000) / measuredMs),
    "payload MB": monthly("payload"),
    "sent MB": monthly("sent"),
    "received MB": monthly("received"),
    "both MB": monthly("sent") + monthly("received"),
  };
}

await onPostgres(async (url, undo) => {
  const sites = [await setUp(url, "session", undo), await setUp(url, "transaction", undo)];
  const rows = await Promise.all(sites.map(measure));
  console.log(`A month, from ${values.minutes} minutes. All but the payload include TCP and TLS.`);
  console.table(rows);
});
