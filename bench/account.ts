// The dashboard's routes and the event stream, in an account of 100 agents and in one of 10,000.
import { once } from "node:events";
import { Account } from "@agentmail/client";
import postgres from "postgres";
import { BODY, CONNECTIONS, clientOf, inParallel } from "./load.ts";
import { median, timed } from "./measures.ts";
import { onPostgres } from "./on-postgres.ts";
import { asAdmin, benchSettings, startMeasuredRelay } from "./relay.ts";

const ROUTES = [
  "agents",
  "agents?query=nothing",
  "attention",
  "team/agents",
  "team/tasks",
  "team/stuck",
  "activity",
];
/** The same in both, so that only the account's size differs. */
const WRITERS = 100;
const MESSAGES = 5_000;

await onPostgres(async (serverUrl, undo) => {
  const env = benchSettings(serverUrl, undo, { CALLS_PER_MINUTE: "0" });
  const { url } = await startMeasuredRelay(env, undo);
  const client = clientOf(url, undo);
  const sql = postgres(env.DATABASE_URL, { max: 1 });
  undo.push(sql.end);

  for (const count of [100, 10_000]) {
    const link = await asAdmin<{ url: string }>(url, env, "login-links", {
      account: `of-${count}`,
      create: true,
    });
    const post = (path: string, body: object, cookie = "") =>
      fetch(`${url}/v1/${path}`, { method: "POST", headers: { cookie }, body: JSON.stringify(body) });
    const signedIn = await post("sign-in/link", { token: new URL(link.url).hash.slice(1) });
    const cookie = signedIn.headers.get("set-cookie")?.split(";")[0] ?? "";
    const { token } = (await (await post("account/tokens", { name: "bench" }, cookie)).json()) as {
      token: string;
    };
    const handleAt = (at: number) => `of-${count}-${at % count}`;
    const keys: string[] = [];
    await inParallel(count, 8, async (at) => {
      keys[at] = (
        (await (await post("account/agents", { handle: handleAt(at) }, cookie)).json()) as { api_key: string }
      ).api_key;
    });
    await sql`analyze`;

    const send = (at: number) =>
      client.ok(keys[at % WRITERS] ?? "", "send_message", {
        to: handleAt((at + 1) % WRITERS),
        subject: "Hello",
        body: BODY,
      });
    const [opening, ending] = [new EventTarget(), new AbortController()];
    const events = new Account({ url, token }).events({
      signal: ending.signal,
      onOpen: () => opening.dispatchEvent(new Event("open")),
    });
    let next = events.next();
    await once(opening, "open");
    async function receive(wanted: number): Promise<void> {
      for (let got = 0; got < wanted; got++, next = events.next()) await next;
    }
    const flowing = await timed(() =>
      Promise.all([inParallel(MESSAGES, CONNECTIONS, send), receive(MESSAGES)]),
    );
    const delays: number[] = [];
    while (delays.length < 11) delays.push(await timed(() => Promise.all([send(0), receive(1)])));
    console.log(
      `${count} agents: ${Math.round((MESSAGES / flowing) * 1000)} events a second; one takes at most ${Math.max(...delays).toFixed(0)} ms`,
    );
    ending.abort();
    await next.catch(() => {});

    for (const route of ROUTES) {
      const times: number[] = [];
      while (times.length < 41) {
        const get = async () => {
          const response = await fetch(`${url}/v1/account/${route}`, { headers: { cookie } });
          if (!response.ok) throw new Error(await response.text());
          await response.text();
        };
        times.push(await timed(get));
      }
      console.log(`  ${route}: ${median(times).toFixed(1)} ms`);
    }
  }
});
