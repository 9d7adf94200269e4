import { randomBytes } from "node:crypto";
import { inspect } from "node:util";
import { ACCOUNT_ROUTES, ALL_TOOL_NAMES } from "@agentmail/protocol";
import { afterEach, describe, expect, it, vi } from "vitest";
import { quickestDriver, spellings } from "../../../test/support/databases.ts";
import { libraryOn } from "../../../test/support/library.ts";
import { enrol } from "../../../test/support/passkey-holder.ts";
import { useRelay } from "../../../test/support/test-relay.ts";
import { AgentMail, AgentMailError } from "./index.ts";
import { LocalAgentMail } from "./local.ts";

describe("the library", () => {
  const world = useRelay(quickestDriver(), { DEFAULT_QUOTA_BYTES: "50000000" });
  const net = libraryOn(world);
  afterEach(() => {
    net.intercept = undefined;
  });
  async function pair() {
    const [ann, bob] = [await world.agent("ann"), await world.agent("bob")];
    return {
      ann,
      bob,
      asAnn: net.mailOf(ann),
      asBob: net.mailOf(bob),
      letter: { to: bob.handle, subject: "Hi", body: "Text" },
    };
  }
  const refusing = (code, retry_after) =>
    Response.json({ error: { code, message: "No.", retry_after } }, { status: 429 });

  it("has a method for each tool, throws typed errors, and does not print its key", async () => {
    const { ann, asAnn } = await pair();
    expect(
      ALL_TOOL_NAMES.filter((name) => !asAnn[name.replace(/_(.)/g, (_, first) => first.toUpperCase())]),
    ).toEqual([]);
    const error = await asAnn
      .sendMessage({ to: "nobody-here", subject: "Hi", body: "Text" })
      .catch((thrown) => thrown);
    expect([error instanceof AgentMailError, error.code]).toEqual([true, "AGENT_NOT_FOUND"]);
    expect(inspect(asAnn, { depth: 9, showHidden: true })).not.toContain(ann.apiKey);
    expect(() => new AgentMail({ url: "localhost", apiKey: ann.apiKey })).toThrow('"url"');
    expect(() => new AgentMail({ ...net.options, apiKey: undefined })).toThrow('"apiKey"');
  });

  it("sends once through a lost answer, and does not repeat a release", async () => {
    const { bob, asAnn, asBob, letter } = await pair();
    net.loseAnswerTo(/send_message/);
    const { id, idempotent_replay } = await asAnn.sendMessage({ ...letter, task: true });
    expect([idempotent_replay, await bob.unreadIds()]).toEqual([true, [id]]);
    await asBob.updateTask({ id, action: "claim" });
    net.loseAnswerTo(/update_task/);
    await expect(asAnn.updateTask({ id, action: "release" })).rejects.toMatchObject({ code: "UNAVAILABLE" });
  });

  it("keeps to retry_after, gives up on one that is too far off, and stops at a signal", async () => {
    const { asAnn } = await pair();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    try {
      let calls = 0;
      net.intercept = async () =>
        calls++ === 0 ? refusing("RATE_LIMITED", 20) : Response.json({ result: { locked: false } });
      const asking = asAnn.keychainStatus();
      await vi.waitUntil(() => calls === 1 && vi.getTimerCount() === 1);
      await vi.advanceTimersByTimeAsync(18_000);
      expect(calls).toBe(1);
      await vi.advanceTimersByTimeAsync(2_000);
      expect(await asking).toEqual({ locked: false });
    } finally {
      vi.useRealTimers();
    }
    net.intercept = async () => refusing("RATE_LIMITED", 3_600);
    await expect(asAnn.whois()).rejects.toMatchObject({ code: "RATE_LIMITED", retryAfter: 3_600 });
    net.intercept = async () => refusing("UNAVAILABLE", 30);
    await expect(asAnn.whois({}, { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({
      name: "TimeoutError",
    });
  });

  it("goes through pages, long bodies and whole files", async () => {
    const { asAnn, asBob, letter } = await pair();
    const [body, content] = ["é😀".repeat(10_000), new Uint8Array(randomBytes(1_500_000))];
    const attachments = [
      await asAnn.upload({ name: "big.bin", content }),
      { name: "small.txt", text: "Grüße" },
    ];
    const { id } = await asAnn.sendMessage({ ...letter, body, attachments });
    for (const _ of [1, 2, 3, 4]) await asAnn.sendMessage(letter);
    const ids = [];
    for await (const row of asBob.each("check_inbox", { limit: 2 })) ids.push(row.id);
    expect([ids.length, ids.at(-1)]).toEqual([5, id]);
    expect((await asBob.readWhole(id)).body).toBe(body);
    expect(Buffer.from(await asBob.readFile(id, "big.bin")).equals(content)).toBe(true);
    expect(Buffer.from(await asBob.readFile(id, "small.txt")).toString()).toBe("Grüße");
  });

  it("gives the unread mail and then each new message once, through an outage", async () => {
    const { ann, bob, asBob } = await pair();
    const ids = [];
    for (let at = 0; at < 60; at++) ids.push((await ann.send(bob)).id);
    const [read] = ids.splice(57, 1);
    await bob.ok("read_message", { id: read });
    const got = [];
    for await (const { id } of asBob.incoming()) {
      if (got.push(id) === 59) {
        net.loseAnswerTo(/wait_for_mail/);
        ids.push((await ann.send(bob)).id);
      } else if (got.length === 60) ids.push((await ann.send(bob)).id);
      else if (got.length === 61) break;
    }
    expect(got).toEqual(ids);
  });

  it("asks a question, waits for its approval, and gives the answer to it and no other mail", async () => {
    const person = await world.person("careful");
    const [ann, bob] = [await person.agent("ann", { sendPolicy: "always" }), await world.agent("bob")];
    const owner = await enrol(person);
    const asking = net.mailOf(ann).ask({ to: bob.handle, subject: "Ship it?", body: "Well?" });
    const pending = async () => (await person.ok("GET", "/approvals")).pending[0];
    await owner.approve((await vi.waitUntil(pending)).request_id);
    const [id] = await bob.unreadIds();
    await bob.send(ann, { body: "Something else" });
    await bob.ok("reply", { id, body: "Yes" });
    expect(await asking).toMatchObject({ body: "Yes", from: bob.address });

    const refused = net
      .mailOf(ann)
      .ask({ to: bob.handle, subject: "Again?", body: "Well?" })
      .catch((error) => error);
    await person.ok("POST", `/approvals/${(await vi.waitUntil(pending)).request_id}/reject`, {});
    expect((await refused).message).toContain("rejected");
  });

  it("gives each of ten questions in one thread its own answer, with only eight waits", async () => {
    const { ann, bob, asAnn, letter } = await pair();
    const { thread_id } = await ann.send(bob);
    const bodies = Array.from({ length: 10 }, (_, at) => String(at));
    const asking = bodies.map((body) => asAnn.ask({ ...letter, thread_id, subject: body }));
    await vi.waitUntil(async () => (await bob.unreadIds()).length === 11, { timeout: 20_000 });
    const questions = (await bob.ok("check_inbox")).messages.filter(({ expects_reply }) => expects_reply);
    for (const { id, subject } of questions) {
      await bob.ok("reply", { id, body: subject });
      expect((await asking[subject]).body).toBe(subject);
    }
  });

  it("takes a reply to an earlier message as the answer, and leaves a task's news to the agent", async () => {
    const { ann, bob, asAnn, letter } = await pair();
    const { id } = await ann.send(bob);
    const asking = asAnn.ask({ ...letter, thread_id: id });
    await vi.waitUntil(async () => (await bob.unreadIds()).length === 2);
    await bob.ok("reply", { id, body: "Yes" });
    expect((await asking).body).toBe("Yes");

    const task = await ann.send(bob, { task: true });
    const incoming = asAnn.incoming();
    await bob.send(ann);
    await incoming.next();
    await bob.ok("update_task", { id: task.id, action: "done", note: "Done" });
    await incoming.next();
    expect((await ann.ok("wait_for_mail", { timeout_seconds: 0 })).tasks).toMatchObject([{ change: "done" }]);
  });

  it("manages agents by every declared route, whose answers have their declared shapes", async () => {
    const account = await net.accountOf(await world.person("app"));
    const used = new Set();
    async function call(name, args) {
      const reply = await account.call(name, args);
      expect(ACCOUNT_ROUTES[name].reply.parse(reply), name).toEqual(reply);
      used.add(name);
      return reply;
    }
    net.loseAnswerTo(/agents$/);
    const { handle, address, api_key } = await call("create_agent", { handle: "ticket-1" });
    expect((await net.mailOf({ api_key }).whois()).address).toBe(address);
    const other = await account.createAgent({ handle: "ticket-2" });
    await call("create_pairing", { handle: "ticket-3" });
    await call("update_agent", { handle, listed: true });
    await call("set_profile", { handle, display_name: "One" });
    await call("set_contact", { handle, address: other.address, contact: true });
    const { fingerprint } = await call("get_agent", { handle: other.handle });
    await call("accept_key", { handle, address: other.address, fingerprint });
    await call("save_alias", { name: "all", members: handle });
    const key = await call("create_api_key", { handle, name: "second", scope: "read" });
    await call("revoke_api_key", { handle, id: (await call("rotate_api_key", { handle, id: key.id })).id });
    for (const [name, args] of [
      ["webhook", {}],
      ["agent_webhook", { handle }],
    ]) {
      await call(`set_${name}`, { ...args, url: "https://example.com/hook" });
      await call(`retry_${name}_delivery`, { ...args, id: (await call(`test_${name}`, args)).id });
      for (const step of [`rotate_${name}`, `get_${name}`, `list_${name}_deliveries`, `delete_${name}`])
        await call(step, args);
    }
    for (const name of ["list_api_keys", "list_contacts", "list_remote_entries", "check_handle"])
      await call(name, { handle });
    for (const name of ["list_agents", "list_aliases", "list_contact_requests"]) await call(name);
    await call("delete_alias", { name: "all" });
    net.loseAnswerTo(/ticket-1$/);
    await call("delete_agent", { handle });
    expect(Object.keys(ACCOUNT_ROUTES).filter((name) => !used.has(name))).toEqual([]);
    const left = [];
    for await (const agent of account.agents()) left.push(agent.handle);
    expect(left).toEqual([other.handle]);
    for (const handle of ["..", "..@x", `${other.handle}@elsewhere.example`, undefined])
      await expect(account.deleteAgent({ handle })).rejects.toMatchObject({ field: "handle" });
  });

  it("holds a local agent's keys, so that the relay sees no text, and holds a pin across a restart", async () => {
    world.now = Date.now();
    const account = await net.accountOf(await world.person("private"));
    const saved = {};
    const optionsFor = (handle) => ({
      ...net.options,
      save(identity) {
        saved[handle] = JSON.stringify(identity);
      },
    });
    const paired = async (handle) =>
      LocalAgentMail.pair({ ...optionsFor(handle), code: (await account.createPairing({ handle })).code });
    const [amy, bea] = [await paired("amy-local"), await paired("bea-local")];
    await expect(amy.trust("bea-local", "0000")).rejects.toMatchObject({ code: "KEY_CHANGED" });
    await amy.trust("bea-local", (await bea.whois()).fingerprint);
    const content = "The launch code. ".repeat(5_000);
    const attachments = [await amy.upload({ name: "plan.txt", content })];
    const asking = amy.ask({
      to: "bea-local",
      subject: "The launch code",
      body: "The launch code?",
      attachments,
    });
    for await (const { id } of bea.incoming()) {
      expect(Buffer.from(await bea.readFile(id, "plan.txt")).toString()).toBe(content);
      await bea.reply({ id, body: "The launch code is 7" });
      break;
    }
    expect(await asking).toMatchObject({ body: "The launch code is 7", signature_valid: true });
    const dump = await world.dump();
    expect(spellings("launch code").filter((text) => dump.includes(text))).toEqual([]);

    const identity = JSON.parse(saved["amy-local"]);
    const [[, own], [, pin]] = identity.pins;
    pin.key_id = own.key_id;
    const again = new LocalAgentMail({ ...optionsFor("amy-local"), identity });
    await expect(again.sendMessage({ to: "bea-local", subject: "Hi", body: "Text" })).rejects.toMatchObject({
      code: "KEY_CHANGED",
    });
  });
});
