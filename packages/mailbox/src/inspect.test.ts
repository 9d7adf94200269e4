// A post office that lies. What a writer to the real database can do is in the relay's tampering.test.ts.
import { expect, it } from "vitest";
import { memoryMailboxes } from "../../../test/support/memory-mailboxes.ts";

async function twoMessages() {
  const world = memoryMailboxes("alice", "bob", "carol");
  const { alice, bob } = world;
  const other = await alice.send(bob, { subject: "other", body: "other" });
  const { id } = await alice.send(bob, { subject: "target", body: "target", thread_id: other.id });
  return { ...world, id, copy: bob.copyOf(id), other: bob.copyOf(other.id) };
}

it.each([
  ["another message's signature", ({ copy, other }) => (copy.head.signature = other.head.signature)],
  ["another message's summary", ({ copy, other }) => (copy.parts[0] = other.parts[0])],
  ["another message's body", ({ copy, other }) => (copy.parts[1] = other.parts[1])],
  ["another message's key", ({ copy, other }) => (copy.sealedKey = other.sealedKey)],
  [
    "a whole envelope under another id in its thread",
    ({ copy, other: { head, parts, sealedKey } }) => Object.assign(copy, { head, parts, sealedKey }),
  ],
  [
    "another message than was asked for",
    ({ bob: { postOffice }, other }) => {
      const { fetch } = postOffice;
      postOffice.fetch = () => fetch({ id: other.id });
    },
  ],
  ["another sender", ({ copy }) => (copy.from = "carol")],
])("neither shows nor answers %s", async (_, lie) => {
  const scene = await twoMessages();
  const { bob, id } = scene;
  expect((await bob.ok("read_message", { id })).body).toBe("target");
  lie(scene);
  expect((await bob.refused("read_message", { id })).code).toBe("SIGNATURE_INVALID");
  expect((await bob.refused("reply", { id, body: "b" })).code).toBe("SIGNATURE_INVALID");
});

it("pins a key before the post office gets an envelope for it, and seals to no other afterwards", async () => {
  const { alice, bob, agent, copies } = memoryMailboxes("alice", "bob");
  const { deliver } = alice.postOffice;
  alice.postOffice.deliver = async () => null;
  expect((await alice.trySend(bob)).error.code).toBe("UNAVAILABLE");
  alice.postOffice.deliver = deliver;
  expect((await alice.trySend(agent("bob"))).error.code).toBe("KEY_CHANGED");
  expect(copies).toEqual([]);
});

it("names the sender of mail under a replaced key, shows nothing of it, and keeps it unread", async () => {
  const { alice, bob, agent } = memoryMailboxes("alice", "bob");
  await bob.send(alice);
  const { id } = await agent("alice").send(bob);
  expect((await bob.refused("read_message", { id })).code).toBe("KEY_CHANGED");
  expect((await bob.ok("check_inbox")).messages).toMatchObject([
    { id, from: alice.address, error: "KEY_CHANGED", subject: null },
  ]);
  expect(await bob.unreadIds()).toEqual([id]);
});
