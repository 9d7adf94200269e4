import { randomBytes } from "node:crypto";
import { describe, expect, it } from "vitest";
import { describeOnBothDrivers, quickestDriver, spellings } from "../../../../../test/support/databases.ts";
import {
  introduced,
  member,
  newsOf,
  statusesOf,
  subjectsOf,
  useFederation,
  withContacts,
} from "../../../../../test/support/federation.ts";
import { fileClient } from "../../../../../test/support/file-client.ts";
import { pairInProcess } from "../../../../../test/support/local-agent.ts";
import { purge } from "../../operator/retention/purge.ts";

const requestsOf = async ({ person }) => (await person.ok("GET", "/contact-requests")).items;

describeOnBothDrivers("mail between relays", (driver) => {
  const net = useFederation(driver);

  it("waits at its sender's relay until the other owner accepts, and then arrives in order", async () => {
    const [alice, bob] = [await member(net.acme, "alice"), await member(net.globex, "bob")];
    expect((await alice.trySend(bob.address)).error.code).toBe("EXTERNAL_ADDRESS");
    expect((await alice.refused("whois", { handle: bob.address })).code).toBe("EXTERNAL_ADDRESS");
    expect(net.calls).toEqual([]);

    await alice.add(bob);
    const first = await alice.send(bob.address, { subject: "First" });
    await alice.send(bob.address, { subject: "Second" });
    await net.flush();
    expect(first).toMatchObject({ to: bob.address, next: expect.stringContaining("queued") });
    expect(await statusesOf(alice, first.id)).toEqual(["awaiting_acceptance"]);
    expect(net.sent("deliver").flatMap(({ json }) => json.items.map(({ type }) => type))).not.toContain(
      "mail",
    );
    const { fingerprint } = await alice.ok("whois");
    expect(await requestsOf(bob)).toMatchObject([{ agent: bob.address, from: alice.address, fingerprint }]);
    expect(await bob.person.ok("GET", "/attention")).toMatchObject({ contact_requests: 1 });
    expect((await alice.person.ok("GET", alice.path)).items).toMatchObject([
      { address: bob.address, remote: { awaiting_acceptance: true } },
    ]);

    const wrong = { address: alice.address, contact: true, fingerprint: "0000" };
    expect((await bob.person.refused("POST", bob.path, wrong)).code).toBe("KEY_CHANGED");
    await bob.set(alice, { contact: true, fingerprint });
    await net.flush();
    expect([await subjectsOf(bob), await requestsOf(bob)]).toEqual([["First", "Second"], []]);
    expect(await statusesOf(alice, first.id)).toEqual(["stored"]);
    expect(await bob.ok("read_message", { id: first.id })).toMatchObject({
      from: alice.address,
      to: bob.address,
      body: "A body",
      signature_valid: true,
      trust: "contact",
    });
    await bob.ok("reply", { id: first.id, body: "An answer" });
    await net.flush();
    expect(await statusesOf(alice, first.id)).toEqual(["read"]);
    expect((await newsOf(alice, { from: bob.address })).messages).toMatchObject([
      { from: bob.address, thread_id: first.id },
    ]);
  });

  it("carries files to several agents of one relay, each in its own time, and back in a forward", async () => {
    const { alice, bob } = await introduced(net);
    const bea = withContacts(bob.person, await bob.person.agent("bea"));
    await alice.add(bea);
    const [here, there] = [fileClient(net.acme), fileClient(net.globex)];
    const content = randomBytes(1_500_000);
    const { file_id } = await here.upload(alice, "log.bin", content);
    const attachments = [{ file_id }, { name: "note.txt", text: "Inline" }];
    const { id } = await alice.send(bob.address, { cc: bea.address, attachments });
    await net.flush();
    expect(await statusesOf(alice, id)).toEqual(["stored", "awaiting_acceptance"]);
    expect((await there.download(bob, id, "log.bin")).equals(content)).toBe(true);

    const chunks = net.sent("store_chunks").length;
    const back = await bob.send(alice.address, { forward: id });
    await net.flush();
    expect((await here.download(alice, back.id, "log.bin")).equals(content)).toBe(true);
    expect(net.sent("store_chunks")).toHaveLength(chunks);

    for (const erase of [false, true]) {
      await bob.ok("delete_message", { id: erase ? back.id : id });
      if (erase) await purge(net.globex.relay, { actor: "relay" });
    }
    await bea.add(alice);
    await net.flush();
    expect((await there.download(bea, id, "log.bin")).equals(content)).toBe(true);
    expect((await bea.ok("read_attachment", { id, name: "note.txt" })).text).toBe("Inline");
    expect(await statusesOf(alice, id)).toEqual(["dropped", "stored"]);
  });

  it("stores a message whole again for a recipient who accepts after another has deleted it", async () => {
    const { alice, bob } = await introduced(net);
    const bea = withContacts(bob.person, await bob.person.agent("bea"));
    await alice.add(bea);
    const body = "Long enough to be freed at once. ".repeat(200);
    const { id } = await alice.send(`${bob.address}, ${bea.address}`, {
      body,
      attachments: [{ name: "a.txt", text: "Inline" }],
    });
    await net.flush();
    await bob.ok("delete_message", { id });
    await bea.add(alice);
    await net.flush();
    expect((await bea.ok("read_message", { id })).body).toBe(body);
    expect((await bea.ok("read_attachment", { id, name: "a.txt" })).text).toBe("Inline");
  });
});

describe("agents on several relays", () => {
  const net = useFederation(quickestDriver(), 3, { LOOP_LIMIT: "3" });

  it("share a thread with local parties, and reply to all only where each owner has agreed", async () => {
    const { alice, bob } = await introduced(net);
    const amy = withContacts(alice.person, await alice.person.agent("amy"));
    const carol = await member(net.initech, "carol");
    await alice.add(carol);
    await carol.add(alice);
    await alice.person.ok("POST", "/aliases", { name: "partners", members: `${bob.address}, ${amy.handle}` });
    const { id } = await alice.send("partners", { cc: carol.address });
    await net.flush();
    for (const reader of [amy, bob, carol])
      expect(await reader.ok("read_message", { id })).toMatchObject({
        from: alice.address,
        to: `${bob.address}, ${amy.address}`,
        cc: carol.address,
      });

    net.calls.length = 0;
    await net.flush();
    const toAll = { id, body: "To all", reply_all: true };
    expect(await bob.refused("reply", toAll)).toMatchObject({
      code: "EXTERNAL_ADDRESS",
      message: expect.stringContaining(amy.address),
    });
    expect(net.sent("look_up")).toEqual([]);
    await bob.add("@acme.example");
    await bob.add("initech.example");
    await carol.add("@globex.example");
    await amy.add("@globex.example");
    const answer = await bob.ok("reply", toAll);
    await net.flush();
    for (const reader of [alice, amy, carol]) {
      const { messages } = await reader.ok("get_thread", { thread_id: id });
      expect(messages.at(-1)).toMatchObject({
        id: answer.id,
        from: bob.address,
        body: "To all",
        trust: "contact",
      });
    }
    expect((await bob.ok("search_messages", { query: "body", from: alice.address })).messages).toMatchObject([
      { id },
    ]);
    expect((await bob.ok("list_contacts")).contacts).toMatchObject([
      { address: alice.address, trust: "contact" },
    ]);
  });

  it("keep two agents of one name apart", async () => {
    const twins = [];
    for (const world of [net.acme, net.globex]) {
      const person = await world.person("twin");
      const { api_key } = await person.ok("POST", "/agents", { handle: "alice", display_name: world.domain });
      twins.push(
        withContacts(
          person,
          world.as({ handle: "alice", address: `alice@${world.domain}`, apiKey: api_key }),
        ),
      );
    }
    const [here, there] = twins;
    await here.add(there);
    expect(await here.ok("whois", { handle: there.address })).toMatchObject({ display_name: null });
    await there.add(here);
    const { id } = await here.send(there.address);
    await net.flush();
    expect(await here.unreadIds()).toEqual([]);
    expect(await there.ok("reply", { id, body: "Yes" })).toMatchObject({
      from: there.address,
      to: here.address,
    });
    const [own, theirs] = [await there.ok("whois"), await here.ok("whois", { handle: there.address })];
    expect(theirs).toMatchObject({
      public_address: there.address,
      fingerprint: own.fingerprint,
      display_name: "globex.example",
      custody: "server",
    });
    expect([own.public_address, "waiting" in own, "waiting" in theirs]).toEqual([there.address, true, false]);
  });

  it("verify who wrote a forward's original, on the forwarder's relay or their own", async () => {
    const { alice, bob } = await introduced(net);
    const [amy, bea] = [await alice.person.agent("amy"), await bob.person.agent("bea")];
    const forward = await alice.send(bob.address, {
      forward: (await amy.send(alice, { body: "By amy" })).id,
    });
    await net.flush();
    const original = {
      from: amy.address,
      to: alice.address,
      body: "By amy",
      signature_valid: true,
      trust: "unknown",
    };
    expect((await bob.ok("read_message", { id: forward.id })).forwarded).toMatchObject([original]);
    const again = await bob.send(bea, { forward: forward.id });
    expect((await bea.ok("read_message", { id: again.id })).forwarded).toMatchObject([
      { from: alice.address, signature_valid: true },
      original,
    ]);
  });

  it("never carry human, and leave a mixed send whole or unsent", async () => {
    const { alice, bob } = await introduced(net);
    const amy = await alice.person.agent("amy");
    expect((await alice.trySend(`human, ${bob.address}`)).error.message).toContain("outside your account");
    expect((await alice.trySend("human@globex.example")).error.code).toBe("EXTERNAL_ADDRESS");
    const { id } = await alice.send("human");
    expect((await alice.trySend(bob.address, { forward: id })).error.message).toContain(
      "only within your account",
    );
    expect((await alice.trySend(`${amy.handle}, nobody@globex.example`)).error.code).toBe("EXTERNAL_ADDRESS");
    await alice.add("@globex.example");
    expect((await alice.trySend(`${amy.handle}, nobody@globex.example`)).error.code).toBe("AGENT_NOT_FOUND");
    await net.flush();
    expect([await amy.unreadIds(), await bob.unreadIds()]).toEqual([[], []]);
  });

  it("are stopped by the loop brake", async () => {
    const { alice, bob } = await introduced(net);
    for (let round = 0; round < 3; round++) {
      for (const [from, to] of [
        [alice, bob],
        [bob, alice],
      ]) {
        await from.send(to.address);
        await net.flush();
      }
    }
    expect((await alice.trySend(bob.address)).error).toMatchObject({
      code: "LOOP_DETECTED",
      message: expect.stringContaining(bob.address),
    });
  });

  it("follow a rotation, and read what was sealed before it", async () => {
    const { alice, bob } = await introduced(net);
    net.isManual = true;
    const before = await alice.send(bob.address);
    const rotate = ({ person, handle }) => person.ok("POST", `/agents/${handle}/keyring/rotate`);
    const [{ fingerprint }] = [await rotate(bob), await rotate(alice)];
    await net.flush();
    expect((await bob.ok("read_message", { id: before.id })).signature_valid).toBe(true);
    expect((await alice.person.ok("GET", alice.path)).items).toMatchObject([
      { fingerprint, changed_from: null },
    ]);
    const after = await alice.send(bob.address);
    await net.flush();
    expect((await bob.ok("read_message", { id: after.id })).body).toBe("A body");
  });

  it("in local custody give neither relay anything to read, and one in passphrase custody takes part", async () => {
    const locals = [];
    for (const world of [net.acme, net.globex]) {
      const person = await world.person("local");
      locals.push(
        withContacts(
          person,
          await pairInProcess(world, await person.ok("POST", "/pairings", { handle: "local" })),
        ),
      );
    }
    const [here, there] = locals;
    const passphrase = "a long enough passphrase";
    const locked = await member(net.initech, "locked", { passphrase });
    for (const [one, other] of [
      [here, there],
      [there, here],
      [here, locked],
      [locked, here],
    ])
      await one.add(other);
    const secret = "A secret between two machines";
    const { id } = await here.send(there.address, { body: secret, cc: locked.address });
    await net.flush();
    expect(await there.call("read_message", { id })).toMatchObject({
      from: here.address,
      body: secret,
      signature_valid: true,
    });
    await locked.ok("unlock_keychain", { passphrase });
    expect((await locked.ok("read_message", { id })).body).toBe(secret);
    const seen = [
      await net.acme.dump(),
      await net.globex.dump(),
      JSON.stringify(net.calls.map(({ json }) => json)),
    ].join();
    for (const spelling of spellings(secret)) expect(seen).not.toContain(spelling);
  });
});
