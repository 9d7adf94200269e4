import { readFileSync } from "node:fs";
import { createKeyring, sealEnvelope, toUtf8 } from "@agentmail/crypto";
import { noblePrimitives as primitives } from "@agentmail/crypto/noble";
import { encodeParts } from "@agentmail/mailbox";
import { envelopeJson, MailError, MINUTE, remotePostOffice, wireCall } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";

describe("webmail", () => {
  const world = useRelay(quickestDriver());

  it("shows whole messages, and leaves them unread for the agent and without a receipt", async () => {
    const person = await world.person("reader");
    const [agent, peer] = [await person.agent("watched"), await world.agent("peer")];
    const path = `/agents/${agent.handle}`;
    const body = "é".repeat(32_000);
    const { id } = await peer.send(agent, { body });
    const answer = await person.ok("POST", `${path}/tools/reply`, { id, body: "From the owner" });
    await person.ok("POST", `${path}/post/mark`, { ids: [id], as: "read" });
    expect((await person.refused("POST", `${path}/tools/read_message`, { id })).code).toBe("NOT_FOUND");

    expect(
      (await person.ok("GET", `${path}/mail?folder=thread&thread_id=${id}&bodies=true`)).messages,
    ).toMatchObject([
      { id: answer.result.id, outgoing: true, recipients: [{ address: peer.address, read_at: null }] },
      { id, body, read: false, signature_valid: true },
    ]);
    expect(await agent.unreadIds()).toEqual([id]);
    expect((await peer.ok("get_sent")).messages[0].read_at).toBeNull();
    const [entry] = (await person.ok("GET", "/activity?kind=mail")).entries;
    expect(entry).toMatchObject({ action: "message.send", actor: { kind: "account", name: person.name } });
  });

  it("has a revision that follows arrivals, reading, receipts and deletion, and pages without gaps", async () => {
    const person = await world.person("watcher");
    const [agent, peer] = [await person.agent("watched"), await world.agent("peer")];
    const path = `/agents/${agent.handle}`;
    const revisions = [];
    async function noting(change) {
      const result = await change;
      revisions.push((await person.ok("GET", path)).mail_revision);
      return result;
    }
    const received = await noting(peer.send(agent));
    await noting(agent.ok("read_message", { id: received.id }));
    const sent = await noting(agent.send(peer));
    await noting(peer.ok("read_message", { id: sent.id }));
    await noting(person.ok("POST", `${path}/tools/delete_message`, { id: received.id }));
    expect(new Set(revisions).size).toBe(5);

    const later = [await agent.send(peer), await agent.send(peer)];
    const first = await person.ok("GET", `${path}/mail?folder=sent&limit=2`);
    const second = await person.ok("GET", `${path}/mail?folder=sent&limit=2&before=${first.next_before}`);
    expect([...first.messages, ...second.messages].map(({ id }) => id)).toEqual([
      later[1].id,
      later[0].id,
      sent.id,
    ]);
    expect(second.next_before).toBeNull();
  });

  it("takes an envelope sealed elsewhere only if it is whole, signed by the agent, in time and new", async () => {
    const person = await world.person("sealer");
    const agent = await person.agent("browser", { passphrase: "a passphrase" });
    const peer = await world.agent("peer", { passphrase: "a passphrase" });
    const postOffice = remotePostOffice(
      wireCall(async (operation, json) => {
        const { result, error } = await (
          await person.send("POST", `/agents/${agent.handle}/post/${operation}`, json)
        ).json();
        if (error) throw MailError.from(error);
        return result;
      }),
    );
    const { keyId, encPub } = peer.keyring.current;
    const to = (handle) => ({ handle, relay: world.relay.id, role: "to", keyId, encPub });
    const seal = (change) =>
      sealEnvelope(primitives, {
        kind: "mail",
        sender: { handle: agent.handle, relay: world.relay.id, identity: agent.keyring.current },
        recipients: [to(peer.handle)],
        threadId: null,
        parentId: null,
        sentAt: world.now,
        parts: encodeParts({ subject: "Sealed elsewhere", body: "x".repeat(64_000) }),
        ...change,
      }).envelope;

    const good = seal();
    const crowded = seal({ recipients: Array.from({ length: 51 }, (_, at) => to(`peer${at}`)) });
    const elsewhere = "0b".repeat(16);
    const version1 = JSON.parse(readFileSync("packages/crypto/fixtures/version-1.json", "utf8")).envelope;
    const refusals = [
      [{ ...good, header: Buffer.from(version1.header, "hex") }, "not of version 2"],
      [
        seal({
          sender: {
            handle: agent.handle,
            relay: elsewhere,
            domain: "globex.example",
            identity: agent.keyring.current,
          },
          recipients: [{ ...to(peer.handle), domain: "acme.example" }],
        }),
        "another sender",
      ],
      [seal({ flags: ["from-owner"] }), "has a flag"],
      [seal({ files: [{ id: crypto.randomUUID(), size: 1, hash: new Uint8Array(32) }] }), "no longer stored"],
      [
        seal({ sender: { handle: peer.handle, relay: world.relay.id, identity: peer.keyring.current } }),
        "another sender",
      ],
      [
        seal({
          sender: {
            handle: agent.handle,
            relay: world.relay.id,
            identity: createKeyring(primitives).current,
          },
        }),
        "not the sender's",
      ],
      [{ ...good, signature: seal().signature }, "signature"],
      [{ ...good, parts: seal().parts }, "not the one that was signed"],
      [{ ...good, header: good.header.subarray(0, 40) }, "refused"],
      [{ ...good, recipientKeys: [] }, "one sealed key"],
      [{ ...good, senderKey: new Uint8Array(100_000) }, "one sealed key"],
      [seal({ sentAt: world.now - 6 * MINUTE }), "its time"],
      [seal({ parts: [new Uint8Array(1), new Uint8Array(64_001)] }), "over their limit"],
      [seal({ parts: [1, 1, 2 ** 20, 1].map((size) => new Uint8Array(size)) }), "over their limit"],
      [{ ...crowded, recipientKeys: crowded.recipientKeys.slice(1) }, "at most 50"],
      [seal({ recipients: [to("nobody-at-all")] }), "No agent has"],
      [seal({ threadId: crypto.randomUUID() }), "no such thread"],
    ];
    const before = await world.dump();
    for (const [envelope, reason] of refusals)
      await expect(postOffice.deliver({ envelope })).rejects.toThrow(reason);
    const envelope = { ...envelopeJson.encode(good), parts: Array(13).fill("AA==") };
    expect(
      (await person.refused("POST", `/agents/${agent.handle}/post/deliver`, { envelope })).message,
    ).toContain('"envelope.parts" has 13 entries');
    expect(await world.dump()).toBe(before);

    const { id } = await postOffice.deliver({ envelope: good });
    await expect(postOffice.deliver({ envelope: good })).rejects.toThrow("delivered before");
    await peer.ok("unlock_keychain", { passphrase: "a passphrase" });
    expect(await peer.ok("read_message", { id })).toMatchObject({
      subject: "Sealed elsewhere",
      from: agent.address,
    });

    await peer.ok("delete_message", { id });
    await agent.ok("delete_message", { id });
    expect((await purge(world.relay, { actor: "relay" })).erased_messages).toBeGreaterThan(0);
    await expect(postOffice.deliver({ envelope: good })).rejects.toThrow("delivered before");

    for (const summary of [
      { subject: "two\nlines" },
      { subject: "x", attachments: [{ name: "x", content_type: "x", size: 1 }] },
    ]) {
      const odd = await postOffice.deliver({
        envelope: seal({ parts: [JSON.stringify(summary), "x"].map(toUtf8) }),
      });
      expect((await peer.refused("read_message", { id: odd.id })).code).toBe("SIGNATURE_INVALID");
    }

    const late = seal();
    await world.query(sql`update agentmail.agents set accepts = 'contacts' where handle = ${peer.handle}`);
    await expect(postOffice.deliver({ envelope: late })).rejects.toThrow("does not accept");
  });

  it("marks altered mail, shows none of it, and leaves it for the agent to hear of", async () => {
    const person = await world.person("wary");
    const agent = await person.agent("watched");
    const { id } = await (await world.agent("peer")).send(agent);
    await world.query(sql`update agentmail.messages set body = body || '\\x00'::bytea where id = ${id}`);
    expect((await person.ok("GET", `/agents/${agent.handle}/mail?bodies=true`)).messages).toMatchObject([
      { id, error: "SIGNATURE_INVALID", signature_valid: false, from: null, subject: null, body: null },
    ]);
    expect(
      (await person.refused("POST", `/agents/${agent.handle}/tools/reply`, { id, body: "x" })).code,
    ).toBe("SIGNATURE_INVALID");
    expect(await agent.unreadIds()).toEqual([id]);
  });
});
