import { describe, expect, it } from "vitest";
import { TRANSPORTS } from "../../../../../bench/transports.ts";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { plainCallIn } from "./mcp-plain-call.ts";

const withParams = (more) => (post) => {
  const body = JSON.parse(post.body);
  return { ...post, body: JSON.stringify({ ...body, params: { ...body.params, ...more } }) };
};
const withHeader = (name, value) => (post) => ({ ...post, headers: { ...post.headers, [name]: value } });
const withId = (id) => (post) => ({ ...post, body: JSON.stringify({ ...JSON.parse(post.body), id }) });
/** The SDK ignores this member, but a call that has it is no ordinary one. */
const forTheSdk = withParams({ unusual: true });

describe.each(["MCP 2026-07-28", "MCP 2025-11-25"])("a tool call in %s", (revision) => {
  const world = useRelay(quickestDriver());
  const init = ({ headers, body }) => ({ method: "POST", headers, body });
  const isPlain = (post) =>
    Boolean(plainCallIn(new Request("http://localhost", init(post)), JSON.parse(post.body)));

  async function answer(post) {
    const response = await world.request("/mcp", init(post));
    return {
      status: response.status,
      type: response.headers.get("content-type"),
      body: await response.text().then((text) => text && JSON.parse(text)),
    };
  }

  it("gets the answer that the SDK would give, whether or not it is an ordinary one", async () => {
    const { apiKey } = await world.agent("caller");
    const call = (tool = "keychain_status") => TRANSPORTS[revision](apiKey, tool, {});
    expect([isPlain(call()), isPlain(forTheSdk(call()))]).toEqual([true, false]);
    const changes = [
      ...["text", 0, 1.5, null].map(withId),
      ...[undefined, [], "text", { extra: 1 }].map((value) => withParams({ arguments: value })),
      ...[7, {}, { progressToken: [] }].map((value) => withParams({ _meta: value })),
      ...[withParams({ name: 7 }), withParams({ task: {} })],
      ...["2024-11-05", "2026-07-28", "2099-01-01", "soon"].map((value) =>
        withHeader("mcp-protocol-version", value),
      ),
      ...["mcp-method", "mcp-name"].flatMap((name) => [withHeader(name, "other"), withHeader(name, "")]),
      ...["text/plain", "application/json; charset=utf-8"].map((value) => withHeader("content-type", value)),
    ];
    for (const post of [call(), call("no_such_tool"), ...changes.map((change) => change(call()))])
      expect(await answer(post), JSON.stringify(post)).toEqual(await answer(forTheSdk(post)));
  });
});
