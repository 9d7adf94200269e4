import { createHash } from "node:crypto";
import { sql } from "drizzle-orm";
import { describe, expect, it } from "vitest";
import { quickestDriver, spellings } from "../../../../../test/support/databases.ts";
import { ADMIN_TOKEN, useRelay } from "../../../../../test/support/test-relay.ts";
import { loadServerKeyring } from "../../identity/custody/stored-keys.ts";

const SUBJECT = "the merger is off";
const BODY = "tell nobody before Monday";
const PASSPHRASE = "correct horse battery staple";
const IDEMPOTENCY_KEY = "merger-note-1";

describe("secrecy", () => {
  const world = useRelay(quickestDriver());

  it("a dump after a conversation holds no content, credential or private key", async () => {
    const alice = await world.agent("alice");
    const bob = await world.agent("bob", { passphrase: PASSPHRASE });
    const { id } = await alice.send(bob, {
      cc: "echo",
      subject: SUBJECT,
      body: BODY,
      idempotency_key: IDEMPOTENCY_KEY,
    });
    await bob.ok("unlock_keychain", { passphrase: PASSPHRASE });
    expect((await bob.ok("read_message", { id })).body).toBe(BODY);
    await bob.ok("reply", { id, body: BODY });

    const keyrings = [
      await loadServerKeyring(world.relay, alice.handle),
      bob.keyring,
      world.relay.echoKeyring,
    ];
    const texts = [SUBJECT, BODY, PASSPHRASE, IDEMPOTENCY_KEY];
    const secrets = [
      ...texts,
      ...texts.map((text) => createHash("sha256").update(text).digest()),
      ...[alice, bob].map(({ apiKey }) => apiKey.slice("am_live_".length)),
      world.relay.secret,
      ...keyrings.flatMap(({ digestSecret, current }) => [digestSecret, current.encSecret, current.signSeed]),
      world.relay.encryptionKeys[0],
      ADMIN_TOKEN,
    ];
    const dump = await world.dump();
    // What is public is found, so the search is able to find things.
    expect(spellings(bob.keyring.current.encPub).some((form) => dump.includes(form))).toBe(true);
    expect(secrets.flatMap(spellings).filter((form) => dump.includes(form))).toEqual([]);
  });

  it("a failed query reaches neither the caller nor the log with its parameters", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    await world.query(sql`alter table agentmail.messages add constraint broken check (false) not valid`);
    const { error } = await alice.trySend(bob, { subject: SUBJECT, body: BODY });
    await world.query(sql`alter table agentmail.messages drop constraint broken`);

    expect(error.code).toBe("UNAVAILABLE");
    const [line, ...more] = world.logLines.splice(0);
    expect(more).toEqual([]);
    expect(JSON.parse(line)).toMatchObject({ event: "tool.failed", error: { cause: { code: "23514" } } });
    for (const text of [alice.handle, SUBJECT, BODY, "params"])
      expect(line + error.message).not.toContain(text);
  });
});
