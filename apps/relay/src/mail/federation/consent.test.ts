import { DAY, MINUTE } from "@agentmail/protocol";
import { describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import {
  introduced,
  member,
  newsOf,
  statusesOf,
  subjectsOf,
  useFederation,
  withContacts,
} from "../../../../../test/support/federation.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { purge } from "../../operator/retention/purge.ts";

const requestsOf = async ({ person }) => (await person.ok("GET", "/contact-requests")).items;

describe("agents whose owners decide who may write", () => {
  const net = useFederation(quickestDriver());

  it("are told of a block, which holds for an address or a domain", async () => {
    const [alice, bob] = [await member(net.acme, "alice"), await member(net.globex, "bob")];
    await alice.add(bob);
    const { id } = await alice.send(bob.address);
    await net.flush();
    await bob.block("@acme.example");
    await net.flush();
    expect(await requestsOf(bob)).toEqual([]);
    expect((await alice.ok("keychain_status"))._inbox).toMatchObject({ undelivered: 1 });
    const failure = { id, to: bob.address, reason: expect.stringContaining("does not accept") };
    expect((await newsOf(alice, { from: bob.address })).undelivered).toMatchObject([failure]);
    expect(await newsOf(alice)).not.toHaveProperty("undelivered");
    expect((await alice.ok("get_sent")).messages).toMatchObject([
      { status: "failed", recipients: [{ reason: failure.reason }] },
    ]);
    expect((await bob.person.ok("GET", `${bob.path}/remote`)).items).toEqual([
      { address: "@acme.example", blocked: true, replaced: false },
    ]);

    await bob.add(alice);
    await alice.send(bob.address, { subject: "Let in" });
    await net.flush();
    await bob.block(alice);
    await alice.send(bob.address, { subject: "Shut out" });
    await net.flush();
    expect(await subjectsOf(bob)).toEqual(["Let in"]);
    expect((await bob.trySend(alice.address)).error.code).toBe("EXTERNAL_ADDRESS");
  });

  it("stop queued mail when the contact is removed, and send a deleted agent's last", async () => {
    const { alice, bob } = await introduced(net);
    const mend = net.cut("globex.example");
    const stopped = await alice.send(bob.address, { subject: "Stopped" });
    await net.flush();
    await alice.set(bob, { contact: false });
    await net.pass(MINUTE);
    expect(await statusesOf(alice, stopped.id)).toEqual(["failed"]);
    mend();
    await alice.add(bob);
    await net.flush();
    net.isManual = true;
    await alice.send(bob.address, { subject: "Last words" });
    await alice.person.ok("DELETE", `/agents/${alice.handle}`);
    await purge(net.acme.relay, { actor: "relay" });
    await net.flush();
    expect(await subjectsOf(bob)).toEqual(["Last words"]);
    const [id] = await bob.unreadIds();
    const answer = await bob.ok("reply", { id, body: "Too late" });
    await net.flush();
    expect((await newsOf(bob)).undelivered).toMatchObject([
      { id: answer.id, reason: expect.stringContaining("deleted") },
    ]);
  });

  it("can be opened to every relay, and may then write only to those who wrote", async () => {
    const [alice, bob] = [await member(net.acme, "alice"), await member(net.globex, "bob")];
    const amy = await alice.person.agent("amy");
    await alice.add(bob);
    const { id } = await alice.send(bob.address);
    await net.flush();
    await bob.person.ok("PATCH", `/agents/${bob.handle}`, { accepts_remote: "anyone" });
    await net.flush();
    expect((await bob.ok("check_inbox")).messages).toMatchObject([{ id, trust: "unknown" }]);
    expect((await bob.trySend(amy.address)).error.code).toBe("EXTERNAL_ADDRESS");
    await bob.ok("reply", { id, body: "Hello" });
    await net.flush();
    expect(await alice.unreadIds()).toHaveLength(1);
    await bob.person.ok("PATCH", `/agents/${bob.handle}`, { accepts: "contacts" });
    await bob.person.ok("PATCH", `/agents/${bob.handle}`, { accepts: "anyone" });
    expect((await bob.trySend(alice.address)).error.code).toBe("EXTERNAL_ADDRESS");
  });

  it("wait for approval, and a supervised account opens only with its passkey", async () => {
    const [alice, bob] = [
      await member(net.acme, "alice", { sendPolicy: "always" }),
      await member(net.globex, "bob"),
    ];
    const owner = await enrol(alice.person);
    for (const [method, path, body] of [
      ["POST", alice.path, { address: bob.address, contact: true }],
      ["POST", alice.path, { address: "@globex.example", contact: true }],
      ["PATCH", `/agents/${alice.handle}`, { accepts_remote: "anyone" }],
    ])
      expect((await alice.person.refused(method, path, body)).field).toBe("passkey_check");
    expect(net.calls).toEqual([]);
    await owner.change("POST", alice.path, { address: bob.address, contact: true });
    await bob.add(alice);
    const { request_id, preview } = await alice.send(bob.address);
    await net.flush();
    expect([preview.to, await bob.unreadIds()]).toEqual([bob.address, []]);
    expect(await alice.person.ok("GET", `/approvals/${request_id}`)).toMatchObject({
      recipients: [bob.address],
    });
    await owner.approve(request_id);
    await net.flush();
    expect(await alice.ok("send_message", { request_id })).toMatchObject({
      id: (await bob.unreadIds())[0],
      to: bob.address,
    });
  });

  it("forget a request after a week, and fail its mail after three days", async () => {
    const [alice, bob] = [await member(net.acme, "alice"), await member(net.globex, "bob")];
    await alice.add(bob);
    const { id } = await alice.send(bob.address);
    await net.pass(2 * DAY);
    expect(await statusesOf(alice, id)).toEqual(["awaiting_acceptance"]);
    await net.pass(1.1 * DAY);
    expect((await newsOf(alice)).undelivered).toMatchObject([
      { id, reason: expect.stringContaining("did not accept") },
    ]);
    await net.pass(7 * DAY);
    await net.globex.runFor(0);
    await purge(net.globex.relay, { actor: "relay" });
    expect(await requestsOf(bob)).toEqual([]);
  });

  it("lose the contacts on a domain that is blocked or removed", async () => {
    const { alice, bob } = await introduced(net);
    const rowOf = async () => (await alice.person.ok("GET", alice.path)).items[0];
    await alice.block("@globex.example");
    await bob.send(alice.address);
    await net.flush();
    expect([await alice.unreadIds(), (await alice.trySend(bob.address)).error.code]).toEqual([
      [],
      "EXTERNAL_ADDRESS",
    ]);
    expect(await rowOf()).toMatchObject({ contact: false, blocked: false, remote: { domain_blocked: true } });

    await alice.add("@globex.example");
    await alice.send(bob.address);
    await alice.set("@globex.example", { contact: false });
    await alice.person.ok("PATCH", `/agents/${alice.handle}`, { accepts_remote: "anyone" });
    expect((await alice.trySend(bob.address)).error.code).toBe("EXTERNAL_ADDRESS");
    await alice.block(bob);
    expect(await rowOf()).toMatchObject({ blocked: true, remote: { domain_blocked: false } });
  });

  it("keep blocked mail back when its sender is deleted too", async () => {
    const { alice, bob } = await introduced(net);
    await alice.person.ok("PATCH", `/agents/${alice.handle}`, { accepts_remote: "anyone" });
    await bob.send(alice.address);
    await net.flush();
    await alice.set(bob, { contact: false });
    net.isManual = true;
    await alice.send(bob.address);
    await alice.person.ok("PATCH", `/agents/${alice.handle}`, { accepts_remote: "contacts" });
    await alice.person.ok("DELETE", `/agents/${alice.handle}`);
    await net.flush();
    expect(await bob.unreadIds()).toEqual([]);
  });

  it("can all ask one owner within the hour", async () => {
    const [bob, person] = [await member(net.globex, "bob"), await net.acme.person("team")];
    for (let at = 0; at < 20; at++) {
      await withContacts(person, await person.agent("worker")).add(bob);
      await net.flush();
    }
    expect(await requestsOf(bob)).toHaveLength(20);
  });

  it("look up no new address while their mail needs approval", async () => {
    const alice = await member(net.acme, "alice", { sendPolicy: "always" });
    const owner = await enrol(alice.person);
    await owner.change("POST", alice.path, { address: "@globex.example", contact: true });
    expect((await alice.refused("whois", { handle: "a-secret@globex.example" })).message).toContain(
      "add this address",
    );
    expect(net.sent("look_up")).toEqual([]);
  });
});
