import { wasmArgon2id } from "@agentmail/crypto/argon2-wasm";
import { MINUTE } from "@agentmail/protocol";
import { describe, expect, it, vi } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { makePassphraseKeys, useRelay } from "../../../../../test/support/test-relay.ts";
import { createAgent } from "../../owner/agents/create-agent.ts";

const passphrase = " correct horse ";

describe("custody", () => {
  const world = useRelay(quickestDriver());
  const inMinutes = (minutes) => new Date(world.now + minutes * MINUTE).toISOString();

  it("under a passphrase, mail arrives and lists while locked, and opens once unlocked", async () => {
    const alice = await world.agent("alice");
    const bob = await world.agent("bob", { passphrase });
    const { id } = await alice.send(bob, { subject: "Sealed", body: "For Bob" });

    expect(await bob.ok("keychain_status")).toMatchObject({
      locked: true,
      auto_lock_at: null,
      custody: "passphrase",
      _inbox: { unread: 1 },
    });
    expect(await bob.ok("check_inbox")).toMatchObject({
      keychain: "locked",
      messages: [{ id, from: alice.address, subject: null }],
    });
    expect((await bob.ok("get_thread", { thread_id: id })).messages).toMatchObject([
      { subject: null, body: null, read: false },
    ]);
    for (const reply of [
      await bob.call("read_message", { id }),
      await bob.call("reply", { id, body: "b" }),
      await bob.trySend(alice),
    ]) {
      expect(reply.error).toMatchObject({
        code: "KEYCHAIN_LOCKED",
        message: expect.stringContaining("unlock_keychain"),
      });
    }

    expect(await bob.ok("unlock_keychain", { passphrase })).toMatchObject({
      agent: bob.address,
      unlocked: true,
      auto_lock_at: inMinutes(15),
      _inbox: { unread: 1 },
    });
    expect((await bob.ok("read_message", { id })).body).toBe("For Bob");
    const answer = await bob.ok("reply", { id, body: "For Alice" });
    expect((await alice.ok("read_message", { id: answer.id })).body).toBe("For Alice");

    const restarted = (await world.instance()).as(bob);
    expect(await restarted.ok("get_sent")).toMatchObject({
      keychain: "locked",
      messages: [{ id: answer.id, subject: null }],
    });
  });

  it("locks when idle; use puts that off, and asking does not", async () => {
    const bob = await world.agent("bob", { passphrase });
    await bob.ok("unlock_keychain", { passphrase });
    world.now += 10 * MINUTE;
    await bob.ok("check_inbox");
    world.now += 10 * MINUTE;
    expect(await bob.ok("keychain_status")).toMatchObject({ locked: false, auto_lock_at: inMinutes(5) });
    world.now += 5 * MINUTE;
    expect((await bob.trySend("echo")).error.code).toBe("KEYCHAIN_LOCKED");
  });

  it("tries only five of many parallel guesses, then blocks every relay for 15 minutes", async () => {
    const bob = await world.agent("bob", { passphrase });
    const argon2id = vi.fn(wasmArgon2id);
    const guesser = (await world.instance({}, { argon2id })).as(bob);
    const errors = await Promise.all(
      Array.from({ length: 9 }, (_, at) => guesser.refused("unlock_keychain", { passphrase: `guess ${at}` })),
    );
    expect(errors.filter(({ code }) => code === "BAD_PASSPHRASE")).toHaveLength(5);
    expect(argon2id).toHaveBeenCalledTimes(5);

    world.now += 14 * MINUTE;
    expect(await bob.refused("unlock_keychain", { passphrase })).toMatchObject({
      code: "RATE_LIMITED",
      retry_after: 60,
    });
    world.now += MINUTE;
    expect((await bob.refused("unlock_keychain", { passphrase: passphrase.trim() })).message).toContain(
      "4 more",
    );
    expect((await bob.ok("unlock_keychain", { passphrase })).unlocked).toBe(true);
    expect((await bob.refused("unlock_keychain", { passphrase: "wrong" })).message).toContain("4 more");
  });

  it("refuses uploaded keys that are another handle's, or not wrapped under a passphrase", async () => {
    const keys = await makePassphraseKeys(world.relay, "first", passphrase);
    const before = await world.dump();
    for (const order of [
      { handle: "second", passphraseKeys: keys },
      { handle: "first", passphraseKeys: { ...keys, wrappedKeyring: keys.wrappedKeyring.with(1, 1) } },
    ]) {
      await expect(createAgent(world.relay, "admin", order)).rejects.toMatchObject({
        code: "VALIDATION_ERROR",
      });
    }
    expect(await world.dump()).toBe(before);
  });

  it("on the server, the keychain is never locked", async () => {
    const alice = await world.agent("alice");
    expect(await alice.ok("keychain_status")).toEqual({
      locked: false,
      auto_lock_at: null,
      custody: "server",
    });
    expect(await alice.ok("unlock_keychain", { passphrase })).toEqual({
      agent: alice.address,
      unlocked: true,
      auto_lock_at: null,
    });
  });
});
