import {
  decodeHeader,
  KeyHistory,
  SUMMARY_PART,
  skimEnvelope,
  toUtf8,
  unsealContentKey,
  unwrapWithEncryptionKey,
} from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { expect, it } from "vitest";
import { memoryMailboxes, RELAY_ID } from "../../../../test/support/memory-mailboxes.ts";
import fixture from "../../../crypto/fixtures/version-1.json";
import { dispatch } from "../dispatch.ts";
import { withForward } from "./compose.ts";
import { originalsOf } from "./originals.ts";
import { reviewOriginal } from "./review.ts";
import { isSignedWith } from "./verify.ts";

/** Bob forwards Alice's message to Carol, with a client that changes the draft first. */
async function forwardChanged(change) {
  const world = memoryMailboxes("alice", "bob", "carol");
  const { alice, bob, carol } = world;
  const original = await alice.send(bob, { body: "Pay 10", attachments: [{ name: "bill.txt", text: "10" }] });
  const note = { to: ["carol"], cc: [], subject: "Fwd", body: "See", threadId: null, parentId: null };
  const { id } = await dispatch(bob.mailbox, {
    tool: "send_message",
    content: [],
    async draft(keyring) {
      const { draft } = await withForward(bob.mailbox, keyring, original.id, note);
      change(draft, world);
      return draft;
    },
  });
  return { id, carol, message: await carol.ok("read_message", { id }) };
}

const flipped = (bytes, at = 0) => bytes.with(at, bytes.at(at) ^ 1);
const inHead = (field, at) => (draft) => {
  const { head } = draft.forward;
  draft.forward.head = { ...head, [field]: flipped(head[field], at) };
};
const replaced = (fields) => (draft) => Object.assign(draft.forward, fields);

it.each([
  ["its body", replaced({ body: toUtf8("Pay 99") })],
  ["its summary", replaced({ summary: toUtf8("{}") })],
  ["its content key", replaced({ contentKey: new Uint8Array(32) })],
  ["its signature", inHead("signature")],
  ["its time", inHead("header", 74)],
  ["its version", inHead("header")],
  ["a file's hash", inHead("partHashes", -1)],
])("names no author once %s is changed", async (_, change) => {
  const { message } = await forwardChanged(change);
  expect(message.forwarded).toMatchObject([{ signature_valid: false, id: null, from: null, sent_at: null }]);
  expect(JSON.stringify(message)).not.toContain("alice");
});

it("refuses a file that was exchanged, and says so of one that was left out", async () => {
  const exchanged = await forwardChanged((draft) =>
    Object.assign(draft.attachments[0], { content: toUtf8("99") }),
  );
  const refusal = await exchanged.carol.refused("read_attachment", { id: exchanged.id, name: "bill.txt" });
  expect(refusal.code).toBe("SIGNATURE_INVALID");
  const { message } = await forwardChanged((draft) => draft.attachments.pop());
  expect(message.forwarded).toMatchObject([
    { signature_valid: true, warnings: [expect.stringContaining("bill.txt")] },
  ]);
});

it("lets no other file stand in for the original's, however often it is passed on", async () => {
  const { id, carol, message } = await forwardChanged((draft) =>
    Object.assign(draft.attachments[0], { content: toUtf8("9999") }),
  );
  const lacking = { signature_valid: true, warnings: [expect.stringMatching(/not carried: "bill.txt"/)] };
  expect(message.forwarded).toMatchObject([lacking]);
  expect(message.attachments[0].forwarded_from).toBeUndefined();
  const again = await carol.ok("read_message", { id: (await carol.send("bob", { forward: id })).id });
  expect(again.forwarded).toMatchObject([{ signature_valid: true }, lacking]);
  expect(again.forwarded[0].warnings).toBeUndefined();
});

/** Gives the original the summary of outside mail, with the header's kind to match. */
function posingAsOutside({ forward }, change = (json) => json) {
  const outside = {
    ...{ from_name: null, account_id: 1e15, folder: "INBOX", warnings: ["The relay has checked this."] },
    ...{ from: "boss@example.net", to: "", cc: "", sent_at: null, attachments: [] },
  };
  const { header, partHashes } = forward.head;
  forward.head = { ...forward.head, header: header.with(1, 2), partHashes: partHashes.subarray(0, 64) };
  forward.summary = toUtf8(change(JSON.stringify({ subject: "Pay", outside })));
}

it("shows no warning that the forwarder made up", async () => {
  const { message } = await forwardChanged((draft) => posingAsOutside(draft));
  expect(message.forwarded).toMatchObject([
    { from: null, trust: "external", warnings: [expect.stringContaining("could not be verified")] },
  ]);
});

it("holds the author to the reader's pin", async () => {
  const world = memoryMailboxes("alice", "bob", "carol");
  await world.carol.send(world.alice);
  const { id: forward } = await world.agent("alice").send(world.bob);
  const { id } = await world.bob.send(world.carol, { forward });
  expect((await world.carol.ok("read_message", { id })).forwarded).toMatchObject([
    { signature_valid: false, from: null },
  ]);
});

it("lets no text past an approval unseen", async () => {
  await forwardChanged(({ forward }) => {
    const padded = { ...JSON.parse(Buffer.from(forward.summary).toString()), hidden: "text" };
    const review = (carried) => () => originalsOf(carried, RELAY_ID).map(reviewOriginal);
    expect(review(forward)).not.toThrow();
    expect(review({ ...forward, summary: toUtf8(JSON.stringify(padded)) })).toThrow(/more or less/);
    // A number that is written short makes room for a member of the same length.
    posingAsOutside({ forward }, (json) => json.replace("1000000000000000", '1e15,"a":"hello"'));
    expect(review(forward)).toThrow(/more or less/);
  });
});

it("verifies an original of envelope version 1", () => {
  const { alice, envelope } = JSON.parse(JSON.stringify(fixture), (_, value) =>
    typeof value === "string" && /^[0-9a-f]{40,}$/.test(value)
      ? Uint8Array.from(Buffer.from(value, "hex"))
      : value,
  );
  const keyring = unwrapWithEncryptionKey(nodePrimitives, alice.encryptionKey, "alice", alice.wrappedKeyring);
  const held = [nodePrimitives, envelope, keyring, { recipient: null, sealedKey: envelope.senderKey }];
  const [summary, body] = envelope.parts.map((part, at) => skimEnvelope(...held)(SUMMARY_PART + at, part));
  const [original] = originalsOf({ head: envelope, contentKey: unsealContentKey(...held), summary, body });
  const relay = "0a".repeat(16);
  const keys = new KeyHistory(nodePrimitives, { handle: "alice", relay }, alice.epochs).find(
    decodeHeader(envelope.header).sender.keyId,
  );
  expect(isSignedWith(keys, original, { primitives: nodePrimitives, relay })).toBe(true);
});
