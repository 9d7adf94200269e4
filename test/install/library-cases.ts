// The library and the examples, in a project that has installed the package.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { httpClient } from "../support/http-client.ts";

/** It compiles only if the types are real: each expected error has to occur. */
const TYPED = `
import { Account, AgentMail, AgentMailError } from "agentmail-relay/client";
import { LocalAgentMail } from "agentmail-relay/client/local";
const mail = new AgentMail({ url: "", apiKey: "" });
const sent = await mail.sendMessage({ to: "bob", subject: "Hi", body: "..." });
if (sent.status === "stored") sent.thread_id satisfies string;
for await (const { id } of mail.incoming()) (await mail.readWhole(id)).body satisfies string | null;
for await (const task of mail.each("list_tasks")) task.role satisfies "mine" | "asked";
const account = new Account({ url: "", token: "" });
(await account.createApiKey({ handle: "bob", name: "a", scope: "read" })).api_key satisfies string;
for await (const agent of account.agents()) agent.isolated satisfies boolean;
for await (const event of account.events()) event.data.agent satisfies string | undefined;
(await (await LocalAgentMail.pair({ url: "", code: "", save() {} })).whois()).fingerprint satisfies string;
// @ts-expect-error
mail.sendMessage({ to: "bob" });
// @ts-expect-error
account.deleteAgent({});
// @ts-expect-error
new AgentMailError("NO_SUCH_CODE", "");
`;

const GENERATED = `
import createClient from "openapi-fetch";
import type { components, paths } from "./relay.js";
const client = createClient<paths>();
const { data, error } = await client.POST("/v1/account/agents", { body: { handle: "bob" }, params: { header: { "Idempotency-Key": "1" } } });
data satisfies components["schemas"]["IssuedApiKey"] | undefined;
error?.error.code satisfies components["schemas"]["Error"]["code"] | undefined;
(await client.GET("/v1/account/agents")).data?.items satisfies components["schemas"]["Agent"][] | undefined;
await client.POST("/v1/account/agents/{handle}/api-keys", { params: { path: { handle: "bob" } }, body: { name: "a" } });
(await client.POST("/v1/tools/check_inbox", { body: {} })).data?.result.messages[0]?.id satisfies string | undefined;
(await client.GET("/v1/admin/doctor")).data?.findings[0]?.check satisfies string | undefined;
// @ts-expect-error
await client.POST("/v1/tools/send_message", { body: { to: "bob" } });
`;

/** A stand-in for a model: it sends one message, and then says what the tool gave. */
const WITH_MODEL = `
import { withMail } from "./vercel-ai.mjs";
const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
const input = JSON.stringify({ to: "echo", subject: "Hi", body: "From a model" });
async function doGenerate({ prompt, tools }) {
  const result = prompt.find(({ role }) => role === "tool")?.content[0].output.value;
  const content = result ? { type: "text", text: tools.length + " tools, " + result.status } : { type: "tool-call", toolCallId: "1", toolName: "send_message", input };
  return { content: [content], finishReason: { unified: result ? "stop" : "tool-calls" }, usage, warnings: [] };
}
console.log(await withMail({ specificationVersion: "v3", provider: "test", modelId: "test", supportedUrls: {}, doGenerate }, "Greet echo"));
`;

export async function expectLibraryToLoad(project, { succeed }, { url, firstKey }) {
  const program = `import { AgentMail } from "agentmail-relay/client";
    console.log((await new AgentMail({ url: process.env.URL, apiKey: process.env.KEY }).whois()).custody)`;
  const node = [process.execPath, "--input-type=module", "--eval", program];
  expect(await succeed(node, project, { URL: url, KEY: firstKey })).toBe("server\n");
  writeFileSync(join(project, "typed.mts"), TYPED);
  await compile(project, succeed, "typed.mts");
}

function compile(project, succeed, file) {
  const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
  return succeed(
    [process.execPath, join(process.cwd(), "node_modules/typescript/bin/tsc"), ...flags, file],
    project,
  );
}

export async function expectExamplesToRun(project, { succeed, npm }, { url, DATA_DIR }) {
  await succeed(
    [...npm, "install", "ai@7", "@a2a-js/sdk@1", "openapi-typescript@7", "openapi-fetch@0", "typescript@5"],
    project,
  );
  cpSync(join(project, "node_modules/agentmail-relay/examples"), project, { recursive: true });
  const relay = httpClient(
    [url],
    JSON.parse(readFileSync(join(DATA_DIR, "secrets.json"), "utf8")).admin_token,
  );
  const { token } = await (await relay.person("shop")).ok("POST", "/tokens", { name: "example" });
  const [caller, worker] = [await relay.agent("caller"), await relay.agent("worker")];
  const as = ({ apiKey }, ...command) =>
    succeed(command, project, { AGENTMAIL_URL: url, AGENTMAIL_API_KEY: apiKey, AGENTMAIL_TOKEN: token });

  expect(await as(caller, process.execPath, "tickets.mjs")).toMatch(
    /NOT_ACCEPTED\n.*Where is it\?\n.*It ships today/,
  );
  const [answer] = await Promise.all([
    as(caller, process.execPath, "a2a.mjs", worker.handle, "Count these words"),
    as(worker, "python3", "worker.py"),
  ]);
  expect(answer).toBe("TASK_STATE_COMPLETED\nYour task has 3 words.\n");
  writeFileSync(join(project, "with-model.mjs"), WITH_MODEL);
  expect(await as(caller, process.execPath, "with-model.mjs")).toMatch(/^\d\d tools, stored$/m);

  await succeed(
    [
      join(project, "node_modules/.bin/openapi-typescript"),
      `${url}/v1/openapi.json`,
      "--output",
      "relay.d.ts",
    ],
    project,
  );
  writeFileSync(join(project, "generated.mts"), GENERATED);
  await compile(project, succeed, "generated.mts");
}
