import { createKeyring, publishEpoch, sealEnvelope, sealForReview, toUtf8 } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { Correspondents, encodeParts } from "@agentmail/mailbox";
import { MailError, MINUTE, pairRequest } from "@agentmail/protocol";
import { expect, it } from "vitest";
import * as z from "zod";
import { describeOnBothDrivers, spellings } from "../../../../test/support/databases.ts";
import { pairInProcess } from "../../../../test/support/local-agent.ts";
import { enrol } from "../../../../test/support/passkey-holder.ts";
import { useRelay } from "../../../../test/support/test-relay.ts";

let made = 0;

describeOnBothDrivers("local custody", (driver) => {
  const world = useRelay(driver);
  const keysFor = (code, handle) =>
    z.encode(pairRequest, {
      code,
      epoch: publishEpoch({ handle, relay: world.relay.id }, createKeyring(nodePrimitives)),
    });
  const tryPairing = (code, handle) =>
    world
      .visitor()
      .send("POST", "/v1/pair", keysFor(code, handle))
      .then(({ status }) => status);

  async function localAgent({ send_policy, relay = world } = {}) {
    const person = await world.person("owner");
    const owner = await enrol(person);
    const pairing = await owner.change("POST", "/pairings", { handle: `local-${++made}`, send_policy });
    return { ...(await pairInProcess({ ...world, ...relay }, pairing)), person, owner, pairing };
  }

  async function seal(from, to, letter) {
    const recipients = [(await Correspondents.load(from.mailbox, [to.handle])).addressee(to.handle, "to")];
    return sealEnvelope(nodePrimitives, {
      ...{
        kind: "mail",
        sender: { handle: from.handle, relay: world.relay.id, identity: from.keyring.current },
        recipients,
      },
      ...{
        threadId: null,
        parentId: null,
        sentAt: world.now,
        parts: encodeParts({ subject: "s", body: "b" }),
      },
      ...letter,
    });
  }

  it("reads a model's arguments as the relay's own tools do", async () => {
    const local = await localAgent();
    const unset = { cc: "null", request_id: "null", thread_id: "None", toolCallId: "call_1" };
    const { id } = await local.send("echo", { subject: "null", ...unset });
    expect(await local.call("read_message", { id })).toMatchObject({ subject: "null", cc: "" });
    const { error } = await local.send("echo", { attachments: Array(11).fill(0) });
    expect(error.message).toContain('"attachments" has 11 entries');
  });

  it("takes a code once and in time, for keys that are signed for its handle", async () => {
    const person = await world.person("owner");
    const { id, code } = await person.ok("POST", "/pairings", {
      handle: "paired-once",
      display_name: "Paired",
    });
    for (const form of spellings(code.replaceAll("-", ""))) expect(await world.dump()).not.toContain(form);
    expect([
      await tryPairing(code, "another"),
      (await person.ok("GET", `/pairings/${id}`)).fingerprint,
    ]).toEqual([400, null]);
    const typed = code.toLowerCase().replaceAll("-", " ");
    expect((await Promise.all([1, 2, 3].map(() => tryPairing(typed, "paired-once")))).sort()).toEqual([
      201, 401, 401,
    ]);
    const { fingerprint } = await person.ok("GET", `/pairings/${id}`);
    expect(await person.ok("GET", "/agents/paired-once")).toMatchObject({
      custody: "local",
      display_name: "Paired",
      fingerprint,
    });
    expect((await (await world.person("stranger")).refused("GET", `/pairings/${id}`)).code).toBe("NOT_FOUND");
    expect((await person.refused("POST", "/pairings", { handle: "paired-once" })).code).toBe("HANDLE_TAKEN");

    const late = await person.ok("POST", "/pairings", { handle: "paired-late" });
    world.now += 15 * MINUTE;
    expect(await tryPairing(late.code, "paired-late")).toBe(401);
  });

  it("takes no keys that were signed for its handle on another relay", async () => {
    const { code } = await (await world.person("owner")).ok("POST", "/pairings", { handle: "alice" });
    const epoch = publishEpoch({ handle: "alice", relay: "0b".repeat(16) }, createKeyring(nodePrimitives));
    const refusal = await world.visitor().refused("POST", "/v1/pair", z.encode(pairRequest, { code, epoch }));
    expect(refusal.message).toContain("signed for this handle on this relay");
  });

  it("writes to and hears from the other two modes", async () => {
    const [local, guarded] = [
      await localAgent(),
      await world.agent("guarded", { passphrase: "open sesame" }),
    ];
    await guarded.ok("unlock_keychain", { passphrase: "open sesame" });
    const all = [{ ...local, ok: local.call }, guarded, await world.agent("hosted")];
    for (const from of all) {
      const { id } = await from.send(all.map(({ handle }) => handle).join(), { body: from.handle });
      for (const to of all)
        expect(await to.ok("read_message", { id })).toMatchObject({
          body: from.handle,
          signature_valid: true,
        });
    }
  });

  it("still says that a send may have been stored, when the relay is gone afterwards", async () => {
    const { mailbox, send } = await localAgent();
    const failing = (message) => () => Promise.reject(new MailError("UNAVAILABLE", message));
    Object.assign(mailbox.postOffice, {
      deliver: failing("The answer was lost."),
      recall: failing("No relay answers."),
    });
    expect((await send("echo", { idempotency_key: "once" })).error.message).toBe("The answer was lost.");
  });

  it("is told by the relay's own tools what to run", async () => {
    const { apiKey, handle } = await localAgent();
    expect(await world.as({ apiKey }).refused("check_inbox")).toMatchObject({
      code: "FORBIDDEN",
      message: expect.stringContaining(`agentmail connect CLIENT --profile ${handle}`),
    });
  });

  it("has an upload's signature, sender and size checked, for delivery and for holding", async () => {
    const [local, other, bob] = [
      await localAgent({ send_policy: "always" }),
      await localAgent(),
      await world.agent("bob"),
    ];
    const { envelope } = await seal(local, bob);
    const bad = [
      [{ ...envelope, signature: (await seal(local, bob)).envelope.signature }, "signature"],
      [{ ...envelope, parts: envelope.parts.toReversed() }, "not the one that was signed"],
      [(await seal(other, bob)).envelope, "another sender"],
      [(await seal(local, bob, { sentAt: world.now + 6 * MINUTE })).envelope, "clock"],
      [
        (await seal(local, bob, { parts: [13_000, 1].map((size) => new Uint8Array(size)) })).envelope,
        "over their limit",
      ],
      [(await seal({ ...local, keyring: other.keyring }, bob)).envelope, "not the sender's"],
      [
        (await seal(local, bob, { parts: encodeParts({ subject: "s", body: "x".repeat(64_001) }) })).envelope,
        "over their limit",
      ],
    ];
    const { postOffice } = local.mailbox;
    for (const [envelope, why] of bad) {
      await expect(postOffice.deliver({ envelope })).rejects.toThrow(why);
      await expect(
        postOffice.hold({
          envelope,
          tool: "reply",
          digest: new Uint8Array(32),
          reviewerKey: new Uint8Array(80),
        }),
      ).rejects.toThrow(why);
    }
    expect(await bob.unreadIds()).toEqual([]);
  });

  it("is held to the limits and to a pause, and delivers an envelope once", async () => {
    const relay = await world.instance({ DAILY_SEND_LIMIT: "2", CALLS_PER_MINUTE: "5" });
    const [local, bob] = [await localAgent({ relay }), await world.agent("bob")];
    const { envelope } = await seal(local, bob);
    await local.mailbox.postOffice.deliver({ envelope });
    await expect(local.mailbox.postOffice.deliver({ envelope })).rejects.toThrow("delivered before");
    const replies = [];
    for (const _ of [1, 2, 3, 4]) replies.push(await local.send(bob));
    expect(replies.map(({ status, error }) => status ?? /today|minute/.exec(error.message)[0])).toEqual([
      "stored",
      "today",
      "today",
      "minute",
    ]);
    world.now += MINUTE;
    await local.person.ok("PATCH", `/agents/${local.handle}`, { paused: true });
    expect((await local.call("check_inbox")).error.code).toBe("FORBIDDEN");
  });

  it("meets the gate, and cannot show its owner less than it sends", async () => {
    const [local, bob] = [await localAgent({ send_policy: "always" }), await world.agent("bob")];
    const { postOffice } = local.mailbox;
    const [honest, other] = [await seal(local, bob), await seal(local, bob)];
    const { reviewKey } = await postOffice.deliver({ envelope: honest.envelope });
    const hold = ({ envelope, contentKey }) =>
      postOffice.hold({
        envelope,
        tool: "reply",
        digest: new Uint8Array(32),
        reviewerKey: sealForReview(nodePrimitives, envelope, contentKey, reviewKey),
      });
    const withSummary = (summary, ...files) =>
      seal(local, bob, { parts: [summary, "b", ...files].map(toUtf8) });
    for (const cheat of [
      { envelope: honest.envelope, contentKey: other.contentKey },
      await withSummary('{"subject":"s","aside":"for the recipient alone"}'),
      await withSummary('{"subject":"hidden","subject":"s"}'),
      await withSummary('{"subject":"s"}', "an unlisted file"),
    ])
      await expect(hold(cheat)).rejects.toThrow("cannot be shown to your owner");

    const { request_id } = await local.send(bob, { body: "Reviewed" });
    await local.owner.approve(request_id);
    expect((await local.call("wait_for_mail")).approvals).toMatchObject([{ request_id, status: "approved" }]);
    const { id } = await local.call("send_message", { request_id });
    expect([await bob.unreadIds(), (await bob.ok("read_message", { id })).body]).toEqual([[id], "Reviewed"]);
  });
});
