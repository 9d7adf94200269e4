import { randomUUID } from "node:crypto";
import { inputSchemaOf, TOOL_NAMES } from "@agentmail/protocol";
import { beforeAll, describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { authenticate } from "../../identity/authenticate.ts";
import { hostedPostOffice } from "../../mail/post-office/hosted-post-office.ts";

const ID_ARGUMENTS = ["id", "thread_id", "in_reply_to", "request_id", "forward"];
/** An argument that is new to the registry fails the test until it is listed here or above. */
const OTHER_ARGUMENTS = {
  to: "echo",
  cc: null,
  subject: "probe",
  body: "probe",
  idempotency_key: null,
  reply_all: true,
  unread_only: false,
  limit: 50,
  before: null,
  offset: 0,
  detail: "full",
  handle: null,
  passphrase: "probe",
  attachments: null,
  expects_reply: true,
  awaiting_reply: false,
  timeout_seconds: 0,
  from: null,
  after: "c1_0",
  query: "secret",
  name: "file",
  task: false,
  unread: true,
  keep: true,
  peek: false,
  since: null,
  as: null,
  line: null,
  content_type: null,
  action: "claim",
  note: "probe",
  finished: false,
  quote: null,
};

/** The tool's arguments with `id` in each place that takes one, or once without. */
function probes(tool, id) {
  const names = Object.keys(inputSchemaOf(tool).properties);
  const others = names.filter((name) => !ID_ARGUMENTS.includes(name));
  expect(Object.keys(OTHER_ARGUMENTS)).toEqual(expect.arrayContaining(others));
  const base = Object.fromEntries(others.map((name) => [name, OTHER_ARGUMENTS[name]]));
  const aimed = names.filter((name) => ID_ARGUMENTS.includes(name)).map((name) => ({ ...base, [name]: id }));
  return { base, aimed };
}

describe("tenancy", () => {
  const world = useRelay(quickestDriver());
  const cast = {};

  beforeAll(async () => {
    cast.alice = await world.agent("alice", { account: "victim" });
    cast.bob = await world.agent("bob", { account: "victim" });
    cast.sibling = await world.agent("sibling", { account: "victim" });
    cast.outsider = await world.agent("outsider");
    const secret = { subject: "secret", body: "secret", attachments: [{ name: "file", text: "secret" }] };
    const first = await cast.alice.send(cast.bob, { ...secret, idempotency_key: "shared", task: true });
    const answer = await cast.bob.ok("reply", { id: first.id, body: "secret" });
    const deleted = await cast.alice.send(cast.bob, secret);
    await cast.bob.ok("delete_message", { id: deleted.id });
    const gated = await world.agent("gated", { account: "victim", sendPolicy: "always" });
    const held = await gated.send(cast.bob, secret);
    cast.ids = [first.id, answer.id, deleted.id, held.request_id];
  });

  it.each(TOOL_NAMES)("%s treats another's ids exactly as ids that do not exist", async (tool) => {
    for (const prober of [cast.outsider, cast.sibling]) {
      const unknown = probes(tool, randomUUID());
      const before = await world.dump();
      for (const id of cast.ids) {
        for (const [at, args] of probes(tool, id).aimed.entries()) {
          const reply = await prober.call(tool, args);
          expect(reply).toMatchObject(
            tool === "wait_for_mail" ? { result: { messages: [] } } : { error: { code: "NOT_FOUND" } },
          );
          expect(reply).toEqual(await prober.call(tool, unknown.aimed[at]));
        }
      }
      expect(await world.dump()).toBe(before);

      const reply = JSON.stringify(await prober.call(tool, unknown.base));
      for (const trace of ["secret", cast.alice.handle, cast.bob.handle, ...cast.ids])
        expect(reply).not.toContain(trace);
    }
  });

  it("keeps idempotency keys apart", async () => {
    expect((await cast.outsider.send(cast.sibling, { idempotency_key: "shared" })).idempotent_replay).toBe(
      false,
    );
  });

  it("holds at the post office too, below the tools", async () => {
    const request = new Request("http://localhost", { headers: { "x-api-key": cast.outsider.apiKey } });
    const postOffice = hostedPostOffice(world.relay, await authenticate(world.relay, request));
    const before = await world.dump();
    expect(await postOffice.fetchBodies({ ids: cast.ids })).toEqual([]);
    expect(await postOffice.fetchAttachment({ id: cast.ids[0], position: 0 })).toBeNull();
    expect(await postOffice.fetchReceipts({ ids: cast.ids })).toEqual([]);
    await postOffice.mark({ ids: cast.ids, as: "read" });
    expect(await world.dump()).toBe(before);
  });
});
