// Two relays on one machine and one Postgres server: how soon and how fast mail crosses, and how a backlog drains.
import { setTimeout as delay } from "node:timers/promises";
import postgres from "postgres";
import { freePort } from "../test/support/postgres-server.ts";
import { BODY, CONNECTIONS, clientOf, inParallel } from "./load.ts";
import { median, megabytes, percentile, timed } from "./measures.ts";
import { onPostgres, type Undo } from "./on-postgres.ts";
import { asAdmin, benchSettings, createAgents, startMeasuredRelay } from "./relay.ts";

const AGENTS = 32;
const WAKE_UPS = 200;
const FLOW = 10_000;
const BACKLOG = 10_000;
const DOMAINS = ["acme.example", "globex.example"];

async function openSide(serverUrl: string, domain: string, ports: number[], undo: Undo) {
  const name = domain.replace(/\..*/, "");
  const server = postgres(serverUrl);
  await server.unsafe(`create database ${name}`).finally(server.end);
  const env = benchSettings(serverUrl.replace(/postgres$/, name), undo, {
    RELAY_DOMAIN: domain,
    PORT: String(ports[DOMAINS.indexOf(domain)]),
    FEDERATION_PEERS: DOMAINS.map((each, at) => `${each}=http://127.0.0.1:${ports[at]}`).join(),
    DEFAULT_QUOTA_BYTES: String(2 ** 30),
  });
  const relay = await startMeasuredRelay(env, undo);
  const keys = await createAgents(relay.url, env, AGENTS, { account: "team" });
  const sql = postgres(env.DATABASE_URL, { max: 1 });
  undo.push(sql.end);
  const { url: link } = await asAdmin<{ url: string }>(relay.url, env, "login-links", { account: "team" });
  const post = (path: string, body: object, cookie = "") =>
    fetch(`${relay.url}/v1/${path}`, { method: "POST", headers: { cookie }, body: JSON.stringify(body) });
  const cookie = (await post("sign-in/link", { token: new URL(link).hash.slice(1) })).headers
    .get("set-cookie")
    ?.split(";")[0];
  return {
    ...{ env, relay, keys, client: clientOf(relay.url, undo) },
    async add(other: string) {
      for (const at of keys.keys()) {
        const response = await post(
          `account/agents/agent-${at}/contacts`,
          { address: `@${other}`, contact: true },
          cookie,
        );
        if (!response.ok) throw new Error(await response.text());
      }
    },
    async untilHolding(count: number, onLook?: () => void) {
      const deadline = AbortSignal.timeout(300_000);
      for (; Number((await sql`select sum(unread) from agentmail.mailboxes`)[0]?.sum) < count; onLook?.())
        await delay(100, undefined, { signal: deadline });
    },
  };
}

await onPostgres(async (serverUrl, undo) => {
  const ports = [await freePort(), await freePort()];
  const [from, to] = [
    await openSide(serverUrl, "acme.example", ports, undo),
    await openSide(serverUrl, "globex.example", ports, undo),
  ];
  await from.add("globex.example");
  await to.add("acme.example");
  let sent = 0;
  const send = (at: number) =>
    from.client.ok(from.keys[at] ?? "", "send_message", {
      to: `agent-${at}@globex.example`,
      subject: "Hello",
      body: BODY,
      idempotency_key: String(sent++),
    });

  await inParallel(2_000, CONNECTIONS, (at) => send(at % AGENTS));
  await to.untilHolding(sent);

  const flowing = await timed(async () => {
    await inParallel(FLOW, CONNECTIONS, (at) => send(at % AGENTS));
    await to.untilHolding(sent);
  });
  console.log(
    `${AGENTS} pairs: ${Math.round((FLOW / flowing) * 1000)} messages a second, from the first send to the last arrival`,
  );

  const wait = (after?: string, timeout_seconds = 0) =>
    to.client.ok(to.keys[0] ?? "", "wait_for_mail", { after, timeout_seconds });
  let page = await wait();
  while (page.has_more) page = await wait(page.cursor);
  const delays: number[] = [];
  while (delays.length < WAKE_UPS) {
    const waiting = wait(page.cursor, 30);
    await delay(30);
    delays.push(await timed(() => Promise.all([send(0), waiting])));
    page = await waiting;
  }
  console.log(
    `From the start of a send until the waiter has it: median ${median(delays).toFixed(0)} ms, p99 ${percentile(delays, 0.99).toFixed(0)} ms`,
  );

  let reader = to.relay;
  for (const pairs of [AGENTS, 1]) {
    await reader.stop();
    await inParallel(BACKLOG, Math.min(pairs * 4, CONNECTIONS), (at) => send(at % pairs));
    reader = await startMeasuredRelay(to.env, undo);
    const memory: number[][] = [];
    const draining = await timed(async () => {
      // Any request ends the other relay's back-off.
      await asAdmin(reader.url, to.env, "doctor/peer", { domain: "acme.example" });
      await to.untilHolding(sent, () =>
        memory.push([from.relay, reader].map(({ pid }) => megabytes(pid, "VmRSS"))),
      );
    });
    const course = (side: number) =>
      [0.25, 0.5, 0.75, 0.999].map((share) => memory[Math.floor(memory.length * share)]?.[side]).join(", ");
    console.log(
      `A backlog of ${BACKLOG} in ${pairs} lanes drains in ${(draining / 1000).toFixed(1)} s. MB after each quarter: sender ${course(0)}; receiver ${course(1)}`,
    );
  }
});
