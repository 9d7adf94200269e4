// Every provider's library against each fault. test/clients/chat.test.ts has the command and a relay.
import { afterAll, afterEach, describe, expect, it, vi } from "vitest";
import { MODEL_KEY, startModel } from "../../../../test/support/stand-ins/model.ts";
import { Conversation } from "./conversation.ts";
import { openModel } from "./model.ts";

const SEND = ["send_message", { to: "bob", body: "The plan" }];

const logged = [vi.spyOn(console, "error"), vi.spyOn(console, "warn"), vi.spyOn(process, "emitWarning")];
afterEach(() => expect(logged.flatMap(({ mock }) => mock.calls.splice(0))).toEqual([]));
afterAll(() => vi.restoreAllMocks());

async function chatWith(provider, script, overrides) {
  const model = await startModel(...script);
  const settings = {
    provider,
    model: "stand-in",
    url: model.url,
    key: MODEL_KEY,
    maxSteps: 5,
    silenceSeconds: 60,
  };
  const toolbox = {
    instructions: "",
    list: async () => [{ name: "send_message", inputSchema: { type: "object" } }],
    call: vi.fn(async () => ({ json: '{"result":{}}' })),
  };
  const screen = { text() {}, endText() {}, call() {}, outcome() {}, note: vi.fn() };
  const conversation = new Conversation(await openModel({ ...settings, ...overrides }), toolbox, screen);
  /** Gives the failure's message, if there is one. */
  const say = (prompt = "Go") =>
    conversation.takeTurn(prompt, new AbortController().signal).catch(({ message }) => message);
  return { model, say, ran: toolbox.call, notes: screen.note };
}

describe.each(["anthropic", "openai", "openrouter", "compatible"])("on %s", (provider) => {
  it.each([
    [{ fault: "truncated" }, "broke off its reply"],
    [{ fault: "cut" }, "broke off its reply"],
    [{ fault: "cut in a call" }, "broke off its reply"],
    [{ fault: "garbled" }, "broke off its reply"],
    [{ fault: "error" }, /failed during its reply.*It fell over/],
    [{ isTooLong: true }, "length limit"],
  ])("runs no call of a reply with %j, and keeps the one before", async (fault, cause) => {
    const script = [{ calls: [SEND] }, { text: "And again", calls: [SEND], ...fault }, { text: "Yes" }];
    const { model, say, ran } = await chatWith(provider, script);
    const failure = await say();
    expect(failure).toMatch(cause);
    expect(failure).not.toMatch(/The plan|garbled words/);
    expect(await say("Did it go?")).toBeUndefined();
    expect(ran).toHaveBeenCalledOnce();
    expect(model.requests[2].results).toEqual([{ result: {} }]);
  });

  it("shows a picture as one, and goes on without it for a model that refuses it", async () => {
    const script = [{ calls: [SEND] }, { status: 400 }, { text: "I cannot see it" }, { text: "Still here" }];
    const { model, say, ran } = await chatWith(provider, script);
    ran.mockResolvedValue({
      json: '{"result":{}}',
      picture: { data: "PICTUREBYTES", mediaType: "image/png" },
    });
    expect([await say(), await say()]).toEqual([undefined, undefined]);
    const [, shown, without, later] = model.requests.map(({ body }) => JSON.stringify(body));
    expect(shown).toMatch(/"(data|url|image_url)":"(data:image\/png;base64,)?PICTUREBYTES"/);
    expect(without).toContain("The picture is not shown");
    expect(without + later).not.toContain("PICTUREBYTES");
  });

  it("hangs up on a stalled reply", async () => {
    const { model, say, ran } = await chatWith(provider, [{ calls: [SEND], fault: "stalled" }], {
      silenceSeconds: 1,
    });
    expect(await say()).toContain("was silent for 1 s");
    expect(ran).not.toHaveBeenCalled();
    await expect.poll(() => model.hangUps).toBe(1);
  });

  it("waits as Retry-After says, and repeats no call", async () => {
    const limited = { status: 429, headers: { "retry-after": "0.2" } };
    const { model, say, ran, notes } = await chatWith(provider, [
      { calls: [SEND] },
      limited,
      { text: "Sent" },
    ]);
    expect(await say()).toBeUndefined();
    expect(notes.mock.calls).toEqual([
      [expect.stringContaining("limiting requests (HTTP 429). Trying again in 1 s")],
    ]);
    expect([model.requests.length, model.impatient, ran.mock.calls.length]).toEqual([3, 0, 1]);
  });

  it.each([
    [{ status: 429, headers: { "retry-after": "3600" } }, "a wait of 3600 s", 1],
    [{ status: 429, headers: { "retry-after": "Fri, 01 Jan 2100 00:00:00 GMT" } }, "asks for a wait of", 1],
    [{ status: 429, headers: { "retry-after": "0" } }, "Wait, and ask again", 4],
    [{ status: 529, headers: { "retry-after": "0" } }, "overloaded (HTTP 529)", 4],
    [{ status: 429, code: "insufficient_quota" }, "out of credit", 1],
    [{ status: 404, message: "model: stand-in" }, 'has no model "stand-in"', 1],
    [{ status: 400, message: "stand-in is not a valid model ID" }, 'has no model "stand-in"', 1],
    [{ status: 400, message: "Your input exceeds the context window" }, "Type /clear", 1],
    [{ status: 400, message: "stand-in does not support tools" }, "cannot call tools", 1],
    [{ status: 403, message: `No access for ${MODEL_KEY}` }, 'It said: "No access for [key]"', 1],
  ])("explains %j", async (refusal, cause, attempts) => {
    const { model, say } = await chatWith(provider, Array(5).fill(refusal));
    expect(await say()).toContain(cause);
    expect(model.requests).toHaveLength(attempts);
  });

  it("names the variable of a wrong key, and not the key", async () => {
    const { say } = await chatWith(provider, [], { key: "sk-wrong" });
    expect(await say()).toMatch(/^[\w' ]+ refused the key in [A-Z_]+_API_KEY\. Set a valid one\.$/);
  });

  it("follows no redirect", async () => {
    const elsewhere = await startModel();
    const { say } = await chatWith(provider, [
      ({ path }) => ({ status: 307, headers: { location: new URL(path, elsewhere.url).href } }),
    ]);
    expect(await say()).toContain("redirects");
    expect(elsewhere.requests).toEqual([]);
  });

  it("reports an empty reply, and forgets its prompt", async () => {
    const { model, say } = await chatWith(provider, [{}, { text: "Yes" }]);
    expect(await say("First")).toContain("empty reply");
    await say("Second");
    expect(model.requests[1].history).toEqual([{ user: "Second" }]);
  });
});

it("says how to start Ollama", async () => {
  const { model, say } = await chatWith("ollama", [], { key: undefined });
  model.stop();
  expect(await say()).toContain(
    `Ollama does not answer at ${model.url} (ECONNREFUSED). Start it with ollama serve`,
  );
});

it("asks OpenAI to store nothing, and to leave optional arguments optional", async () => {
  const { model, say } = await chatWith("openai", [{ text: "Yes" }]);
  await say();
  expect(model.requests[0].body).toMatchObject({ store: false, tools: [{ strict: false }] });
});

it("hands OpenRouter its signed reasoning back", async () => {
  const { model, say } = await chatWith("openrouter", [
    { calls: [SEND], signature: "signed" },
    { text: "Sent" },
  ]);
  await say();
  expect(model.requests[1].body.messages[2].reasoning_details).toMatchObject([{ data: "signed" }]);
});

it("does not repeat a call whose answer was lost, and says that it may have run", async () => {
  const { model, say, ran } = await chatWith("anthropic", [{ calls: [SEND] }, { text: "Unsure" }]);
  ran.mockRejectedValue(new Error("fetch failed"));
  await say();
  expect(ran).toHaveBeenCalledOnce();
  expect(model.requests[1].results[0].error.message).toContain("may have taken effect");
});
