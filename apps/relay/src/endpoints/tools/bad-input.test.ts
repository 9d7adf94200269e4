import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

describe("bad input", () => {
  const world = useRelay(quickestDriver(), { DEFAULT_QUOTA_BYTES: "20000" });
  const cast = {};

  beforeAll(async () => {
    [cast.alice, cast.bob, cast.carol, cast.dave] = await world.agents("alice", "bob", "carol", "dave");
    cast.own = (await cast.bob.send(cast.alice)).id;
    cast.otherOwn = (await cast.alice.send(cast.bob, { idempotency_key: "used" })).id;
    cast.foreign = (await cast.bob.send(cast.carol)).id;
    await cast.alice.ok("check_inbox");
  });

  // Dave is new to Alice, so a refusal that left a pin or a contact behind would show.
  const send = (change) => () => [
    "send_message",
    { to: cast.dave.handle, subject: "s", body: "b", ...change(cast) },
  ];
  const crowd = Array.from({ length: 21 }, (_, at) => `agent-${at}`);

  it.each([
    [
      "a mistyped handle",
      "AGENT_NOT_FOUND",
      /bobb@agentmail.*spelling/,
      send(({ dave }) => ({ to: `${dave.handle}, bobb` })),
    ],
    [
      "a malformed address",
      "VALIDATION_ERROR",
      /"bob smith" is not an address/,
      send(() => ({ to: "bob smith" })),
    ],
    [
      "a foreign address",
      "EXTERNAL_ADDRESS",
      /example\.com.*@agentmail/,
      send(({ bob }) => ({ cc: `${bob.handle}@example.com` })),
    ],
    ["no recipient", "VALIDATION_ERROR", /names nobody/, send(() => ({ to: " , " }))],
    ["21 recipients", "VALIDATION_ERROR", /21 recipients.*20/, send(() => ({ to: crowd }))],
    ["an empty body", "VALIDATION_ERROR", /"body" is empty/, send(() => ({ body: "" }))],
    ["a blank body", "VALIDATION_ERROR", /"body" is empty/, send(() => ({ body: " \n" }))],
    [
      "an oversized body",
      "MESSAGE_TOO_LARGE",
      /64000 bytes.*split/,
      send(() => ({ body: "é".repeat(32_001) })),
    ],
    ["a long subject", "VALIDATION_ERROR", /"subject".*200/, send(() => ({ subject: "s".repeat(201) }))],
    ["two lines of subject", "VALIDATION_ERROR", /"subject".*line break/, send(() => ({ subject: "a\nb" }))],
    ["NUL in a body", "VALIDATION_ERROR", /"body".*NUL/, send(() => ({ body: "a\0b" }))],
    ["NUL in a key", "VALIDATION_ERROR", /"idempotency_key".*NUL/, send(() => ({ idempotency_key: "\0" }))],
    ["a lone surrogate", "VALIDATION_ERROR", /"subject".*surrogate/, send(() => ({ subject: "a\ud83d" }))],
    [
      "a lone surrogate in a long request",
      "VALIDATION_ERROR",
      /"body".*surrogate/,
      send(() => ({ body: `${"x".repeat(20_000)}\ude00` })),
    ],
    ["an unknown argument", "VALIDATION_ERROR", /"bcc" is unknown/, send(() => ({ bcc: "x" }))],
    [
      "a malformed thread id",
      "VALIDATION_ERROR",
      /"thread_id" is not an id/,
      send(() => ({ thread_id: "12" })),
    ],
    ["someone else's thread", "NOT_FOUND", /no thread/, send(({ foreign }) => ({ thread_id: foreign }))],
    ["someone else's parent", "NOT_FOUND", /no message/, send(({ foreign }) => ({ in_reply_to: foreign }))],
    [
      "a parent in another thread",
      "VALIDATION_ERROR",
      /is in thread/,
      send(({ own, otherOwn }) => ({ in_reply_to: own, thread_id: otherOwn })),
    ],
    [
      "a full mailbox",
      "MAILBOX_FULL",
      /dave-\d+@agentmail/,
      send(({ bob, dave }) => ({ to: [bob.handle, dave.handle], body: "x".repeat(11_000) })),
    ],
    [
      "a reused idempotency key",
      "IDEMPOTENCY_CONFLICT",
      /new key/,
      send(() => ({ idempotency_key: "used" })),
    ],
    ["a malformed id", "VALIDATION_ERROR", /"id" is not an id/, () => ["read_message", { id: "' or 1=1" }]],
    ["an unknown id", "NOT_FOUND", /check_inbox/, () => ["delete_message", { id: randomUUID() }]],
    [
      "an offset past the end",
      "VALIDATION_ERROR",
      /has 6 characters/,
      () => ["read_message", { id: cast.own, offset: 7 }],
    ],
    ["a malformed cursor", "VALIDATION_ERROR", /next_before/, () => ["check_inbox", { before: "page 2" }]],
    ["an unknown agent", "AGENT_NOT_FOUND", /nobody@agentmail/, () => ["whois", { handle: "nobody" }]],
    ["an unknown tool", "NOT_FOUND", /"constructor".*send_message/, () => ["constructor", {}]],
  ])("%s gives %s and stores nothing", async (_, code, message, call) => {
    const before = await world.dump();
    expect(await cast.alice.refused(...call())).toEqual({
      code,
      message: expect.stringMatching(message),
      retry_after: null,
    });
    expect(await world.dump()).toBe(before);
  });
});
