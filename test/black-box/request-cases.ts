import { LIMITS } from "@agentmail/protocol";
import { expect, it } from "vitest";

export function requestCases(box) {
  const post = ({ apiKey }, tool, body, headers) =>
    box.request(`/v1/tools/${tool}`, {
      method: "POST",
      duplex: "half",
      headers: { "x-api-key": apiKey, ...headers },
      body,
    });

  it("serves more large bodies at once than an account's share, with or without a declared length", async () => {
    const alice = await box.agent("alice");
    const text = `{"timeout_seconds": 1, "from": "null", "toolCallId": "call_1"}`.padStart(
      LIMITS.requestBytes,
    );
    const bodies = [1, 2, 3, 4].flatMap(() => [text, new Blob([text]).stream()]);
    const answers = await Promise.all(
      bodies.map(async (body) => (await post(alice, "wait_for_mail", body)).json()),
    );
    expect(answers).toMatchObject(bodies.map(() => ({ result: { messages: [] } })));
  });

  it("refuses a very long list, in words that a web connector's page may read", async () => {
    const origin = "https://claude.ai";
    const body = JSON.stringify({ attachments: Array(LIMITS.requestValues).fill(0) });
    const response = await post(await box.agent("alice"), "send_message", body, { origin });
    expect(response.headers.get("access-control-allow-origin")).toBe(origin);
    expect((await response.json()).error.message).toContain('"attachments" has too many entries');
  });
}
