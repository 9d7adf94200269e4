// A grant that is limited to one address.
import { BRIDGE_TOOL_NAMES } from "@agentmail/protocol";
import { describe, expect, it } from "vitest";
import { findDovecot } from "../support/dovecot.ts";
import { letter, letterWithFiles, patient, useBridges } from "./world.ts";

const OWN = "me+signup@mail.example";
const SECRET = "tax-return";

function cases(options, toolsets) {
  const world = useBridges(options);

  async function limited(more) {
    const scene = await world.scene({
      account: { indexed: ["INBOX"], signature: `The ${SECRET} office`, ...more },
    });
    const handle = `helper-of-${scene.agent.handle}`;
    const helper = patient(
      world.as({ handle, apiKey: (await scene.owner.change("POST", "/agents", { handle })).api_key }),
    );
    await scene.grant(helper, toolsets, scene.account, OWN);
    return { ...scene, helper };
  }

  it("waits for a sign-up code in one call, and gets no other mail", async () => {
    const { helper, receive } = await limited();
    await receive(letter({ subject: SECRET }));
    const waiting = helper.ok("wait_for_mail", { from: "no-reply@acme.example", timeout_seconds: 30 });
    await receive(letter({ subject: "Welcome", from: "news@acme.example", headers: { To: OWN } }));
    await receive(
      letter({
        subject: "Verify",
        from: "no-reply@acme.example",
        body: "Your code is 481516.",
        headers: { To: OWN },
      }),
    );
    expect((await waiting).messages).toMatchObject([{ subject: "Verify", snippet: "Your code is 481516." }]);
    expect(await helper.subjects()).toEqual(["Welcome", "Verify"]);
  });

  it("sees nothing else of the account, by any tool", async () => {
    const { helper, agent, receive, user } = await limited();
    const thread = { "Message-ID": "<private@example.net>" };
    const other = await receive(letter({ subject: SECRET, body: `${SECRET} for ${OWN}`, headers: thread }));
    const filed = await receive(
      letterWithFiles([[`${SECRET}.txt`, "text/plain", SECRET]], { subject: SECRET }),
    );
    await receive(letter({ subject: SECRET, headers: { To: `not-${OWN}` } }));
    const own = await receive(
      letter({ subject: "Mine", headers: { To: OWN, References: "<private@example.net>" } }),
    );
    await agent.ok("create_draft", { to: "lawyer@example.org", cc: OWN, subject: SECRET, body: SECRET });
    await agent.ok("create_folder", { folder: SECRET });
    await expect.poll(helper.subjects).toEqual(["Mine"]);
    const [{ id: listedId }] = (await agent.ok("search_mail", { subject: SECRET })).messages;
    const mine = (await helper.ok("list_messages")).messages;
    expect(mine.map(({ subject }) => subject)).toEqual(["Mine"]);

    expect(mine[0].thread_id).toBe(mine[0].id);

    const byId = [other.id, filed.id, listedId].flatMap((id) => [
      ["read_message", { id }],
      ["get_thread", { thread_id: id }],
      ["read_attachment", { id, name: "a.txt" }],
      ["reply_mail", { message_id: id, body: "Hi", quote: true }],
      ["create_draft", { reply_to_id: id, body: "Hi" }],
      ["send_mail", { forward: id, to: "thief@example.com" }],
      ["send_mail", { draft_id: id }],
    ]);
    for (const [tool, args] of byId)
      expect((await helper.refused(tool, args)).code, tool).toMatch(/NOT_FOUND|FORBIDDEN/);
    const calls = [
      ...byId,
      ...BRIDGE_TOOL_NAMES.map((tool) => [tool, {}]),
      ...[own.thread_id, own.id, mine[0].id, other.thread_id].map((thread_id) => [
        "get_thread",
        { thread_id },
      ]),
      ...[false, true].map((index_only) => ["search_mail", { query: "return", index_only }]),
      ["search_mail", { from: "sender" }],
      ["list_messages", { folder: "Drafts" }],
      ["list_messages", { folder: "No such folder" }],
    ];
    for (const [tool, args] of calls) {
      const answer = JSON.stringify(await helper.call(tool, args));
      for (const hidden of [SECRET, user.address]) expect(answer, tool).not.toContain(hidden);
    }
    expect((await helper.ok("list_folders")).folders.map(({ total }) => total ?? 0)).not.toContain(4);
  });

  it("has placeholders of its own on a masked account", async () => {
    const { helper, agent, receive } = await limited({ masked: true });
    const { id } = await receive(letter({ body: "Pay to DE89370400440532013000." }));
    expect((await agent.ok("read_message", { id })).body).toBe("Pay to [IBAN_1].");
    expect((await helper.refused("create_draft", { body: "X[IBAN_1]X" })).message).toContain(
      "stands for nothing",
    );
    await receive(letter({ body: "Pay to GB82WEST12345698765432.", headers: { To: OWN } }));
    await expect.poll(helper.unreadIds).toHaveLength(1);
    expect((await helper.ok("read_message", { id: (await helper.unreadIds())[0] })).body).toBe(
      "Pay to [IBAN_1].",
    );
  });

  it("cannot be given a toolset that works on the whole account", async () => {
    const { grant, agent, account } = await world.scene();
    await expect(grant(agent, ["organize"], account, OWN)).rejects.toThrow("works on the whole account");
  });

  it.runIf(toolsets.includes("send"))("sends only as that address", async () => {
    const { helper, owner, sent } = await limited();
    const { request_id } = await helper.ok("send_mail", {
      to: "shop@example.org",
      subject: "Hi",
      body: "Hi",
    });
    await owner.approve(request_id);
    await expect.poll(sent).toMatchObject([{ from: OWN }]);
    expect(sent()[0].raw.toString()).toContain(`From: ${OWN}`);
    expect(sent()[0].raw.toString()).not.toContain(SECRET);
  });
}

describe.skipIf(!findDovecot())("an address of its own, on Dovecot", () =>
  cases({}, ["read", "draft", "send"]),
);
describe("an address of its own, on Graph's stand-in", () => cases({ graph: true }, ["read", "draft"]));
