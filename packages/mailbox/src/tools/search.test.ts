import { LIMITS } from "@agentmail/protocol";
import { expect, it, onTestFinished } from "vitest";
import { memoryMailboxes } from "../../../../test/support/memory-mailboxes.ts";

const idsOf = ({ messages }) => messages.map(({ id }) => id);

async function allPages(agent, args) {
  const pages = [await agent.ok("search_messages", args)];
  while (pages.at(-1).has_more)
    pages.push(await agent.ok("search_messages", { ...args, before: pages.at(-1).next_before }));
  return pages;
}

it("pages by its limit, its result's size and its budget, with nothing missed or repeated", async () => {
  const { alice, bob } = memoryMailboxes("alice", "bob");
  const wanted = [];
  for (let count = 0; count < 130; count++) {
    const [from, to] = count % 3 === 0 ? [bob, alice] : [alice, bob];
    const isMatch = count < 60 || count === 129;
    const { id } = await from.send(to, { subject: "😀".repeat(200), body: isMatch ? "needle" : "hay" });
    if (isMatch) wanted.unshift(id);
  }
  for (const limit of [7, 50])
    expect((await allPages(bob, { query: "needle", limit })).flatMap(idsOf)).toEqual(wanted);

  const { searchMessages } = LIMITS;
  onTestFinished(() => void Object.assign(LIMITS, { searchMessages }));
  LIMITS.searchMessages = 25;
  const pages = await allPages(bob, { query: "needle" });
  expect(pages[1]).toMatchObject({ messages: [], has_more: true });
  expect(pages.flatMap(idsOf)).toEqual(wanted);
});

it("shows nothing of a match whose signature fails, and goes on past mail that does not open", async () => {
  const { alice, bob } = memoryMailboxes("alice", "bob");
  const [sound, forged, broken] = [await alice.send(bob), await alice.send(bob), await alice.send(bob)];
  bob.copyOf(forged.id).head.signature = new Uint8Array(64);
  bob.copyOf(broken.id).parts[1] = bob.copyOf(sound.id).parts[1];
  expect((await bob.ok("search_messages", { query: "body" })).messages).toMatchObject([
    { id: forged.id, error: "SIGNATURE_INVALID", subject: null, snippet: null, from: null },
    { id: sound.id, snippet: "A body" },
  ]);
});
