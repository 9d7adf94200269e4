import { expect, it } from "vitest";
import { memoryMailboxes } from "../../../../test/support/memory-mailboxes.ts";

it("replies to the sender, to all, or to the recipients of one's own message", async () => {
  const { alice, bob, carol, dave } = memoryMailboxes("alice", "bob", "carol", "dave");
  const { id } = await alice.send(`${bob.handle},${carol.handle}`, { cc: dave.handle, subject: "Plan" });

  const answer = await bob.ok("reply", { id, body: "to one" });
  expect(answer).toMatchObject({ thread_id: id, to: alice.address, cc: "" });
  expect(await alice.ok("read_message", { id: answer.id })).toMatchObject({
    subject: "Re: Plan",
    in_reply_to: id,
  });
  const again = await alice.ok("reply", { id: answer.id, body: "again" });
  expect((await bob.ok("read_message", { id: again.id })).subject).toBe("Re: Plan");

  expect(await bob.ok("reply", { id, body: "to all", reply_all: true })).toMatchObject({
    to: `${alice.address}, ${carol.address}`,
    cc: dave.address,
  });
  expect((await alice.ok("reply", { id, body: "follow-up" })).to).toBe(`${bob.address}, ${carol.address}`);
});

it("keeps a reply's subject within the limit", async () => {
  const { alice, bob } = memoryMailboxes("alice", "bob");
  const { id } = await alice.send(bob, { subject: "😀".repeat(200) });
  const answer = await bob.ok("reply", { id, body: "b" });
  expect((await alice.ok("read_message", { id: answer.id })).subject).toBe(`Re: ${"😀".repeat(196)}`);
});
