// The bridge and the agent against a relay, or a writer of its database, that cheats.
import { endorsementChallenge } from "@agentmail/approvals";
import { createKeyring, fromBase64, sealEnvelope, toBase64Url, toUtf8 } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { sealJson } from "@agentmail/mailbox";
import { DAY, envelopeJson, MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { describe, expect, it } from "vitest";
import * as z from "zod";
import { findDovecot } from "../support/dovecot.ts";
import { pairInProcess } from "../support/local-agent.ts";
import { enrol } from "../support/passkey-holder.ts";
import { letter, useBridges } from "./world.ts";

const MAIL = { to: ["friend@example.org"], subject: "The plan", body: "The approved text" };

describe.skipIf(!findDovecot())("a dishonest relay", () => {
  const world = useBridges();
  const answering = (name, result) => {
    world.intercept = (operation, json, forward) =>
      operation === name ? Response.json({ result: result(json) }) : forward();
  };

  async function vouching({ person, handle }, holder, at = world.now) {
    const { passkeys } = await person.ok("GET", "/bridges");
    const listed = passkeys.map(({ id, public_key }) => ({
      credentialId: id,
      publicKey: fromBase64(public_key),
    }));
    return {
      at,
      credential: holder.authenticator.get({
        challenge: toBase64Url(endorsementChallenge(handle, at, listed)),
      }),
    };
  }

  it("cannot send mail with an approval forged in its database", async () => {
    const scene = await world.scene();
    const { agent, person, owner, smtp, handle, record } = scene;
    const { request_id: bare } = await agent.ok("send_mail", { ...MAIL, subject: "Only the state" });
    await world.query(
      sql`update agentmail.approvals set state = 'approved', reviewer_key = null where id = ${bare}`,
    );
    expect((await agent.ok("send_mail", { request_id: bare })).status).toBe("executing");

    // The forger adds a passkey, and says that the bridge trusts it and that it was vouched for.
    const forger = await enrol(person, await owner.check());
    const trustAll = () =>
      world.query(
        sql`update agentmail.bridges set pinned_passkeys = array(select credential_id from agentmail.passkeys) where handle = ${handle}`,
      );
    const { request_id } = await agent.ok("send_mail", MAIL);
    const forged = await forger.assertion(request_id);
    // The bridge's next check-in puts its own list back.
    const despiteCheckIns = (path, body) =>
      expect.poll(() => trustAll().then(() => person.ok("POST", path, body))).toEqual({});
    await despiteCheckIns(`/bridges/${handle}/passkeys`, await vouching(scene, forger));
    await despiteCheckIns(`/approvals/${request_id}/approve`, forged);
    for (const _ of [1, 2])
      expect((await agent.refused("send_mail", { request_id })).message).toContain(
        "no passkey that the bridge trusts",
      );
    expect([smtp.received, record().includes("send_mail refused")]).toEqual([[], true]);
  });

  it("cannot use the owner's word for another request, another text, twice or late", async () => {
    const { agent, owner, smtp } = await world.scene();
    const ask = async (subject) => (await agent.ok("send_mail", { ...MAIL, subject })).request_id;
    const [real, other, reworded, unverified, late] = [
      await ask("Real"),
      await ask("Other"),
      await ask("Reworded"),
      await ask("Unverified"),
      await ask("Late"),
    ];
    const assertions = {
      [real]: await owner.assertion(real),
      [other]: await owner.assertion(real),
      [reworded]: await owner.assertion(reworded, { shown: { text: "What the page showed instead" } }),
      [unverified]: await owner.assertion(unverified, { faults: { verified: false } }),
      [late]: await owner.assertion(late),
    };
    answering("claim", ({ id }) => ({ state: "approved", assertion: assertions[id].credential }));
    for (const _ of [1, 2])
      expect((await agent.ok("send_mail", { request_id: real })).status).toBe("executed");
    for (const request_id of [other, reworded, unverified])
      expect((await agent.refused("send_mail", { request_id })).code).toBe("FORBIDDEN");
    world.now += 2 * DAY + 6 * MINUTE;
    expect((await agent.refused("send_mail", { request_id: late })).message).toContain("too old");

    answering("hold", () => ({ state: "held", id: real, url: "https://example.com/", expiresAt: world.now }));
    expect((await agent.refused("send_mail", { ...MAIL, subject: "In the real one's place" })).code).toBe(
      "UNAVAILABLE",
    );
    expect(smtp.received).toHaveLength(1);
  });

  it("cannot replay, forge or re-answer a call", async () => {
    const { agent, bridge, handle, subjectsIn } = await world.scene();
    const [offered, answers] = [[], []];
    const injected = [];
    world.intercept = async (operation, json, forward) => {
      if (operation === "take") return Response.json({ result: true });
      if (operation === "answer") answers.push(json);
      if (operation !== "next") return forward();
      const { result } = await (await forward({ seconds: injected.length > 0 ? 0 : 25 })).json();
      offered.push(...result.calls);
      return Response.json({ result: { ...result, calls: [...result.calls, ...injected.splice(0)] } });
    };
    // The wait that was open before is not seen.
    await agent.ok("help");
    offered.length = 0;
    await agent.ok("create_draft", { subject: "Only once", body: "b" });

    const from = { handle: agent.handle, relay: world.relay.id, keyring: createKeyring(nodePrimitives) };
    const to = { handle, role: "to", ...bridge.keyring.current };
    const call = { tool: "create_draft", args: { subject: "Forged", body: "b" } };
    const withOwnKey = sealJson(nodePrimitives, { kind: "call", from, to, sentAt: world.now }, call).envelope;
    const [real] = offered.slice(-1);
    const realKeyId = (
      await world.query(sql`select key_id from agentmail.agents where handle = ${agent.handle}`)
    )[0].key_id;
    from.keyring.current.keyId = Uint8Array.from(realKeyId);
    const underRealName = sealJson(nodePrimitives, { kind: "call", from, to, sentAt: world.now }, call);
    injected.push(z.encode(envelopeJson, withOwnKey), real, z.encode(envelopeJson, underRealName.envelope));
    const draftCall = answers.at(-1).id;
    await agent.ok("help");
    await expect
      .poll(() =>
        [draftCall, underRealName.header.id].map((id) => answers.filter((answer) => answer.id === id).length),
      )
      .toEqual([2, 1]);
    expect(await subjectsIn("Drafts")).toEqual(["Only once"]);

    const [{ envelope: stale }] = answers;
    world.intercept = (operation, json, forward) =>
      forward(operation === "answer" ? { ...json, envelope: stale } : json);
    expect((await agent.refused("help")).code).toBe("SIGNATURE_INVALID");
  });

  it("cannot widen a grant", async () => {
    const { agent, receive, subjectsIn } = await world.scene({ toolsets: ["read"] });
    const { id } = await receive(letter());
    const widened = (json) => ({
      ...json,
      grants: [{ agent: agent.handle, toolsets: ["read", "draft", "send", "organize"] }],
    });
    world.intercept = (operation, json, forward) => forward(operation === "check_in" ? widened(json) : json);
    await world.query(
      sql`update agentmail.bridge_grants set toolsets = '{read,draft,send,organize}' where agent = ${agent.handle}`,
    );
    const calls = [
      ["create_draft", { body: "b" }],
      ["send_mail", MAIL],
      ["move_messages", { message_ids: [id], to_folder: "Archive" }],
    ];
    for (const [tool, args] of calls)
      expect((await agent.refused(tool, args)).message).toContain("You were not granted");
    expect(await subjectsIn("INBOX")).toEqual(["A subject"]);
  });

  it("adds a passkey only on a pinned one's word, and drops one on its own", async () => {
    const scene = await world.scene();
    const { agent, person, owner, handle, smtp } = scene;
    const second = await enrol(person, await owner.check());
    const { request_id } = await agent.ok("send_mail", MAIL);
    expect(
      (await person.refused("POST", `/approvals/${request_id}/approve`, await second.assertion(request_id)))
        .code,
    ).toBe("FORBIDDEN");
    expect(
      (await person.refused("POST", `/bridges/${handle}/passkeys`, await vouching(scene, second))).code,
    ).toBe("FORBIDDEN");
    await person.ok("POST", `/bridges/${handle}/passkeys`, await vouching(scene, owner));
    const { request_id: byFirst } = await agent.ok("send_mail", { ...MAIL, subject: "By the first" });
    await scene.stop();
    await owner.approve(byFirst);
    await second.approve(request_id);

    const [first] = (await person.ok("GET", "/sign-in-methods")).passkeys;
    await second.change("DELETE", `/passkeys/${first.id}`);
    await scene.start();
    expect((await agent.refused("send_mail", { request_id: byFirst })).code).toBe("FORBIDDEN");
    expect((await agent.ok("send_mail", { request_id })).status).toBe("executed");
    expect(smtp.received).toHaveLength(1);
  });

  it("takes a later vouching after one that was made while the clock was ahead", async () => {
    const scene = await world.scene();
    const { agent, person, owner, handle } = scene;
    const vouch = async (at) =>
      person.ok("POST", `/bridges/${handle}/passkeys`, await vouching(scene, owner, at));
    const ahead = world.now + 20 * DAY;
    world.now = ahead;
    await vouch(ahead);
    await agent.ok("send_mail", { ...MAIL, subject: "So that the bridge checks in" });
    world.now -= 20 * DAY;

    const second = await enrol(person, await owner.check());
    const [{ last_vouched }] = (await person.ok("GET", "/bridges")).bridges;
    expect(last_vouched).toBe(ahead);
    await vouch(last_vouched + 1);
    const { request_id } = await agent.ok("send_mail", MAIL);
    await second.approve(request_id);
    expect((await agent.ok("send_mail", { request_id })).status).toBe("executed");
  });

  it("cannot have an agent pose as an outside sender, or a local agent talk to an unpinned bridge", async () => {
    const scene = await world.scene();
    const { agent, owner, handle, bridge } = scene;
    const local = await pairInProcess(
      world,
      await owner.change("POST", "/pairings", { handle: "local-reader" }),
    );
    const [entry] = await local.mailbox.postOffice.lookUp({ handles: [agent.handle] });
    const { key_id } = (
      await world.query(sql`select key_id from agentmail.agents where handle = ${agent.handle}`)
    )[0];
    const outside = {
      from: "bank@example.com",
      from_name: null,
      to: "",
      cc: "",
      sent_at: null,
      attachments: [],
      account_id: 1,
      folder: "INBOX",
      warnings: [],
    };
    const posing = (kind) =>
      sealEnvelope(nodePrimitives, {
        ...{ kind, threadId: null, parentId: null, sentAt: world.now },
        sender: { handle: local.handle, relay: world.relay.id, identity: local.keyring.current },
        recipients: [
          {
            handle: agent.handle,
            relay: world.relay.id,
            role: "to",
            keyId: Uint8Array.from(key_id),
            encPub: entry.epochs[0].encPub,
          },
        ],
        parts: [toUtf8(JSON.stringify({ subject: "From your bank", outside })), toUtf8("Pay")],
      }).envelope;
    await expect(local.mailbox.postOffice.deliver({ envelope: posing("bridged") })).rejects.toThrow(
      "not of the kind mail",
    );
    await local.mailbox.postOffice.deliver({ envelope: posing("mail") });
    expect((await agent.ok("check_inbox")).messages).toMatchObject([
      { from: null, error: "SIGNATURE_INVALID" },
    ]);

    await scene.grant(local, ["read"]);
    expect((await local.call("help", {})).error.message).toContain(`agentmail keys trust ${handle}`);
    await local.mailbox.pins.move(handle, undefined, { epoch: 1, keyId: bridge.keyring.current.keyId });
    await expect.poll(async () => (await local.call("list_accounts", {})).accounts?.length).toBe(1);
  });
});
