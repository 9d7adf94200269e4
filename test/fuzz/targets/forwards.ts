// A forward's body. Its sender signs whatever it likes there.
import assert from "node:assert/strict";
import { CryptoError, createKeyring, decodeForward, encodeForward, sealEnvelope } from "@agentmail/crypto";
import { encodeParts } from "../../../packages/mailbox/src/content.ts";
import { splitBody } from "../../../packages/mailbox/src/forward/originals.ts";
import { isSignedWith } from "../../../packages/mailbox/src/forward/verify.ts";
import { diceFor } from "../dice.ts";
import { asBytes, asText, mutate } from "../mutate.ts";
import { seededPrimitives } from "../seeded-primitives.ts";
import type { Target } from "../target.ts";

const primitives = seededPrimitives(diceFor("forward"));
const relay = "0a".repeat(16);
const { current: identity } = createKeyring(primitives);

function seal(text: string, forward?: Parameters<typeof encodeForward>[1]) {
  const parts = encodeParts({ subject: "Hello", body: text, forward });
  const { envelope, header, contentKey } = sealEnvelope(primitives, {
    kind: "mail",
    flags: forward ? ["forward"] : [],
    sender: { handle: "alice", relay, identity },
    recipients: [{ ...identity, handle: "bob", relay, role: "to" }],
    ...{ threadId: null, parentId: null, sentAt: 0, parts },
  });
  return { header, head: envelope, contentKey, summary: parts[0], body: parts[1] };
}

const TEXTS = ["Second", "First"];
const outer = seal("Third", seal("Second", seal("First")));

export const targets: Record<string, Target> = {
  forward: {
    make: (dice) => mutate(dice, asText(outer.body)),
    run(text: string) {
      const { note, original } = decodeForward(asBytes(text));
      assert.equal(asText(encodeForward(note, original)), text, "a forward has one spelling");
      for (const found of splitBody(outer.header, asBytes(text), relay).originals)
        if (isSignedWith(identity, found, { primitives })) assert(TEXTS.includes(found.claimed?.text ?? ""));
    },
    refuses: (error) => error instanceof CryptoError,
  },
};
