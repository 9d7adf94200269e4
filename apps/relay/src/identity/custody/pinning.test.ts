import { createKeyring, fingerprintOf } from "@agentmail/crypto";
import { sql } from "drizzle-orm";
import { describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { hostedTools } from "../../endpoints/tools/hosted-tools.ts";
import { acceptChangedKey, rotateServerKeys } from "../../owner/agents/change-keys.ts";
import { authenticate } from "../authenticate.ts";
import { loadServerKeyring, toServerKeys } from "./stored-keys.ts";

describe("key pinning", () => {
  const world = useRelay(quickestDriver());

  /** Makes `keyring`, of one epoch, the agent's only one. Returns its fingerprint. */
  async function replaceKeys({ handle }, keyring = createKeyring(world.relay.primitives)) {
    const { keyId, wrappedKeyring, epoch } = await toServerKeys(world.relay, world.db, handle, keyring);
    await world.query(
      sql`update agentmail.agents set key_id = ${keyId}, wrapped_keyring = ${wrappedKeyring} where handle = ${handle}`,
    );
    await world.query(sql`delete from agentmail.key_epochs where handle = ${handle}`);
    await world.query(
      sql`insert into agentmail.key_epochs values (${handle}, 1, ${epoch.encPub}, ${epoch.signPub}, ${epoch.selfSignature}, null, ${epoch.version})`,
    );
    return fingerprintOf(keyId);
  }

  it("follows signed rotations, and old mail still opens on both sides", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const old = await alice.send(bob, { body: "old" });
    await bob.ok("check_inbox");
    for (const agent of [alice, bob, bob]) await rotateServerKeys(world.relay, "admin", agent.handle);
    await alice.send(bob, { body: "new", thread_id: old.id });
    for (const agent of [alice, bob]) {
      expect((await agent.ok("get_thread", { thread_id: old.id })).messages).toMatchObject([
        { body: "old" },
        { body: "new" },
      ]);
    }
    const profile = await alice.ok("whois", { handle: bob.handle });
    expect(profile.fingerprint).not.toBe(bob.fingerprint);
    expect(profile).not.toHaveProperty("key_changed");
  });

  it("does not call mail forged that is sealed to a key made during the call", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    await bob.ok("check_inbox");
    const request = new Request("http://localhost", { headers: { "x-api-key": bob.apiKey } });
    const callBegunEarlier = hostedTools(world.relay, await authenticate(world.relay, request));
    await rotateServerKeys(world.relay, "admin", bob.handle);
    const { id } = await alice.send(bob);
    expect((await callBegunEarlier("check_inbox", {})).error.code).toBe("UNAVAILABLE");
    expect((await bob.ok("check_inbox")).messages).toMatchObject([{ id, subject: "A subject" }]);
  });

  it("stops at a replaced key in both directions, until the owner accepts it", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    await alice.send(bob);
    const fingerprint = await replaceKeys(bob);
    const { id } = await bob.send(alice, { subject: "trust me" });

    expect((await alice.trySend(bob)).error).toMatchObject({
      code: "KEY_CHANGED",
      message: expect.stringContaining(bob.address),
    });
    expect((await alice.refused("read_message", { id })).code).toBe("KEY_CHANGED");
    expect((await alice.ok("check_inbox")).messages).toMatchObject([
      { id, error: "KEY_CHANGED", subject: null, trust: "unknown" },
    ]);
    expect(await alice.ok("whois", { handle: bob.handle })).toMatchObject({
      fingerprint,
      key_changed: true,
      _inbox: { unread: 1 },
    });

    const accept = (compared) =>
      acceptChangedKey(world.relay, "admin", {
        handle: alice.handle,
        peer: bob.handle,
        fingerprint: compared,
      });
    await expect(accept(bob.fingerprint)).rejects.toMatchObject({ code: "KEY_CHANGED" });
    await accept(fingerprint);
    expect((await alice.ok("read_message", { id })).subject).toBe("trust me");
    await alice.send(bob);
  });

  it("pins at the first message received, too", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const { id } = await bob.send(alice);
    await alice.ok("check_inbox");
    await replaceKeys(bob);
    expect((await alice.trySend(bob)).error.code).toBe("KEY_CHANGED");
    expect((await alice.refused("read_message", { id })).code).toBe("KEY_CHANGED");
  });

  it("notices a public key that was swapped in the directory alone", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    for (const _ of [1, 2]) await alice.send(bob);
    const { encPub } = createKeyring(world.relay.primitives).current;
    await world.query(sql`update agentmail.key_epochs set enc_pub = ${encPub} where handle = ${bob.handle}`);
    expect((await alice.trySend(bob)).error.code).toBe("KEY_CHANGED");
  });

  it("never moves back an epoch, not even at the owner's word", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const stolen = await loadServerKeyring(world.relay, bob.handle);
    await rotateServerKeys(world.relay, "admin", bob.handle);
    await alice.send(bob);
    const fingerprint = await replaceKeys(bob, stolen);
    expect((await alice.trySend(bob)).error.code).toBe("KEY_CHANGED");
    await expect(
      acceptChangedKey(world.relay, "admin", { handle: alice.handle, peer: bob.handle, fingerprint }),
    ).rejects.toMatchObject({ code: "KEY_CHANGED" });
  });

  it("does not seal to a retired key that the directory lists last", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    await rotateServerKeys(world.relay, "admin", bob.handle);
    await alice.send(bob);
    await world.query(sql`insert into agentmail.key_epochs
      select handle, 3, enc_pub, sign_pub, self_signature from agentmail.key_epochs where handle = ${bob.handle} and epoch = 1`);
    expect((await alice.trySend(bob)).error.code).toBe("KEY_CHANGED");
  });
});
