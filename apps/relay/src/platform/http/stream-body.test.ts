import { CHUNK_BYTES } from "@agentmail/crypto";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { fileClient } from "../../../../../test/support/file-client.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

const world = useRelay(quickestDriver());
const { put } = fileClient(world);
beforeEach(() => vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] }));
afterEach(() => vi.useRealTimers());
const pass = (seconds) => vi.advanceTimersByTimeAsync(seconds * 1000);
async function until(holds) {
  while (!(await holds())) await new Promise(setImmediate);
}
const filesOf = ({ handle }) => world.query(`select size from agentmail.files where handle = '${handle}'`);

/** An upload whose body comes only as the test writes it. */
async function begin(agent) {
  const { upload_url } = await agent.ok("upload_file", { name: "a" });
  const sent = { isAwaited: false };
  const source = {
    start(controller) {
      sent.end = () => controller.close();
      sent.write = async (length) => {
        await until(() => sent.isAwaited);
        sent.isAwaited = false;
        controller.enqueue(new Uint8Array(length));
        await until(() => sent.isAwaited);
      };
    },
    pull() {
      sent.isAwaited = true;
    },
  };
  sent.answer = put(upload_url, new ReadableStream(source, { highWaterMark: 0 }));
  return sent;
}

it("ends an upload that has stalled, and removes it before the answer", async () => {
  const alice = await world.agent("alice");
  const sent = await begin(alice);
  await sent.write(CHUNK_BYTES + 1);
  expect(await filesOf(alice)).toEqual([{ size: CHUNK_BYTES + 16 }]);
  await pass(20);
  expect((await sent.answer).error.message).toContain("too slowly");
  expect(await filesOf(alice)).toEqual([]);
});

it("takes an upload that is slow but steady for half an hour", async () => {
  const sent = await begin(await world.agent("alice"));
  for (let second = 0; second < 1_800; second += 15) {
    await sent.write(32_000);
    await pass(15);
  }
  sent.end();
  expect((await sent.answer).result.size).toBe(120 * 32_000);
});

it("has an account's seventeenth upload wait unread, and no other account's", async () => {
  const [alice, bob] = await world.agents("alice", "bob");
  const running = [];
  while (running.length < 16) {
    running.push(await begin(alice));
    await running.at(-1).write(1);
  }
  const [waiting, others] = [await begin(alice), await begin(bob)];
  await until(async () => (await filesOf(alice)).length === 17);
  await others.write(1);
  expect(waiting.isAwaited).toBe(false);
  running[0].end();
  await waiting.write(1);
  const rest = [...running.slice(1), waiting, others];
  for (const sent of rest) sent.end();
  for (const sent of [running[0], ...rest]) expect((await sent.answer).result.size).toBe(1);
});
