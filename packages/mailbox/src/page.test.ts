import { expect, it } from "vitest";
import { memoryMailboxes } from "../../../test/support/memory-mailboxes.ts";
import { pagesOf } from "../../../test/support/tool-client.ts";

const idsOf = (messages) => messages.map(({ id }) => id);

async function sendMany(from, to, count, more) {
  const ids = [];
  while (ids.length < count) ids.push((await from.send(to, { thread_id: ids[0], ...more })).id);
  return ids;
}

it("ends a page early rather than exceed a result's size", async () => {
  const { alice, bob } = memoryMailboxes("alice", "bob");
  const ids = await sendMany(alice, bob, 30, { subject: "\u0001".repeat(200) });
  for (const pages of [
    await pagesOf(bob, "check_inbox", { limit: 50 }),
    await pagesOf(alice, "get_sent", { limit: 50 }),
  ]) {
    expect(pages.length).toBe(2);
    expect(idsOf(pages.flat())).toEqual(ids.toReversed());
  }
});

it.each([
  ["letters", "x".repeat(64_000)],
  ["emoji", "😀".repeat(16_000)],
  ["control characters", '\u0001"'.repeat(32_000)],
])("continues a longest body of %s by code points", async (_, body) => {
  const { alice, bob } = memoryMailboxes("alice", "bob");
  const { id } = await alice.send(bob, { body });
  let { next_offset: offset, body: read } = (await bob.ok("get_thread", { thread_id: id })).messages[0];
  while (offset !== undefined) {
    expect(offset).toBe([...read].length);
    const piece = await bob.ok("read_message", { id, offset });
    read += piece.body;
    offset = piece.next_offset;
  }
  expect(read).toBe(body);
});

it("marks read only the part of a thread that fits the result", async () => {
  const { alice, bob } = memoryMailboxes("alice", "bob");
  const ids = await sendMany(alice, bob, 5, { body: '"'.repeat(6_000) });
  const page = await bob.ok("get_thread", { thread_id: ids[0] });
  expect(idsOf(page.messages)).toEqual(ids.slice(3));
  expect(await bob.unreadIds()).toEqual(ids.slice(0, 3).toReversed());
  expect(idsOf((await pagesOf(bob, "get_thread", { thread_id: ids[0] })).toReversed().flat())).toEqual(ids);
});
