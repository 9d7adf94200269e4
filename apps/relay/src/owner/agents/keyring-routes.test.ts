import { readFileSync } from "node:fs";
import {
  createKeyring,
  encodeKeyring,
  fromBase64,
  publishEpoch,
  rewrapStatement,
  rotateKeyring,
  wrapWithPassphrase,
} from "@agentmail/crypto";
import { wasmArgon2id } from "@agentmail/crypto/argon2-wasm";
import { noblePrimitives as primitives } from "@agentmail/crypto/noble";
import { restartKeyring } from "@agentmail/db";
import { newKeys, rewrapRequest, unlockRequest } from "@agentmail/protocol";
import { expect } from "vitest";
import * as z from "zod";
import { describePartlyOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

const OLD = "the old passphrase";
const NEW = "the new passphrase";

describePartlyOnBothDrivers("an owner's passphrase keys", (driver, { it, itOnBoth }) => {
  const world = useRelay(driver);
  const nameOf = (handle) => ({ handle, relay: world.relay.id });

  async function setUp() {
    const person = await world.person("holder");
    const agent = await person.agent("guarded", { passphrase: OLD });
    const path = `/agents/${agent.handle}/keyring`;
    const wrap = (keyring) => wrapWithPassphrase(primitives, wasmArgon2id, NEW, agent.handle, keyring);
    async function rewrap(keyring, { epoch, signer = agent.keyring, wrapped } = {}) {
      const stored = fromBase64((await person.ok("GET", path)).wrapped_keyring);
      const wrapped_keyring = wrapped ?? (await wrap(keyring));
      const proof = signer.current.signing.sign(rewrapStatement(primitives, stored, wrapped_keyring));
      return z.encode(rewrapRequest, { wrapped_keyring, epoch, proof });
    }
    const unlocking = (keyring) => z.encode(unlockRequest, { keyring: encodeKeyring(keyring) });
    const isLocked = async () => (await agent.ok("keychain_status")).locked;
    return { person, agent, path, wrap, rewrap, unlocking, isLocked };
  }

  it("takes keys that a program made by version 1 of the format", async () => {
    const { bob } = JSON.parse(
      readFileSync("packages/crypto/fixtures/version-1.json", "utf8"),
      (name, value) =>
        /Pub|Signature|Keyring/.test(name) ? Buffer.from(value, "hex").toString("base64") : value,
    );
    const keys = { epoch: bob.epochs[0], wrapped_keyring: bob.wrappedKeyring };
    const { api_key } = await (await world.person("program")).ok("POST", "/agents", { handle: "bob", keys });
    const agent = world.as({ apiKey: api_key });
    await agent.ok("unlock_keychain", { passphrase: bob.passphrase });
    const { id } = await (await world.agent("writer")).send("bob");
    expect((await agent.ok("read_message", { id })).body).toBe("A body");
  });

  it("unlock and lock from the page, and even then give a cookie no mail", async () => {
    const { person, agent, path, unlocking, isLocked } = await setUp();
    await person.ok("POST", `/agents/${agent.handle}/test-message`);
    for (const body of [unlocking(createKeyring(primitives)), { keyring: "AAAA" }]) {
      expect((await person.refused("POST", `${path}/unlock`, body)).code).toBe("VALIDATION_ERROR");
    }
    await person.ok("POST", `${path}/unlock`, unlocking(agent.keyring));
    expect((await agent.ok("check_inbox")).messages[0].subject).toBe("A test message");
    expect(await person.ok("GET", `/agents/${agent.handle}/mail?bodies=true`)).toMatchObject({
      locked: true,
      messages: [{ subject: null, body: null }],
    });
    const mail = { to: "echo", subject: "x", body: "x" };
    expect((await person.refused("POST", `/agents/${agent.handle}/tools/send_message`, mail)).code).toBe(
      "KEYCHAIN_LOCKED",
    );
    await person.ok("POST", `${path}/lock`);
    expect(await isLocked()).toBe(true);
  });

  itOnBoth("take a new passphrase only from whoever holds them, once, and then lock", async () => {
    const { person, agent, path, rewrap, isLocked } = await setUp();
    await agent.ok("unlock_keychain", { passphrase: OLD });
    const thief = createKeyring(primitives);
    expect((await person.refused("PUT", path, await rewrap(thief, { signer: thief }))).code).toBe(
      "FORBIDDEN",
    );
    expect(
      (await person.refused("PUT", path, await rewrap(null, { wrapped: new Uint8Array(99) }))).code,
    ).toBe("VALIDATION_ERROR");

    const change = await rewrap(agent.keyring);
    await person.ok("PUT", path, change);
    expect((await person.refused("PUT", path, change)).code).toBe("FORBIDDEN");
    expect(await isLocked()).toBe(true);
    expect((await agent.refused("unlock_keychain", { passphrase: OLD })).code).toBe("BAD_PASSPHRASE");
    await agent.ok("unlock_keychain", { passphrase: NEW });
  });

  it("rotate only to a signed successor", async () => {
    const { person, agent, path, rewrap } = await setUp();
    const peer = await world.agent("peer");
    const old = await peer.send(agent, { body: "old" });
    const next = rotateKeyring(primitives, agent.keyring);
    const epoch = publishEpoch(nameOf(agent.handle), next);
    const skipping = publishEpoch(nameOf(agent.handle), rotateKeyring(primitives, next));
    for (const bad of [
      { ...epoch, succession: null },
      skipping,
      publishEpoch(nameOf("another"), next),
      publishEpoch({ handle: agent.handle, relay: "0b".repeat(16) }, next),
      publishEpoch(nameOf(agent.handle), agent.keyring),
    ]) {
      expect((await person.refused("PUT", path, await rewrap(next, { epoch: bad }))).code).toBe(
        "VALIDATION_ERROR",
      );
    }
    await person.ok("PUT", path, await rewrap(next, { epoch }));
    await peer.send(agent, { body: "new", thread_id: old.id });
    await agent.ok("unlock_keychain", { passphrase: NEW });
    expect((await agent.ok("get_thread", { thread_id: old.id })).messages).toMatchObject([
      { body: "old" },
      { body: "new" },
    ]);
  });

  itOnBoth("start over when lost, and each correspondent's owner must accept the new key", async () => {
    const { person, agent, path, wrap } = await setUp();
    const friend = await world.person("friend");
    const peer = await friend.agent("peer");
    const contacts = `/agents/${peer.handle}/contacts`;
    await agent.ok("unlock_keychain", { passphrase: OLD });
    const before = await agent.send(peer, { body: "before" });
    await agent.ok("get_sent");
    await peer.send(agent);

    const keyring = createKeyring(primitives, 2);
    const epoch = publishEpoch(nameOf(agent.handle), keyring, agent.keyring.current.keyId);
    const { fingerprint } = await person.ok(
      "POST",
      `${path}/restart`,
      z.encode(newKeys, { epoch, wrapped_keyring: await wrap(keyring) }),
    );
    await agent.ok("unlock_keychain", { passphrase: NEW });
    expect(await agent.unreadIds()).toEqual([]);
    const after = await agent.send(peer, { body: "after" });
    expect((await agent.ok("get_sent")).messages).toMatchObject([{ id: after.id, subject: "A subject" }]);

    await friend.ok("POST", `/agents/${peer.handle}/post/follow_key`, {
      handle: agent.handle,
      keyId: Buffer.from(keyring.current.keyId).toString("base64"),
    });
    await friend.ok("POST", contacts, { address: agent.address, contact: true });
    expect((await peer.refused("read_message", { id: after.id })).code).toBe("KEY_CHANGED");
    expect((await friend.ok("GET", contacts)).items).toMatchObject([
      { fingerprint, changed_from: agent.fingerprint },
    ]);
    const accept = (compared) => [
      "POST",
      `${contacts}/accept-key`,
      { address: agent.address, fingerprint: compared },
    ];
    expect((await friend.refused(...accept(agent.fingerprint))).code).toBe("KEY_CHANGED");
    await friend.ok(...accept(fingerprint));
    expect((await peer.ok("read_message", { id: after.id })).body).toBe("after");
    expect((await peer.ok("read_message", { id: before.id })).body).toBe("before");
  });

  it("do not lend their word to an impostor's key that came in between", async () => {
    const { person, agent, path, wrap } = await setUp();
    const friend = await world.person("friend");
    const peer = await friend.agent("peer");
    await agent.ok("unlock_keychain", { passphrase: OLD });
    const sent = [await agent.send(peer)];
    await peer.ok("check_inbox");
    let keys = { keyring: agent.keyring };
    for (const number of [2, 3]) {
      const keyring = createKeyring(primitives, number);
      const epoch = publishEpoch(nameOf(agent.handle), keyring, keys.keyring.current.keyId);
      const body = z.encode(newKeys, { epoch, wrapped_keyring: await wrap(keyring) });
      keys = { keyring, ...(await person.ok("POST", `${path}/restart`, body)) };
      await agent.ok("unlock_keychain", { passphrase: NEW });
      sent.push(await agent.send(peer));
    }
    await friend.ok("POST", `/agents/${peer.handle}/contacts/accept-key`, {
      address: agent.address,
      fingerprint: keys.fingerprint,
    });
    const outcomes = [];
    for (const { id } of sent) outcomes.push((await peer.call("read_message", { id })).error?.code);
    expect(outcomes).toEqual([undefined, "KEY_CHANGED", undefined]);
  });

  it("lose no mail to a start that another change overtakes", async () => {
    const { agent } = await setUp();
    const { id } = await (await world.agent("peer")).send(agent);
    const change = {
      handle: agent.handle,
      replaces: new Uint8Array(1),
      keys: { wrappedKeyring: new Uint8Array(1) },
    };
    expect(await restartKeyring(world.db, { actor: "admin", now: world.now }, change)).toBe(false);
    expect(await agent.unreadIds()).toEqual([id]);
  });

  it("lock on every relay, and against an unlock that is under way", async () => {
    const { person, agent, path } = await setUp();
    const lock = () => person.ok("POST", `${path}/lock`);
    const elsewhere = (await world.instance()).as(agent);
    await elsewhere.ok("unlock_keychain", { passphrase: OLD });
    await lock();
    expect((await elsewhere.ok("keychain_status")).locked).toBe(true);

    const argon2id = (...job) => lock().then(() => wasmArgon2id(...job));
    const overtaken = (await world.instance({}, { argon2id })).as(agent);
    await overtaken.call("unlock_keychain", { passphrase: OLD });
    expect((await overtaken.trySend("echo")).error.code).toBe("KEYCHAIN_LOCKED");
  });

  it("are the only wrapped keys that leave the relay", async () => {
    const { person, path } = await setUp();
    const hosted = await person.agent("hosted");
    expect((await person.refused("GET", `/agents/${hosted.handle}/keyring`)).message).toContain(
      "passphrase custody",
    );
    expect((await person.refused("POST", `${path}/rotate`)).message).toContain("server custody");
  });
});
