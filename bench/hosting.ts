// What an operator waits for: a backup, a restore, word of an outage, and a call on Workers.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createKeyring, publishEpoch, wrapWithPassphrase } from "@agentmail/crypto";
import { wasmArgon2id } from "@agentmail/crypto/argon2-wasm";
import { nodePrimitives } from "@agentmail/crypto/node";
import {
  type IssuedApiKey,
  type LoginLinkResponse,
  type NewAgentResponse,
  newKeys,
  type SignInState,
} from "@agentmail/protocol";
import postgres from "postgres";
import * as z from "zod";
import { layCable } from "../test/support/cable.ts";
import { BUILT_COMMAND, run, startRelay } from "../test/support/processes.ts";
import { findWranglerNode, startWorker } from "../test/support/workerd.ts";
import { median, peakMegabytes, REPORT_MEMORY } from "./measures.ts";
import { onPostgres, type Undo } from "./on-postgres.ts";

const MESSAGES = 10_000;
const BODY_BYTES = 20_000;
const SENDERS = 16;
const SETTINGS = {
  ENCRYPTION_KEY: randomBytes(32).toString("base64"),
  ADMIN_TOKEN: randomBytes(16).toString("hex"),
  DAILY_SEND_LIMIT: "0",
  LOOP_LIMIT: "0",
  CALLS_PER_MINUTE: "0",
  DEFAULT_QUOTA_BYTES: String(2 ** 30),
};

const post = (url: string, headers: Record<string, string>, body: object) =>
  fetch(url, { method: "POST", headers, body: JSON.stringify(body) });

async function created<Reply>(response: Promise<Response>): Promise<Reply> {
  const answer = await response;
  if (!answer.ok) throw new Error(await answer.text());
  return (await answer.json()) as Reply;
}

const asAdmin = <Reply>(url: string, route: string, body: object) =>
  created<Reply>(post(`${url}/v1/admin/${route}`, { authorization: SETTINGS.ADMIN_TOKEN }, body));

/** Returns the way to have it write to itself. */
async function newSender(url: string, handle: string) {
  const { api_key } = await asAdmin<NewAgentResponse>(url, "agents", { handle });
  return (bytes: number) =>
    post(
      `${url}/v1/tools/send_message`,
      { authorization: api_key },
      { to: handle, subject: "x", body: "x".repeat(bytes) },
    );
}

async function milliseconds(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return Math.round(performance.now() - started);
}

async function command(args: string[], env: Record<string, string>): Promise<string> {
  let peak = 0;
  const took = await milliseconds(async () => {
    const { status, stdout, stderr } = await run(
      [...BUILT_COMMAND.toSpliced(1, 0, ...REPORT_MEMORY), ...args],
      { env },
    );
    if (status !== 0) throw new Error(stderr);
    peak = peakMegabytes(stdout);
  });
  return `${(took / 1000).toFixed(1)} s, in ${peak} MB`;
}

async function backUpWhileSending(name: string, url: string, file: string, env: Record<string, string>) {
  const send = await newSender(url, `during-${name.toLowerCase()}`);
  const waits: number[] = [];
  let going = true;
  const backup = command(["backup", file], env).finally(() => {
    going = false;
  });
  while (going) waits.push(await milliseconds(() => created(send(1_024))));
  const size = Math.round(statSync(file).size / 1e6);
  console.log(
    `${name}: backup of ${size} MB took ${await backup}; sends meanwhile: median ${median(waits)} ms, longest ${Math.max(...waits)} ms`,
  );
}

async function measureBackups(DATABASE_URL: string, folder: string, undo: Undo): Promise<void> {
  const onServer = { ...SETTINGS, DATABASE_URL, DATA_DIR: folder };
  const relay = await startRelay(onServer);
  undo.push(relay.stop);
  const senders = Array.from({ length: SENDERS }, async (_, at) => {
    const send = await newSender(relay.url, `sender-${at}`);
    for (let sent = 0; sent < MESSAGES / SENDERS; sent++) await created(send(BODY_BYTES));
  });
  await Promise.all(senders);
  const file = join(folder, "postgres.backup");
  await backUpWhileSending("Postgres", relay.url, file, onServer);
  await relay.stop();

  const sql = postgres(DATABASE_URL);
  await sql`create database restored`.finally(() => sql.end());
  const restored = { ...onServer, DATABASE_URL: new URL("/restored", DATABASE_URL).href };
  console.log(`Postgres: restore took ${await command(["restore", file], restored)}`);
  const embedded = { ...SETTINGS, DATA_DIR: join(folder, "embedded") };
  console.log(`Embedded: restore took ${await command(["restore", file], embedded)}`);
  const own = await startRelay(embedded);
  undo.push(own.stop);
  await backUpWhileSending("Embedded", own.url, join(folder, "embedded.backup"), embedded);
  await own.stop();
}

async function measureOutages(databaseUrl: string, DATA_DIR: string, undo: Undo): Promise<void> {
  const cable = await layCable(databaseUrl);
  const relay = await startRelay({ ...SETTINGS, DATABASE_URL: cable.url, DATA_DIR });
  undo.push(cable.pull, relay.stop);
  const send = await newSender(relay.url, "outage");
  for (const fault of ["pull", "silence"] as const) {
    await created(send(1_024));
    cable[fault]();
    const refused = () =>
      milliseconds(async () => {
        if ((await send(1_024)).status !== 503) throw new Error("expected a refusal");
      });
    const waits = [];
    for (let round = 0; round < 3; round++)
      waits.push(...(await Promise.all(Array.from({ length: 32 }, refused))));
    await cable.mend();
    const back = await milliseconds(async () => {
      while (!(await send(1_024)).ok);
    });
    console.log(
      `Database ${fault === "pull" ? "refusing" : "silent"}: UNAVAILABLE after at most ${Math.max(...waits)} ms; sending again ${back} ms after its return`,
    );
  }
}

async function measureWorker(databaseUrl: string, undo: Undo): Promise<void> {
  const worker = await startWorker(databaseUrl, SETTINGS);
  undo.push(worker.stop);
  const { url } = worker;
  const token = new URL((await asAdmin<LoginLinkResponse>(url, "login-links", {})).url).hash.slice(1);
  const cookie =
    (await post(`${url}/v1/sign-in/link`, {}, { token })).headers.get("set-cookie")?.split(";")[0] ?? "";
  const [handle, passphrase, keyring] = ["guarded", "a passphrase", createKeyring(nodePrimitives)];
  const wrapped_keyring = await wrapWithPassphrase(nodePrimitives, wasmArgon2id, passphrase, handle, keyring);
  const { relay_id: relay } = (await (await fetch(`${url}/v1/sign-in`)).json()) as SignInState;
  const keys = z.encode(newKeys, { epoch: publishEpoch({ handle, relay }, keyring), wrapped_keyring });
  const { api_key } = await created<IssuedApiKey>(
    post(`${url}/v1/account/agents`, { cookie }, { handle, keys }),
  );
  const send = await newSender(url, "on-workers");
  const calls = {
    send: () => send(1_024),
    unlock: () => post(`${url}/v1/tools/unlock_keychain`, { authorization: api_key }, { passphrase }),
  };
  for (const [name, call] of Object.entries(calls)) {
    const waits = [];
    while (waits.length < 41) waits.push(await milliseconds(() => created(call())));
    console.log(`workerd: one ${name} takes a median of ${median(waits)} ms`);
  }
}

await onPostgres(async (databaseUrl, undo) => {
  const folder = mkdtempSync(join(tmpdir(), "agentmail-bench-"));
  undo.push(() => rmSync(folder, { recursive: true, force: true }));
  await measureBackups(databaseUrl, folder, undo);
  await measureOutages(databaseUrl, folder, undo);
  if (findWranglerNode()) await measureWorker(databaseUrl, undo);
  else console.log("workerd: not measured, because NODE_24_BIN is not set");
});
