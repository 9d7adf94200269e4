// A request for a quote, from its arrival to the reply, on Dovecot and on Graph's stand-in.

import { HOUR, MINUTE } from "@agentmail/protocol";
import { describe, expect, it } from "vitest";
import { learnedPatterns } from "../../apps/bridge/src/knowledge/memory/lessons.ts";
import { readAuditLog } from "../../apps/bridge/src/store/audit-log.ts";
import { describeNeeding } from "../support/databases.ts";
import { findDovecot, INSTALL_DOVECOT } from "../support/dovecot.ts";
import { CUSTOMER, read, ruleScene } from "./rule-scene.ts";
import { letter, useBridges } from "./world.ts";

const ANSWER = "Hinge-7 costs 12.50 euros.\n\n-- \nThe Workshop";
const header = ({ headers }, name) => headers.find((each) => each.name === name)?.value;
const bodyOf = async ({ raw }) =>
  Buffer.from(raw)
    .toString()
    .split("\r\n\r\n")
    .slice(1)
    .join("\n\n")
    .replaceAll("\r", "")
    .replace("=20", " ")
    .trim();

function suite(world) {
  it("in semi mode, answers with the price from the spreadsheet once the owner approves", async () => {
    const scene = await ruleScene(world);
    await scene.rule();
    const headers = { "Message-ID": "<asked@example.net>", "Reply-To": "elsewhere@example.org" };
    const { state, request } = await scene.outcome(scene.request({ headers }));
    expect(state).toBe("waiting");
    const { action, expires_at, tool } = await scene.detail(request);
    expect([tool, action.text, Date.parse(expires_at) - world.now]).toEqual([
      "rule_reply",
      ANSWER,
      24 * HOUR,
    ]);
    expect(Object.fromEntries(action.fields)).toMatchObject({
      To: [CUSTOMER],
      Rule: ["quotes"],
      "Their mail": ["Please send a quote for Hinge-7."],
    });
    expect(scene.sent()).toEqual([]);

    world.now += 4 * HOUR - MINUTE;
    await scene.owner.approve(request);
    await scene.until(() => scene.matches()[0].state).toBe("sent");
    const [sent, ...others] = scene.sent();
    const mail = await read(sent.raw);
    expect([sent.to, others, await bodyOf(sent)]).toEqual([[CUSTOMER], [], ANSWER]);
    expect(mail).toMatchObject({ subject: "Re: A quote", inReplyTo: "<asked@example.net>" });
    expect(header(mail, "x-autoreply")).toBe("yes");
    await scene.until(async () => (await scene.detail(request)).status).toBe("executed");
    expect(scene.matches()[0].draft).toBeNull();
    expect(await scene.news()).toEqual([]);
  });

  it("in auto mode, answers unasked, names the rule in the log, and tells the owner", async () => {
    const scene = await ruleScene(world);
    await scene.rule({ mode: "auto" });
    expect((await scene.outcome()).state).toBe("sent");
    const [sent] = scene.sent();
    expect([sent.to, await bodyOf(sent)]).toEqual([[CUSTOMER], ANSWER]);
    // Graph may drop this one.
    expect(header(await read(sent.raw), "auto-submitted")).toBe(world.dovecot && "auto-replied");
    expect(readAuditLog(scene.profile.db, 2)).toMatchObject([
      { actor: "rule:quotes", outcome: "started" },
      { actor: "rule:quotes", outcome: "done", detail: { mode: "auto", recipients: [CUSTOMER] } },
    ]);
    await scene.until(scene.news).toEqual(["quotes replied"]);
    expect(await scene.pending()).toEqual([]);
    await scene.until(async () => (await scene.contents("INBOX"))[0].flags).toContain("\\Answered");
    expect(await scene.agent.subjects()).toEqual(["A quote"]);
    expect(scene.logLines.join()).not.toMatch(/Hinge|customer/);
  });

  it("drops to semi unless the provider itself recorded a DMARC pass", async () => {
    const scene = await ruleScene(world);
    await scene.rule({ mode: "auto", burst: 50 });
    const forged = `\r\nAuthentication-Results: ${scene.verdict()}`;
    const cases = {
      absent: null,
      failed: scene.verdict("fail"),
      "forged-below": scene.verdict("fail") + forged,
      "by-another": "mx.elsewhere.example; dmarc=pass header.from=example.net",
      "for-another": scene.verdict("pass", "example.org"),
    };
    for (const [name, value] of Object.entries(cases)) {
      const from = `${name}@example.net`;
      await scene.wroteTo(from);
      const { state, reason } = await scene.outcome(
        scene.request({ from, headers: { "Authentication-Results": value } }),
      );
      expect([name, state, reason]).toEqual([
        name,
        "waiting",
        "Your provider has recorded no DMARC pass, so the sender may be forged.",
      ]);
    }
    expect(scene.sent()).toEqual([]);
  });

  it("drops to semi until the owner has written to the sender", async () => {
    const scene = await ruleScene(world);
    await scene.rule({ mode: "auto" });
    const from = "stranger@example.net";
    await scene.wroteTo(`no-${from}`);
    await scene.wroteTo(from, { "Auto-Submitted": "auto-replied" });
    const first = { state: "waiting", reason: "You have not written to this sender before." };
    expect(await scene.outcome(scene.request({ from }))).toMatchObject(first);
    world.now += 4 * HOUR;
    const second = await scene.outcome(scene.request({ from }));
    expect(second).toMatchObject(first);
    await scene.owner.approve(second.request);
    await scene.until(() => scene.matches()[1].state).toBe("sent");
    world.now += 4 * HOUR;
    expect((await scene.outcome(scene.request({ from }))).state).toBe("sent");
  });

  it("fires on a first arrival only, and not for mail that a tool or another program moved", async () => {
    const before = (user) =>
      Promise.all(
        ["Quotes", "Elsewhere"].map((folder) => world.host.deliver(user, letter({ subject: "Old" }), folder)),
      );
    const scene = await ruleScene(world, { before, account: { watched: ["INBOX", "Quotes"] } });
    const { agent } = scene;
    await scene.rule({ senders: [], folder: "Quotes" });
    await scene.arrive(scene.request({ subject: "Watched" }));
    await scene.arrive(scene.request({ subject: "Unwatched" }), "Elsewhere");
    await scene.until(agent.subjects).toEqual(["Watched"]);
    const ids = async (folder) => (await agent.ok("list_messages", { folder })).messages.map(({ id }) => id);
    await agent.ok("copy_messages", { message_ids: await ids("INBOX"), to_folder: "Quotes" });
    await agent.ok("move_messages", { message_ids: await ids("Elsewhere"), to_folder: "Quotes" });
    await scene.arrive(scene.request({ subject: "Filed by hand" }), "Quotes", {
      receivedAt: new Date(world.now - HOUR),
    });

    await scene.outcome(scene.request({ subject: "New" }), "Quotes");
    expect(scene.matches()).toHaveLength(1);
    expect(scene.drafter.runs().map(({ given }) => given.email.subject)).toEqual(["New"]);
  });

  it("does not answer another bridge's rule, nor is answered by it", async () => {
    const [one, other] = [await ruleScene(world), await ruleScene(world)];
    for (const [scene, peer] of [
      [one, other],
      [other, one],
    ]) {
      await scene.wroteTo(peer.user.address);
      await scene.rule({ mode: "auto", senders: [peer.user.address] });
      scene.drafter.script({ print: "Thank you. Please send a quote for Latch-2." });
    }
    expect((await one.outcome(one.request({ from: other.user.address }))).state).toBe("sent");
    const passedOn = `Authentication-Results: ${other.verdict("pass", one.user.address.replace(/.*@/, ""))}\r\n${one.sent()[0].raw}`;
    expect(await other.outcome(passedOn)).toMatchObject({ state: "skipped", reason: "A machine sent it." });
    expect([other.sent(), other.drafter.runs()]).toEqual([[], []]);
  });

  it("sends the owner's edit, which the passkey covers, and learns from it", async () => {
    const scene = await ruleScene(world);
    await scene.rule();
    const { request } = await scene.outcome();
    const edited = ANSWER.replace("euros", "euros plus tax");
    await scene.owner.approve(request, edited);
    await scene.until(() => scene.matches()[0].state).toBe("sent");
    expect(await bodyOf(scene.sent()[0])).toBe(edited);
    const account = scene.bridge.accounts.get(scene.account.id);
    expect(JSON.stringify(learnedPatterns(scene.profile.db, account))).toContain("plus tax");

    world.now += 4 * HOUR;
    await scene.outcome();
    const { learned_patterns, sender_history } = scene.drafter.runs()[1].given;
    expect(learned_patterns).toMatchObject([{ kind: "edit", same_correspondent: true }]);
    expect(sender_history.topics).toEqual(expect.arrayContaining(["A quote", "Our offer"]));
  });
}

describeNeeding({ found: findDovecot(), install: INSTALL_DOVECOT }, "reply rules on Dovecot", () =>
  suite(useBridges()),
);
describe("reply rules on Graph's stand-in", () => suite(useBridges({ graph: true })));
