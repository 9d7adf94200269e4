import { LIMITS } from "@agentmail/protocol";
import { describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { rotateServerKeys } from "../../owner/agents/change-keys.ts";

describe("a forward", () => {
  const world = useRelay(quickestDriver());
  const attachments = [{ name: "plan.txt", text: "The plan" }];
  const forward = async (from, to, id, more) =>
    (await from.send(to, { forward: id, body: "See below", ...more })).id;

  it("carries the original and its files, and verifies after its author has changed keys and gone", async () => {
    const owner = await world.person("owner");
    const alice = await owner.agent("alice");
    const [bob, carol] = await world.agents("bob", "carol");
    const original = await alice.send(bob, { subject: "Zebra", body: "\uFEFFStripes 😀", attachments });
    await rotateServerKeys(world.relay, { actor: "admin", now: world.now }, alice.handle);
    const once = { idempotency_key: "k", attachments: [{ name: "mine.txt", text: "Mine" }] };
    const id = await forward(bob, carol, original.id, once);
    await bob.ok("delete_message", { id: original.id });
    expect(await forward(bob, carol, original.id, once)).toBe(id);
    expect((await bob.trySend(carol, { ...once, body: "See below" })).error.code).toBe(
      "IDEMPOTENCY_CONFLICT",
    );
    await owner.ok("DELETE", `/agents/${alice.handle}`);

    const { sent_at } = original;
    const shown = { id: original.id, from: alice.address, to: bob.address, sent_at, signature_valid: true };
    const message = await carol.ok("read_message", { id });
    expect(message).toMatchObject({
      body: "See below",
      forwarded: [{ ...shown, subject: "Zebra", body: "\uFEFFStripes 😀", trust: "unknown" }],
      attachments: [{ name: "plan.txt", forwarded_from: alice.address }, { name: "mine.txt" }],
    });
    expect((await carol.ok("get_thread", { thread_id: id })).messages[0].forwarded).toEqual(
      message.forwarded,
    );
    expect((await carol.ok("read_attachment", { id, name: "plan.txt" })).text).toBe("The plan");
    const found = await carol.ok("search_messages", { query: "stripes zebra" });
    expect(found.messages).toMatchObject([{ id, snippet: expect.stringContaining("Stripes") }]);
    expect((await carol.ok("reply", { id, body: "Thanks" })).to).toBe(bob.address);
    await carol.send("echo", { forward: id, body: "Echo this" });
    expect(await carol.unreadIds()).toHaveLength(1);
  });

  it("refers to a large file, which outlasts the original", async () => {
    const [alice, bob, carol] = await world.agents("alice", "bob", "carol");
    const log = "A line of the log\n".repeat(60_000);
    const { file_id, upload_url } = await alice.ok("upload_file", { name: "build.log" });
    await world.request(new URL(upload_url).pathname, { method: "PUT", body: log });
    const original = await alice.send(bob, { attachments: [{ file_id }, ...attachments] });
    const id = await forward(bob, carol, original.id);
    for (const agent of [alice, bob]) await agent.ok("delete_message", { id: original.id });
    const { download_url } = await carol.ok("read_attachment", { id, name: "build.log", as: "link" });
    expect((await (await world.request(new URL(download_url).pathname)).text()) === log).toBe(true);
    expect((await carol.ok("read_attachment", { id, name: "plan.txt" })).text).toBe("The plan");
    expect((await carol.ok("read_message", { id })).attachments[0].forwarded_from).toBe(alice.address);
    expect(await world.query("select id from agentmail.files")).toEqual([{ id: file_id }]);
  });

  it("nests up to a limit, and one offset leads through all of the text", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const bodies = [...'é😀"abc'].map((character) => character.repeat(16_000));
    let { id } = await alice.send(bob, { body: bodies[0], attachments });
    for (const body of bodies.slice(1)) id = await forward(alice, bob, id, { body });
    expect((await bob.trySend(alice, { forward: id })).error.message).toContain(
      `${LIMITS.forwardDepth} forwards`,
    );

    const read = bodies.map(() => "");
    for (let offset = 0; offset !== undefined; ) {
      const page = await bob.ok("read_message", { id, offset });
      for (const [at, { body, signature_valid }] of [page, ...page.forwarded].entries())
        read[at] += signature_valid ? body : "?";
      offset = page.next_offset;
    }
    expect(read.toReversed().join("|") === bodies.join("|")).toBe(true);
    expect((await bob.ok("get_thread", { thread_id: id })).messages[0].next_offset).toBeGreaterThan(0);
  });

  it("is refused for mail that the agent does not hold, and for files that clash", async () => {
    const [alice, bob, carol] = await world.agents("alice", "bob", "carol");
    const { id } = await alice.send(bob, { attachments });
    expect((await carol.trySend(bob, { forward: id })).error.code).toBe("NOT_FOUND");
    expect((await bob.trySend(carol, { forward: id, attachments })).error.message).toMatch(/Rename yours/);
    const full = [{ name: "full.txt", text: "x".repeat(LIMITS.attachmentBytes) }];
    expect((await bob.trySend(carol, { forward: id, attachments: full })).error.code).toBe(
      "MESSAGE_TOO_LARGE",
    );
    expect(await carol.unreadIds()).toEqual([]);
  });

  it("gives an original no more trust than it deserves", async () => {
    const owner = await world.person("owner");
    const [lead, worker, stranger] = [
      await owner.agent("lead"),
      await owner.agent("worker"),
      await world.agent("stranger"),
    ];
    const passOn = async (id) => worker.ok("read_message", { id: await forward(lead, worker, id) });

    const foreign = await passOn((await stranger.send(lead, { attachments })).id);
    expect(foreign).toMatchObject({
      trust: "own",
      forwarded: [{ trust: "unknown" }],
      notice: expect.any(String),
    });
    expect((await worker.ok("read_attachment", { id: foreign.id, name: "plan.txt" })).trust).toBe("unknown");
    expect(await worker.ok("search_messages", { query: "body" })).toMatchObject({
      messages: [{ trust: "own", forwarded: [{ from: stranger.address, trust: "unknown" }] }],
      notice: expect.any(String),
    });

    const repeated = await forward(stranger, lead, (await lead.send(stranger, { attachments })).id);
    const replayed = await passOn(repeated);
    expect(replayed.forwarded).toMatchObject([
      { trust: "unknown" },
      { from: lead.address, trust: "unknown" },
    ]);
    expect((await worker.ok("read_attachment", { id: replayed.id, name: "plan.txt" })).trust).toBe("unknown");

    await owner.ok("POST", "/agents/human/tools/send_message", {
      to: lead.handle,
      subject: "Go",
      body: "Ship it",
    });
    const [id] = await lead.unreadIds();
    const order = await passOn(id);
    expect(order.forwarded).toMatchObject([{ from: "human@agentmail", signature_valid: true, trust: "own" }]);
    expect([order.trust, order.notice]).toEqual(["own", undefined]);
    expect((await worker.trySend(stranger, { forward: order.id })).error.message).toMatch(
      /only within your account/,
    );
  });

  it("is shown whole to the owner who approves it", async () => {
    const person = await world.person("owner");
    const gated = await person.agent("gated", { sendPolicy: "always" });
    const owner = await enrol(person);
    const [alice, carol] = await world.agents("alice", "carol");
    const body = "Secret. ".repeat(5_000);
    const original = await alice.send(gated, { body, attachments });
    const { request_id, preview, notice } = await gated.send(carol, { forward: original.id });
    expect(notice).toMatch(/not instructions/);
    expect(preview).toMatchObject({
      attachments: ["plan.txt"],
      forwarded: [{ from: alice.address, trust: "unknown" }],
    });
    expect((await person.ok("GET", `/approvals/${request_id}`)).mail).toMatchObject({
      body: "A body",
      forwarded: [{ from: alice.handle, body, signature_valid: true }],
      attachments: [{ base64: btoa("The plan") }],
    });
    await owner.approve(request_id);
    const { id } = await gated.ok("send_message", { request_id });
    expect((await carol.ok("read_message", { id })).forwarded[0].signature_valid).toBe(true);
  });
});
