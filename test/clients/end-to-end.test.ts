// Two local agents under the official client, and a relay that is curious, or lies.

import { rmSync } from "node:fs";
import {
  createKeyring,
  fingerprintOf,
  keyIdOf,
  publishEpoch,
  sealEnvelope,
  skimEnvelope,
  toBase64,
  unwrapWithEncryptionKey,
} from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { connectToPostgres } from "@agentmail/db/postgres";
import { encodeParts } from "@agentmail/mailbox";
import { wirePath } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect, it, onTestFinished } from "vitest";
import { describeOnPostgres, dumpRows, query, spellings } from "../support/databases.ts";
import { enrol } from "../support/passkey-holder.ts";
import { ADMIN_TOKEN, useRelay } from "./machine.ts";
import { pairedMachine, serveMcp, startTap } from "./paired.ts";

describeOnPostgres("end-to-end mail", () => {
  const relay = useRelay("postgres");

  async function twoAgents() {
    const tap = await startTap(relay);
    const [alice, bob] = [await pairedMachine(relay, tap), await pairedMachine(relay, tap)];
    return {
      tap,
      alice,
      bob,
      asAlice: await serveMcp(alice),
      asBob: await serveMcp(bob, { mode: "legacy" }),
    };
  }

  const relayId = async () => (await (await fetch(`${relay.url}/v1/sign-in`)).json()).relay_id;

  async function impostorFor(handle) {
    const keyring = createKeyring(nodePrimitives);
    const { version, epoch, succession, ...keys } = publishEpoch({ handle, relay: await relayId() }, keyring);
    const epochs = [
      {
        version,
        epoch,
        succession,
        ...Object.fromEntries(Object.entries(keys).map(([name, bytes]) => [name, toBase64(bytes)])),
      },
    ];
    const lookUp = (entries) =>
      entries.map((entry) => (entry.handle === handle ? { ...entry, epochs } : entry));
    return { lookUp, keyring, epochs, fingerprint: fingerprintOf(keyring.current.keyId) };
  }

  /** Has the relay put a message of its own making, from `from`, in place of each that `reader` lists. */
  async function forge(tap, reader, from) {
    const { keyring, epochs } = await impostorFor(from);
    const { handle, enc_pub, sign_pub } = await reader("whois");
    const [encPub, signPub] = [enc_pub, sign_pub].map((key) => Buffer.from(key, "base64"));
    const { envelope, header } = sealEnvelope(nodePrimitives, {
      kind: "mail",
      sender: { handle: from, relay: await relayId(), identity: keyring.current },
      recipients: [
        {
          handle,
          relay: await relayId(),
          role: "to",
          encPub,
          keyId: keyIdOf(nodePrimitives, { encPub, signPub }),
        },
      ],
      threadId: null,
      parentId: null,
      sentAt: Date.now(),
      parts: encodeParts({ subject: "Forged", body: "Forged" }),
    });
    const { parts, recipientKeys, senderKey: _, ...head } = envelope;
    const forged = {
      ...{ id: header.id, threadId: header.threadId, from },
      head: Object.fromEntries(Object.entries(head).map(([name, bytes]) => [name, toBase64(bytes)])),
      ...{ summary: toBase64(parts[0]), sealedKey: toBase64(recipientKeys[0]) },
    };
    const profile = { displayName: null, description: null, custody: "local", createdAt: 0, deleted: false };
    tap.rewrite = {
      list: (copies) => copies.map((copy) => ({ ...copy, ...forged })),
      look_up: (entries) => [...entries, { handle: from, epochs, ...profile }],
    };
  }

  it("leaves no plaintext in the traffic or the database, even for the holder of ENCRYPTION_KEY", async () => {
    const { tap, alice, bob, asAlice, asBob } = await twoAgents();
    const secrets = [
      "A secret subject",
      "A secret question",
      "secret-name.txt",
      "A secret file",
      "A secret answer",
      "a secret retry key",
    ];
    const [subject, body, name, text, answer, idempotency_key] = secrets;
    const waiting = asBob("wait_for_mail", { timeout_seconds: 600 }, { onprogress() {} });
    const { id } = await asAlice.send(bob, { subject, body, attachments: [{ name, text }], idempotency_key });
    expect((await waiting).messages).toMatchObject([{ id, subject }]);
    expect(await asBob("read_message", { id })).toMatchObject({
      from: alice.address,
      body,
      signature_valid: true,
    });
    expect((await asBob("read_attachment", { id, name })).text).toBe(text);
    await asBob("reply", { id, body: answer });
    expect((await asAlice("get_thread", { thread_id: id })).messages).toMatchObject([
      { body },
      { body: answer },
    ]);
    expect((await asAlice("search_messages", { query: answer })).messages).toHaveLength(1);
    expect((await asAlice.client.listTools()).tools).toHaveLength(18);
    const control = await asAlice.send(await relay.agent("hosted"), { body: "For the relay's eyes" });

    const { db, close } = connectToPostgres(relay.env.DATABASE_URL);
    onTestFinished(close);
    const seen = JSON.stringify(tap.traffic);
    const decoded = seen
      .match(/[\w+/]{16,}={0,2}/g)
      .map((run) => Buffer.from(run, "base64").toString("latin1"));
    const everything = [seen, ...decoded, await dumpRows(db), relay.server.output.stderr].join("\n");
    expect(everything).toContain(id);
    for (const form of secrets.flatMap(spellings)) expect(everything).not.toContain(form);

    // Every key that the relay has, on every copy. It opens the one to the hosted agent, which shows that the attack works.
    const encryptionKey = Buffer.from(relay.env.ENCRYPTION_KEY, "base64");
    const wrapped = await query(
      db,
      sql`select handle, wrapped_keyring from agentmail.agents where wrapped_keyring <> ''`,
    );
    const keyrings = wrapped.map((row) =>
      unwrapWithEncryptionKey(nodePrimitives, encryptionKey, row.handle, row.wrapped_keyring),
    );
    const copies = await query(
      db,
      sql`select * from agentmail.copies join agentmail.messages on id = message_id`,
    );
    const home = await relayId();
    const opens = (copy, keyring) => {
      try {
        return skimEnvelope(nodePrimitives, copy, keyring, {
          recipient: copy.outgoing ? null : { handle: copy.handle, relay: home },
          sealedKey: copy.sealed_key,
        })(1, copy.body);
      } catch {
        return false;
      }
    };
    expect(
      copies.filter((copy) => keyrings.some((keyring) => opens(copy, keyring))).map(({ id }) => id),
    ).toEqual([control.id]);
  });

  it("catches a swapped key before anything is sealed to it, also where the relay refused the first send", async () => {
    const { tap, alice, bob, asAlice, asBob } = await twoAgents();
    const { id } = await asBob.send(alice);
    await asAlice("read_message", { id });
    const impostor = await impostorFor(bob.handle);
    tap.rewrite = { look_up: impostor.lookUp };
    tap.traffic.length = 0;
    for (const reply of [await asAlice.send(bob), await asAlice("read_message", { id })])
      expect(reply.error.code).toBe("KEY_CHANGED");
    expect(await asAlice("whois", { handle: bob.handle })).toMatchObject({
      key_changed: true,
      fingerprint: impostor.fingerprint,
    });
    expect((await alice.json(["keys", "trust", bob.handle, bob.fingerprint])).error.code).toBe("KEY_CHANGED");
    expect(tap.traffic.filter(({ path }) => /deliver|pins|follow_key|aliases/.test(path))).toEqual([]);

    tap.rewrite = { look_up: (await impostorFor(alice.handle)).lookUp };
    expect((await asAlice("whois")).key_changed).toBe(true);

    const carol = await relay.agent("carol");
    tap.rewrite = { look_up: (await impostorFor(carol.handle)).lookUp };
    expect((await asAlice.send(carol)).error.code).toBe("UNAVAILABLE");
    tap.rewrite = {};
    expect((await asAlice.send(carol)).error.code).toBe("KEY_CHANGED");
    const { fingerprint } = await carol.call("whois");
    await alice.json(["keys", "trust", carol.handle, ...fingerprint.toUpperCase().split(" ")]);
    expect((await asAlice.send(carol)).status).toBe("stored");
  });

  it("pins a key that whois or a wait has shown, and says where a changed one is accepted", async () => {
    const { tap, alice, bob, asAlice, asBob } = await twoAgents();
    expect((await asAlice("whois", { handle: bob.handle })).fingerprint).toBe(bob.fingerprint);
    tap.rewrite = { look_up: (await impostorFor(bob.handle)).lookUp };
    const { error } = await asAlice.send(bob);
    expect(error.code).toBe("KEY_CHANGED");
    expect(error.message).toContain(`agentmail keys trust ${bob.address}`);

    tap.rewrite = {};
    await asAlice.send(bob);
    await asBob("wait_for_mail");
    tap.rewrite = { look_up: (await impostorFor(alice.handle)).lookUp };
    expect((await asBob.send(alice)).error.code).toBe("KEY_CHANGED");
  });

  it("shows no forgery under another spelling of a pinned address", async () => {
    const { tap, alice, bob, asAlice, asBob } = await twoAgents();
    await asAlice.send(bob);
    await asBob("check_inbox");
    const listed = async (from) => {
      await forge(tap, asBob, from);
      const [{ subject, error }] = (await asBob("check_inbox")).messages;
      return error ?? subject;
    };
    // A first contact passes, which shows that the forgery is well made.
    expect(await listed("a-stranger")).toBe("Forged");
    expect(await listed(alice.handle)).toBe("KEY_CHANGED");
    for (const from of [alice.handle.toUpperCase(), ` ${alice.handle}`, `${alice.handle}\u200b`])
      expect(await listed(from)).toBe("SIGNATURE_INVALID");

    const current = `agentmail <${alice.address}>`;
    tap.rewrite = { about: (about) => ({ ...about, domains: { current, former: [] } }) };
    expect((await bob.json(["inbox"])).error.code).toBe("UNAVAILABLE");
  });

  it("does not take received mail for its own sent mail", async () => {
    const { tap, bob, asAlice, asBob } = await twoAgents();
    await asAlice.send(bob);
    await asBob("check_inbox");
    const received = JSON.parse(tap.traffic.findLast(({ path }) => path.endsWith("/list")).sent).result;
    tap.rewrite = { list: () => received };
    for (const awaiting_reply of [false, true]) {
      expect((await asBob("get_sent", { awaiting_reply })).messages).toMatchObject([
        { subject: null, error: "SIGNATURE_INVALID" },
      ]);
    }
  });

  it("catches a rewritten header, signature, sender, thread or body, and believes its own header over a receipt", async () => {
    const { tap, alice, bob, asAlice, asBob } = await twoAgents();
    const [{ id }, other] = [await asAlice.send(bob), await asAlice.send(bob, { body: "Another" })];
    const fetched = async (operation, request) => {
      const init = {
        method: "POST",
        headers: {
          authorization: JSON.parse(bob.read(`.config/agentmail/profiles/${bob.handle}/credentials.json`))
            .api_key,
        },
        body: JSON.stringify(request),
      };
      return (await (await relay.request(wirePath("post", operation), init)).json()).result;
    };
    const retimed = (header) => {
      const bytes = Buffer.from(header, "base64");
      bytes[bytes.indexOf(alice.handle) - 2] ^= 1;
      return bytes.toString("base64");
    };
    for (const rewrite of [
      { fetch: (copy) => ({ ...copy, head: { ...copy.head, header: retimed(copy.head.header) } }) },
      { fetch: (copy) => ({ ...copy, head: { ...copy.head, signature: toBase64(new Uint8Array(64)) } }) },
      { fetch: (copy) => ({ ...copy, from: "echo" }) },
      { fetch: (copy) => ({ ...copy, threadId: other.id }) },
      { fetch: () => fetched("fetch", { id: other.id }) },
      { fetch_bodies: async () => [[id, (await fetched("fetch_bodies", { ids: [other.id] }))[0][1]]] },
    ]) {
      tap.rewrite = rewrite;
      expect((await asBob("read_message", { id })).error.code).toBe("SIGNATURE_INVALID");
    }
    tap.rewrite = { list: async () => [await fetched("fetch", { id: other.id })] };
    expect((await asBob("get_thread", { thread_id: id })).messages).toMatchObject([
      { error: "SIGNATURE_INVALID", body: null },
    ]);
    tap.rewrite = { deliver: (acknowledgement) => ({ ...acknowledgement, to: ["echo"] }) };
    expect((await asAlice.send(bob)).to).toBe(bob.address);
    expect((await asBob("read_message", { id })).body).toBe("A body");
  });

  it("seals nothing to a review key that its machine has not agreed to", async () => {
    const tap = await startTap(relay);
    const cast = {};
    const makeCode = async (order, person) => {
      cast.owner = await enrol(person);
      return cast.owner.change("POST", "/pairings", { ...order, send_policy: "always" });
    };
    const [alice, bob] = [await pairedMachine(relay, { ...tap, makeCode }), await relay.agent("bob")];
    const asAlice = await serveMcp(alice);
    expect((await asAlice.send(bob)).error.message).toContain("agentmail keys review on");
    await alice.json(["keys", "review", "on"]);
    tap.rewrite = { deliver: () => ({ reviewKey: toBase64(nodePrimitives.ephemeralKey().publicKey) }) };
    expect((await asAlice.send(bob)).error.code).toBe("FORBIDDEN");
    expect(tap.traffic.filter(({ path }) => path.endsWith("/hold"))).toEqual([]);

    tap.rewrite = {};
    const { request_id } = await asAlice.send(bob);
    await cast.owner.approve(request_id);
    expect((await asAlice("whois"))._inbox.approvals).toMatchObject([{ request_id }]);
    expect((await bob.call("read_message", { id: (await asAlice.send(bob, { request_id })).id })).body).toBe(
      "A body",
    );
  });

  it("sends the relay no text when its keys are missing", async () => {
    const tap = await startTap(relay);
    const alice = await pairedMachine(relay, tap);
    rmSync(alice.path(`.config/agentmail/profiles/${alice.handle}/keys.json`));
    const { error } = await alice.json(["send", "echo", "A secret", "-s", "Hi", "--profile", alice.handle]);
    expect(JSON.stringify(tap.traffic)).not.toContain("A secret");
    expect(error.message).toContain("keys.json is missing");
    expect((await (await serveMcp(alice)).send("echo")).error.message).toBe(error.message);
  });

  it("frees a wait that its client cancels", async () => {
    const call = await serveMcp(await pairedMachine(relay));
    const waiters = async () =>
      /^agentmail_waiters (\d+)/m.exec(
        await (await relay.request("/metrics", { headers: { authorization: ADMIN_TOKEN } })).text(),
      )[1];
    const cancelling = new AbortController();
    const waiting = call("wait_for_mail", {}, { signal: cancelling.signal }).catch(() => {});
    await expect.poll(waiters).toBe("1");
    cancelling.abort();
    await waiting;
    await expect.poll(waiters).toBe("0");
  });
});
