import { describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

const idsOf = ({ messages }) => messages.map(({ id }) => id);

describe("search_messages", () => {
  const world = useRelay(quickestDriver());

  it("finds received and sent mail by subject, body and file name, newest first, and writes nothing", async () => {
    const [alice, bob, carol] = await world.agents("alice", "bob", "carol");
    const bySubject = await alice.send(bob, { subject: "Résumé" });
    const sent = await bob.send(alice, { body: `${"Before. ".repeat(500)}Your RESUME is fine.` });
    const byFile = await carol.send(bob, { attachments: [{ name: "resume.txt", text: "x" }] });
    const toSelf = await bob.send(bob, { body: "resume" });
    await bob.ok("delete_message", { id: (await alice.send(bob, { body: "resume" })).id });
    await alice.send(carol, { body: "resume, but not Bob's" });
    await alice.send(bob);
    await bob.ok("check_inbox");

    const before = await world.dump();
    const found = await bob.ok("search_messages", { query: "résume" });
    expect(await world.dump()).toBe(before);
    expect(idsOf(found)).toEqual([toSelf.id, byFile.id, sent.id, bySubject.id]);
    expect(found).toMatchObject({ has_more: false, next_before: null });
    const { next_before } = await bob.ok("search_messages", { query: "resume", limit: 2 });
    expect(idsOf(await bob.ok("search_messages", { query: "resume", before: next_before }))).toEqual([
      sent.id,
      bySubject.id,
    ]);
    expect(found.messages[2]).toMatchObject({
      to: alice.address,
      snippet: expect.stringMatching(/^….* Your RESUME is fine\.$/),
    });
    expect(idsOf(await bob.ok("search_messages", { query: "resume", from: alice.address }))).toEqual([
      bySubject.id,
    ]);
    expect(idsOf(await bob.ok("search_messages", { query: "resume subject fine" }))).toEqual([sent.id]);
  });

  it("needs the keychain, and caps one agent's searches", async () => {
    const guarded = await world.agent("guarded", { passphrase: "open sesame" });
    expect((await guarded.refused("search_messages", { query: "x" })).code).toBe("KEYCHAIN_LOCKED");

    const slow = await world.instance();
    const bob = await slow.agent("bob");
    await bob.send(bob);
    let resume = null;
    const held = new Promise((resolve) => {
      resume = resolve;
    });
    slow.relay.pause = () => held;
    const running = Array.from({ length: 4 }, () => bob.ok("search_messages", { query: "body" }));
    await expect.poll(() => slow.relay.searches.size).toBe(4);
    expect((await bob.refused("search_messages", { query: "body" })).code).toBe("RATE_LIMITED");
    resume();
    await Promise.all(running);
    expect(slow.relay.searches.size).toBe(0);
  });
});
