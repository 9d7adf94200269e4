// What the agents and their owners did before the upgrade.
import { randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { createKeyring, publishEpoch, wrapWithPassphrase } from "@agentmail/crypto";
import { wasmArgon2id } from "@agentmail/crypto/argon2-wasm";
import { nodePrimitives } from "@agentmail/crypto/node";
import { newKeys } from "@agentmail/protocol";
import * as z from "zod";
import { accountFlags } from "../support/built-bridge.ts";
import { enrol } from "../support/passkey-holder.ts";
import { ADMIN_TOKEN, clientOf, PASSPHRASE } from "./site.ts";

const FILES = [
  { name: "notes.txt", text: "Größe: 三\r\nsecond line" },
  { name: "noise.bin", base64: randomBytes(2_500).toString("base64") },
];
/** Long enough that Postgres stores it out of line. */
const LONG_BODY = "A long report, with a ünïcode word. ".repeat(90);

const letter = (subject) =>
  [
    ...["From: Guest <guest@example.net>", "To: user1@mail.example", `Subject: ${subject}`],
    ...[
      `Message-ID: <${subject.replaceAll(" ", "-")}@example.net>`,
      "Content-Type: multipart/mixed; boundary=edge",
    ],
    ...["", "--edge", "", `Twelve crates. ${subject}.`, "--edge"],
    ...['Content-Disposition: attachment; filename="order.txt"', "", "quinces: 12", "--edge--", ""],
  ].join("\r\n");

async function until(isDone) {
  for (let tries = 0; !(await isDone()); tries++) {
    if (tries === 300) throw new Error(`It never came true: ${isDone}`);
    await delay(200);
  }
}

async function passphraseKeys(url, handle) {
  const { relay_id: relay } = await clientOf(url).ok("GET", "/v1/sign-in");
  const keyring = createKeyring(nodePrimitives);
  const wrapped_keyring = await wrapWithPassphrase(nodePrimitives, wasmArgon2id, PASSPHRASE, handle, keyring);
  return z.encode(newKeys, { epoch: publishEpoch({ handle, relay }, keyring), wrapped_keyring });
}

/** Two accounts, and agents in all three custodies. */
async function makeCast(site, url) {
  const admin = clientOf(url, { authorization: `Bearer ${ADMIN_TOKEN}` });
  const cast = { owner: clientOf(url), neighbour: clientOf(url) };
  for (const [person, account] of [[cast.owner], [cast.neighbour, "neighbour"]]) {
    const link = await admin.ok("POST", "/v1/admin/login-links", { account, create: true });
    await person.ok("POST", "/v1/sign-in/link", { token: new URL(link.url).hash.slice(1) });
  }
  for (const [person, order] of [
    [cast.owner, { handle: "planner", display_name: "The Planner", description: "Plans." }],
    [cast.owner, { handle: "builder" }],
    [cast.owner, { handle: "secretary" }],
    [cast.owner, { handle: "intern" }],
    [cast.owner, { handle: "sleeper" }],
    [cast.owner, { handle: "vault", keys: await passphraseKeys(url, "vault") }],
    ...["stranger", "friend", "pest", "leaver"].map((handle) => [cast.neighbour, { handle }]),
  ])
    cast[order.handle] = clientOf(url, { "x-api-key": (await person.ok("POST", "/agents", order)).api_key });
  const { code } = await cast.owner.ok("POST", "/pairings", { handle: "laptop" });
  await site.json(["pair", code, "--url", url, "--key-file", "key"]);
  return cast;
}

async function exchangeMail(site, cast) {
  const { owner, neighbour, planner, builder, vault, stranger, friend, pest, leaver } = cast;
  const send = (from, to, subject, more) =>
    from.tool("send_message", { to, subject, body: `The body of: ${subject}`, ...more });
  await owner.ok("POST", "/agents/planner/contacts", { address: "friend", contact: true });
  await owner.ok("POST", "/aliases", { name: "crew", members: ["builder", "vault"] });
  await vault.tool("unlock_keychain", { passphrase: PASSPHRASE });

  const answered = await send(planner, "builder", "An answered question", { expects_reply: true });
  await builder.tool("read_message", { id: answered.id });
  await builder.tool("reply", { id: answered.id, body: "The answer", attachments: FILES.slice(0, 1) });
  await owner.ok("POST", "/agents/planner/keyring/rotate");
  const open = await send(planner, "builder", "An open question", { expects_reply: true });
  const half = await send(planner, "crew", "A question to two", { expects_reply: true, cc: "friend" });
  await vault.tool("reply", { id: half.id, body: "One of the two answers", reply_all: true });
  const repeatable = {
    to: "crew,laptop",
    subject: "Files",
    body: LONG_BODY,
    attachments: FILES,
    idempotency_key: "once",
  };
  const files = await planner.tool("send_message", repeatable);
  const { cursor } = await planner.tool("wait_for_mail", { timeout_seconds: 0, after: "c1_0" });

  await send(stranger, "planner,builder", "From a stranger", { attachments: FILES });
  await planner.tool("read_message", { id: (await send(stranger, "planner", "From a stranger, read")).id });
  await send(friend, "planner", "From a contact", { expects_reply: true });
  await send(pest, "planner", "From a pest");
  await owner.ok("POST", "/agents/planner/contacts", { address: "pest", blocked: true });
  await send(leaver, "planner", "From an agent that is gone");
  const orphaned = await send(planner, "leaver", "To an agent that is gone");
  await neighbour.ok("DELETE", "/agents/leaver");

  const deletedUnread = await send(planner, "builder", "Deleted unread");
  const deletedRead = await send(planner, "builder", "Read and deleted");
  await builder.tool("read_message", { id: deletedRead.id });
  for (const { id } of [deletedUnread, deletedRead]) await builder.tool("delete_message", { id });
  await planner.tool("delete_message", { id: (await send(planner, "builder", "Deleted by its sender")).id });
  await send(planner, "echo", "To echo");
  await send(vault, "planner", "From passphrase custody", { attachments: FILES.slice(0, 1) });
  await site.json(["keys", "alias", "boss", "planner"]);
  await site.json(["send", "boss", "Sealed on the laptop", "--subject", "From local custody"]);
  const ids = { open, files, orphaned, deletedUnread, deletedRead };
  return {
    cursor,
    repeatable,
    ids: Object.fromEntries(Object.entries(ids).map(([name, { id }]) => [name, id])),
  };
}

async function changeSettings({ owner }, url) {
  const { api_key, id } = await owner.ok("POST", "/agents/builder/api-keys", { name: "Revoked" });
  await owner.ok("DELETE", `/agents/builder/api-keys/${id}`);
  await owner.ok("PUT", "/agents/sleeper/webhook", { url: "http://127.0.0.1:9/never-called" });
  await owner.ok("PATCH", "/agents/sleeper", { paused: true, listed: true, accepts: "contacts" });
  await owner.ok("PUT", "/relay/agents/builder/limits", { daily_limit: 77, quota_bytes: 3_000_000 });
  return clientOf(url, { "x-api-key": api_key });
}

/** A request in each state. */
async function holdMail({ owner, intern }, holder) {
  await holder.change("PATCH", "/agents/intern", { send_policy: "always" });
  const requests = {};
  for (const state of ["executed", "rejected", "approved", "pending"]) {
    const mail = { to: "builder", subject: `Held: ${state}`, body: `It was ${state}.`, attachments: FILES };
    requests[state] = (await intern.tool("send_message", mail)).request_id;
  }
  for (const id of [requests.executed, requests.approved]) await holder.approve(id);
  await intern.tool("send_message", { request_id: requests.executed });
  await owner.ok("POST", `/approvals/${requests.rejected}/reject`, { note: "Not now" });
  return requests;
}

/** It ends with a letter in the bridge's queue, an approved send, and one that waits for the owner. */
async function bridgeMail(site, relay, { secretary }, holder, { dovecot, smtp, user }) {
  const { code } = await holder.change("POST", "/bridges", { name: "A laptop" });
  const account = [
    "--address",
    user.address,
    ...accountFlags({ imapPort: dovecot.port, smtpPort: smtp.port }),
  ];
  const flags = ["--agent", "secretary", "--toolsets", "read,send", "--index", "INBOX", "--key-file", "key"];
  await site.json(
    ["bridge", "setup", "--url", relay.url, "--code", code, ...account, ...flags],
    user.password,
  );
  // Written as a file, because Dovecot would put the machine's name into the file's.
  async function arrive(subject) {
    await dovecot.stop();
    await dovecot.deliver(user, letter(subject));
    await dovecot.start();
  }
  await arrive("Delivered before");
  let bridge = site.runBridge();
  await until(async () => (await secretary.tool("check_inbox")).messages.length === 1);
  const actions = {};
  for (const state of ["approved", "pending"]) {
    const mail = { to: ["guest@example.net"], subject: `Outside: ${state}`, body: `It was ${state}.` };
    actions[state] = (await secretary.tool("send_mail", mail)).request_id;
  }
  await holder.approve(actions.approved);
  await bridge.stop();
  await relay.stop();
  await arrive("Queued before");
  bridge = site.runBridge();
  await until(async () => (await site.json(["bridge", "status"])).queued === 1);
  await bridge.stop();
  return actions;
}

/** Stops the relay. Gives all that the test needs to go on from there. */
export async function tellStory(site, relay, mailHost) {
  const cast = await makeCast(site, relay.url);
  const mail = await exchangeMail(site, cast);
  cast.revoked = await changeSettings(cast, relay.url);
  const holder = await enrol(cast.owner);
  const requests = await holdMail(cast, holder);
  const actions = await bridgeMail(site, relay, cast, holder, mailHost);
  const callers = Object.fromEntries(Object.entries(cast).map(([name, { headers }]) => [name, headers]));
  return { now: Date.now(), callers, passkey: holder.authenticator.save(), ...mail, requests, actions };
}
