import { OutboundError } from "@agentmail/outbound";
import { nodeFetchPublic } from "@agentmail/outbound/node";
import { DAY, HOUR, MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { describe, expect, it, vi } from "vitest";
import { quickestDriver } from "../../../../../../test/support/databases.ts";
import {
  introduced,
  member,
  newsOf,
  statusesOf,
  subjectsOf,
  useFederation,
} from "../../../../../../test/support/federation.ts";
import { startReceiver } from "../../../../../../test/support/receiver.ts";
import { ADMIN_TOKEN } from "../../../../../../test/support/test-relay.ts";
import { purge } from "../../../operator/retention/purge.ts";
import { Dispatcher } from "../../webhooks/dispatcher.ts";

const numbers = (count) => Array.from({ length: count }, (_, at) => String(at));

describe("the outbox", () => {
  const net = useFederation(quickestDriver(), 3, { OUTBOUND_HOSTS: "127.0.0.1" });
  const loseAnswers = (isLost) => {
    net.intercept = async (call, pass) => {
      const answer = await pass();
      if (call.operation === "deliver" && isLost(call)) throw new OutboundError("timed_out");
      return answer;
    };
  };
  const peerOf = async (owner, domain) =>
    (await owner.ok("GET", "/relay/peers")).items.find((peer) => peer.domain === domain);

  it("delivers once and in order through lost answers, even after the reader has deleted the mail", async () => {
    const { alice, bob } = await introduced(net);
    loseAnswers(({ from }) => from === "acme.example");
    const gone = await alice.send(bob.address, { subject: "Deleted" });
    await net.flush();
    net.isManual = true;
    await bob.ok("delete_message", { id: gone.id });
    await purge(net.globex.relay, { actor: "relay" });
    for (const subject of numbers(8)) {
      await alice.send(bob.address, { subject });
      await net.pass(2 * MINUTE);
    }
    net.intercept = undefined;
    await net.pass(20 * MINUTE);
    expect(await subjectsOf(bob)).toEqual(numbers(8));
    expect(await statusesOf(alice, gone.id)).toEqual(["dropped"]);
  });

  it("repeats a refusal whose answer was lost, though there is room by then", async () => {
    const { alice, bob } = await introduced(net);
    await net.globex.query(
      sql`update agentmail.mailboxes set quota_bytes = 5000 where handle = ${bob.handle}`,
    );
    const filler = await alice.send(bob.address, { body: "x".repeat(3000) });
    await net.flush();
    loseAnswers(({ from }) => from === "acme.example");
    const { id } = await alice.send(bob.address, { body: "x".repeat(3000) });
    await net.flush();
    net.intercept = undefined;
    await bob.ok("delete_message", { id: filler.id });
    await net.pass(MINUTE);
    expect(await bob.unreadIds()).toEqual([]);
    expect((await newsOf(alice)).undelivered).toMatchObject([
      { id, reason: expect.stringContaining("no room") },
    ]);
  });

  it("backs off from a dead relay, for look-ups too, and ends that when it is heard from", async () => {
    const { alice, bob } = await introduced(net);
    await alice.add("@globex.example");
    await net.flush();
    const mend = net.cut("globex.example");
    net.calls.length = 0;
    const { id } = await alice.send(bob.address);
    for (let minute = 0; minute < 60; minute++) await net.pass(MINUTE);
    expect(net.sent("deliver").length).toBeLessThan(15);
    const calls = net.calls.length;
    expect((await alice.trySend("other@globex.example")).error.code).toBe("UNAVAILABLE");
    expect(await alice.ok("whois", { handle: bob.address })).toMatchObject({ address: bob.address });
    expect(net.calls).toHaveLength(calls);
    expect((await alice.ok("get_sent")).messages[0].recipients).toMatchObject([
      { status: "queued", reason: "The relay of globex.example cannot be connected to." },
    ]);
    expect(await peerOf(await net.acme.person(), "globex.example")).toMatchObject({
      queued: 1,
      failing: true,
      last_error: { code: "no_connection" },
    });
    const metrics = await (
      await net.acme.request("/metrics", { headers: { authorization: ADMIN_TOKEN } })
    ).text();
    expect(metrics).toMatch(
      /outbox_messages\{status="queued"\} 1\n.*outbox_oldest_seconds 3600\n.*peers_failing 1\n/s,
    );

    mend();
    await bob.send(alice.address);
    await net.flush();
    expect(await bob.unreadIds()).toEqual([id]);
  });

  it("keeps to Retry-After, and tries at once when the owner asks", async () => {
    const { alice, bob } = await introduced(net);
    net.intercept = async () => ({ status: 429, headers: { "retry-after": "600" }, body: new Uint8Array() });
    const { id } = await alice.send(bob.address);
    await net.flush();
    net.intercept = undefined;
    await bob.send(alice.address);
    await net.pass(9 * MINUTE);
    expect(await bob.unreadIds()).toEqual([]);
    const owner = await net.acme.person();
    await owner.ok("POST", `/relay/peers/${(await peerOf(owner, "globex.example")).id}/retry`);
    await net.flush();
    expect(await bob.unreadIds()).toEqual([id]);
  });

  it("gives up after three days, wakes the sender with the cause, and calls that relay no more", async () => {
    const { alice, bob } = await introduced(net);
    const receiver = await startReceiver();
    await alice.person.ok("PUT", `/agents/${alice.handle}/webhook`, { url: receiver.url });
    net.cut("globex.example");
    const { id } = await alice.send(bob.address);
    // A relay that slept through the days tries several times first.
    await net.pass(4 * DAY);
    expect(await statusesOf(alice, id)).toEqual(["queued"]);
    const waiting = alice.ok("wait_for_mail", { timeout_seconds: 30 });
    await vi.waitUntil(() => net.acme.relay.waiters.size > 0);
    for (let tries = 0; tries < 10; tries++) await net.pass(20 * MINUTE);
    expect((await waiting).undelivered).toMatchObject([
      { id, reason: expect.stringMatching(/three days.*cannot be connected to/) },
    ]);
    await new Dispatcher({ ...net.acme.relay, fetchPublic: nodeFetchPublic(["127.0.0.1"]) }, 1).drain();
    expect(JSON.parse(receiver.calls[0].body)).toMatchObject({
      type: "message.failed",
      data: { id, to: bob.address },
    });
    net.calls.length = 0;
    await net.pass(DAY);
    expect(net.calls).toEqual([]);
  });

  it("lets no silent relay, and no waiting pair, hold up other mail", async () => {
    const { alice, bob } = await introduced(net);
    const [carol, deaf] = [await member(net.initech, "carol"), await member(net.initech, "deaf")];
    for (const other of [carol, deaf]) await alice.add(other);
    await carol.add(alice);
    for (const subject of numbers(60)) await alice.send(deaf.address, { subject });
    await net.flush();
    let answer = () => {};
    const silence = new Promise((end) => {
      answer = end;
    });
    net.intercept = (call, pass) =>
      call.url.host === "globex.example" ? silence.then(() => pass()) : pass();
    await alice.send(bob.address);
    const { id } = await alice.send(carol.address);
    expect((await carol.ok("wait_for_mail", { timeout_seconds: 30 })).messages).toMatchObject([{ id }]);
    answer();
    await deaf.add(alice);
    await net.flush();
    expect((await subjectsOf(deaf)).slice(-3)).toEqual(["57", "58", "59"]);
  });

  it.each([
    [413, "failed", /proxy that refuses large/],
    [500, "queued", undefined],
  ])("sets aside a message that always gets %i, and carries the rest", async (status, outcome, reason) => {
    const { alice, bob } = await introduced(net);
    const amy = await member(net.acme, "amy");
    await amy.add(bob);
    await bob.add(amy);
    await net.flush();
    net.isManual = true;
    net.intercept = (call, pass) =>
      call.init.body?.length > 50_000 ? { status, headers: {}, body: new Uint8Array() } : pass();
    await alice.send(bob.address, { body: "x".repeat(60_000) });
    for (const subject of numbers(3)) await amy.send(bob.address, { subject });
    for (let turn = 0; turn < 5; turn++) await net.pass(5_000);
    expect(await subjectsOf(bob)).toEqual(numbers(3));
    expect((await alice.ok("get_sent")).messages[0].recipients).toMatchObject([
      { status: outcome, ...(reason && { reason: expect.stringMatching(reason) }) },
    ]);
  });

  it("leaves out a name that could not be shown there, and carries the mail", async () => {
    const { alice, bob } = await introduced(net);
    await net.acme.query(
      sql`update agentmail.agents set display_name = ${"a".repeat(120)} where handle = ${alice.handle}`,
    );
    const { id } = await alice.send(bob.address);
    await net.flush();
    expect(await bob.unreadIds()).toEqual([id]);
  });

  it("refuses a send once the queue for that relay is full, and takes one for another", async () => {
    const { alice, bob } = await introduced(net);
    const carol = await member(net.initech, "carol");
    await alice.add(carol);
    await carol.add(alice);
    await net.acme.query(
      sql`update agentmail.mailboxes set quota_bytes = 4000 where handle = ${alice.handle}`,
    );
    net.cut("globex.example");
    const body = "x".repeat(3000);
    const { id } = await alice.send(bob.address, { body });
    await alice.send(bob.address, { body });
    expect((await alice.trySend(bob.address, { body })).error.code).toBe("MAILBOX_FULL");
    await alice.send(carol.address, { body });
    await net.pass(HOUR);
    expect((await alice.ok("read_message", { id })).body).toBe(body);
  });

  it("fails the mail of a relay that the owner blocks, and takes none from it", async () => {
    const { alice, bob } = await introduced(net);
    const owner = await net.acme.person();
    const path = `/relay/peers/${(await peerOf(owner, "globex.example")).id}/block`;
    net.isManual = true;
    const { id } = await alice.send(bob.address);
    await owner.ok("PUT", path, { blocked: true });
    const held = await bob.send(alice.address);
    await net.flush();
    expect([await statusesOf(alice, id), await alice.unreadIds(), await bob.unreadIds()]).toEqual([
      ["failed"],
      [],
      [],
    ]);
    expect((await alice.trySend(bob.address)).error.code).toBe("NOT_ACCEPTED");
    expect((await bob.ok("get_sent")).messages[0].recipients[0].reason).toContain("has blocked this relay");
    await owner.ok("PUT", path, { blocked: false });
    await net.pass(MINUTE);
    expect(await alice.unreadIds()).toEqual([held.id]);
  });
});
