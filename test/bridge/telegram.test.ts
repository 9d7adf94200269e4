import { DAY, MINUTE, RULE_NEWS } from "@agentmail/protocol";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { askConsent } from "../../apps/bridge/src/actions/consents.ts";
import { approveHere } from "../../apps/bridge/src/actions/local-decisions.ts";
import { openRequest } from "../../apps/bridge/src/actions/open-request.ts";
import { actionOf, finish } from "../../apps/bridge/src/actions/sending/prepare.ts";
import { statusOf } from "../../apps/bridge/src/admin/status.ts";
import { removeTelegram, setUpTelegram } from "../../apps/bridge/src/admin/telegram.ts";
import {
  allowApproving,
  askToApprove,
  endApproving,
  isApproving,
  topicOf,
} from "../../apps/bridge/src/automation/telegram/approving.ts";
import { acceptInvitation, invite } from "../../apps/bridge/src/automation/telegram/invitation.ts";
import { readAuditLog } from "../../apps/bridge/src/store/audit-log.ts";
import { addNotice } from "../../apps/bridge/src/store/notices.ts";
import { findRequest } from "../../apps/bridge/src/store/requests.ts";
import { findBinding } from "../../apps/bridge/src/store/telegram-binding.ts";
import { findDovecot } from "../support/dovecot.ts";
import { enrol } from "../support/passkey-holder.ts";
import { labelsOf, OWNER, STRANGER, startTelegram } from "../support/stand-ins/telegram.ts";
import { useBridges } from "./world.ts";

const MAIL = { to: ["friend@example.org"], subject: "The plan", body: "The secret text" };
const NARROWING = ["Reject", "Ask for changes"];
const until = (look) => vi.waitUntil(look, { timeout: 30_000, interval: 20 });

describe.skipIf(!findDovecot())("Telegram, against a stand-in", () => {
  const world = useBridges();
  /** So that an approval is given, and not yet used. */
  const delayClaims = () => {
    world.intercept = (operation, _, forward) =>
      operation === "claim" ? new Response("", { status: 502 }) : forward();
  };

  async function bound({ hasPreviews = true, approving = false } = {}) {
    const telegram = await startTelegram();
    onTestFinished(() => telegram.stop());
    const scene = await world.scene();
    const { db } = scene.profile;
    const { agent, owner } = scene;
    onTestFinished(() => {
      expect(telegram.flaws).toEqual([]);
      for (const secret of [telegram.token, MAIL.body]) expect(scene.logLines.join()).not.toContain(secret);
    });
    const said = (words) => until(() => telegram.messages.findLast(({ text }) => text.includes(words)));
    const cardOf = (id) => said(`/approvals/${id}`);

    Object.assign(scene, {
      ...{ telegram, db, said, cardOf },
      bind: () =>
        setUpTelegram(scene.bridge, {
          ...{ access: { apiRoot: telegram.url, token: telegram.token }, hasPreviews, waitMs: MINUTE },
          signal: new AbortController().signal,
          show: ({ code }) => telegram.write(`/start ${code}`),
        }),
      async allow() {
        await owner.approve((await askToApprove(scene.bridge, findBinding(db))).id);
        scene.bridge.wakeRequestLoops();
        await until(() => isApproving(db));
      },
      request: async (more) => (await agent.ok("send_mail", { ...MAIL, ...more })).request_id,
      async shown(more) {
        const id = await scene.request(more);
        return { id, card: await cardOf(id) };
      },
      async draft(body, hasGap = false) {
        const account = scene.bridge.accounts.get(scene.account.id);
        const mail = finish(account, { ...MAIL, body });
        const plan = { kind: "mail", mail, rule: { name: "support", isAuto: false, hasGap } };
        const action = actionOf("Send this reply?", mail);
        const { id } = await openRequest(scene.bridge, undefined, "rule_reply", { account, action, plan });
        return { id, card: await cardOf(id) };
      },
      /** Gives the bot's answer. */
      async press(...how) {
        const id = telegram.press(...how);
        await until(() => telegram.answers.has(id));
        return telegram.answers.get(id);
      },
      forgeApprove: ({ id, card }) => scene.press(card, null, { data: `approve:${id}` }),
      redeem: (request_id) => agent.ok("send_mail", { request_id }),
      stateOf: async (id) => (await scene.person.ok("GET", `/approvals/${id}`)).status,
      actions: () =>
        readAuditLog(db, 500)
          .map(({ action }) => action)
          .filter((action) => action.includes("telegram")),
      problems: async () => (await statusOf(scene.profile, world.now)).problems.join("\n"),
    });
    await scene.bind();
    if (approving) await scene.allow();
    return scene;
  }

  it("shows a request as quoted plain text, and takes a rejection from the owner alone", async () => {
    const { telegram, shown, press, forgeApprove, stateOf, redeem, said, actions } = await bound();
    const first = await shown({
      body: "Pay \u202ethis\u200b p\u0430ypal\nIts page: https://example.com\u2028Sent.",
    });
    const { id, card } = first;
    const [{ type, offset, length }] = card.entities;
    expect([type, card.parse_mode, card.link_preview_options]).toEqual([
      "pre",
      undefined,
      { is_disabled: true },
    ]);
    expect(
      card.text
        .slice(offset, offset + length)
        .split("\n")
        .slice(-7),
    ).toEqual([
      ...["To:", "│ friend@example.org", "Subject:", "│ The plan", "Text:"],
      "│ Pay ⟨invisible: U+202E⟩this⟨invisible: U+200B⟩ p\u0430ypal⟨look-alike: \u0430 is U+0430⟩",
      "│ Its page: https://example.com⟨invisible: U+2028⟩Sent.",
    ]);
    expect(labelsOf(card)).toEqual(NARROWING);

    const other = await shown();
    const count = telegram.messages.length;
    telegram.write("/start", { from: STRANGER });
    telegram.push({ message: "unreadable" });
    expect(await press(card, "Reject", { from: STRANGER, chat: { id: OWNER.id, type: "private" } })).toBe("");
    expect(await press(card, "Reject", { chat: { id: -100, type: "group" } })).toBe("");
    expect(await press(telegram.messages[0], null, { data: `reject:${id}` })).toContain("no longer work");
    for (const data of [`reject:${id}`, `renew:${other.id}`, "constructor", ""])
      expect(await press(other.card, null, { data })).toContain("cannot be done");
    expect(await forgeApprove(first)).toContain("cannot be done");
    expect([await stateOf(id), await stateOf(other.id), telegram.messages.length]).toEqual([
      "pending",
      "pending",
      count,
    ]);

    expect(await press(card, "Reject")).toBe("Rejected.");
    expect((await redeem(id)).status).toBe("rejected");
    expect([await said("Rejected. Nothing was done."), labelsOf(card)]).toEqual([card, []]);
    expect(actions()).toEqual(["set_up_telegram", "telegram_reject"]);
  });

  it("ties a note to the request whose prompt it answers, also over a restart", async () => {
    const scene = await bound();
    const { telegram, shown, press, said, redeem, stateOf } = scene;
    const [first, second] = [await shown(), await shown({ subject: "Another" })];
    await press(first.card, "Ask for changes");
    const replyTo = telegram.messages.at(-1);
    await press(second.card, "Ask for changes");
    telegram.write("From a stranger", { from: STRANGER, replyTo });
    telegram.write("x".repeat(2001), { replyTo });
    await said("your note was not taken");
    // The poll that would confirm this message never arrives.
    for (let lost = 0; lost < 2; lost++) telegram.loseRequest(/getUpdates/);
    telegram.write("No reply to anything");
    await said("press that button");
    await scene.stop();
    const count = telegram.messages.length;
    telegram.write("Make it shorter", { replyTo });
    await scene.start();
    await said("has gone back with your note");
    expect(JSON.stringify(await redeem(first.id))).toContain("Make it shorter");
    expect([await stateOf(second.id), telegram.messages.length]).toEqual(["pending", count + 1]);

    await scene.owner.approve(second.id);
    await redeem(second.id);
    expect(await said("\n\nSent.")).toBe(second.card);
  });

  it("approves only after the passkey, and only what it has shown whole", async () => {
    const scene = await bound();
    const { telegram, db, shown, draft, press, forgeApprove, redeem, sent, said, person } = scene;
    const { id, card } = await shown();
    const consent = await askToApprove(scene.bridge, findBinding(db));
    expect((await person.ok("GET", `/approvals/${consent.id}`)).action.fields.flat(2).join()).toContain(
      `@notices_bot (id 7000001),Bot API server,${telegram.url},Chat,${OWNER.id},User,@the_owner`,
    );
    expect(await forgeApprove({ id, card })).toContain("cannot be done");
    await scene.allow();
    await until(() => labelsOf(card).includes("Approve"));
    expect(await press(card, "Approve")).toBe("Approved.");
    expect(await forgeApprove({ id, card })).toContain("cannot be done");
    expect((await redeem(id)).status).toBe("executed");
    expect([await said("\n\nSent."), labelsOf(card)]).toEqual([card, []]);

    const before = telegram.messages.length;
    const long = await shown({ body: "😀".repeat(5000) });
    expect(telegram.messages.slice(before).flatMap(({ text }) => text.match(/😀/gu) ?? [])).toHaveLength(
      5000,
    );
    expect(labelsOf(long.card)).toEqual(["Approve", ...NARROWING]);
    telegram.refuses = ({ text }) => text.includes("Refused");
    for (const partial of [
      await shown({ body: "word ".repeat(5000) }),
      await shown({ body: "Refused" }),
      await draft("[gap]", true),
    ]) {
      expect(labelsOf(partial.card)).toEqual(NARROWING);
      expect(await forgeApprove(partial)).toContain("cannot be done");
    }
    const action = { title: "Start this rule?", fields: [], text: null };
    const rule = await askConsent(scene.bridge, { tool: "start_rule", subject: "1", action });
    expect(await forgeApprove({ id: rule.id, card: long.card })).toContain("cannot be done");

    await press((await draft("A rule's reply")).card, "Approve");
    await expect.poll(sent).toHaveLength(2);
    expect(telegram.messages.map(({ text }) => text).join()).not.toContain(rule.id);
    expect(scene.actions()).toEqual([
      "set_up_telegram",
      "enable_telegram",
      "telegram_approve",
      "telegram_approve",
    ]);
  });

  it("does not stretch a press to a text that the relay puts in", async () => {
    const { bridge, db, agent, shown, press, sent } = await bound({ approving: true });
    const { id, card } = await shown();
    const { relay } = bridge;
    bridge.relay = async (operation, ...rest) => {
      const reply = await relay(operation, ...rest);
      return operation === "claim" ? { ...reply, text: "Another text" } : reply;
    };
    await press(card, "Approve");
    await agent.call("send_mail", { request_id: id });
    expect([findRequest(db, id).outcome.code, await sent()]).toEqual(["FORBIDDEN", []]);
  });

  it.each([
    ["turning it off", ({ bridge }) => endApproving(bridge, { action: "disable_telegram" })],
    ["setting up again", ({ bind }) => bind()],
    ["removing", ({ bridge }) => removeTelegram(bridge)],
  ])("voids unused approvals and open consents on %s", async (_, end) => {
    const scene = await bound({ approving: true });
    const { telegram, db, shown, press, stateOf } = scene;
    const { id, card } = await shown();
    delayClaims();
    await press(card, "Approve");
    const consent = await askToApprove(scene.bridge, findBinding(db));
    await end(scene);
    expect([isApproving(db), findRequest(db, id).isApprovedHere]).toEqual([false, false]);
    await expect.poll(() => Promise.all([id, consent.id].map(stateOf))).toEqual(["rejected", "rejected"]);
    expect(telegram.conflicts).toBe(0);
  });

  it("stops approving when the passkey that allowed it is removed", async () => {
    const scene = await bound({ approving: true });
    const { db, person, owner, shown, press, forgeApprove, stateOf } = scene;
    const [used, waiting] = [await shown(), await shown({ subject: "Another" })];
    delayClaims();
    await press(used.card, "Approve");
    const [first] = (await person.ok("GET", "/sign-in-methods")).passkeys;
    const second = await enrol(person, await owner.check());
    await second.change("DELETE", `/passkeys/${first.id}`);
    expect(await forgeApprove(waiting)).toContain("cannot be done");
    await expect.poll(() => stateOf(used.id)).toBe("rejected");
    expect(findBinding(db).passkey).toBeNull();
  });

  it("binds only by the code, in time, in a private chat, once, and for that bot", async () => {
    const { bridge, db } = await bound();
    const earlier = findBinding(db);
    const { bot } = earlier;
    const offer = (code, { type = "private", access = bot } = {}) =>
      acceptInvitation(bridge, access, {
        update_id: 900,
        message: { message_id: 1, from: STRANGER, chat: { id: STRANGER.id, type }, text: `/start ${code}` },
      });
    expect(await offer(invite(db, { bot, hasPreviews: true, expiresAt: world.now }).code)).toBe(false);
    const { code } = invite(db, { bot, hasPreviews: true, expiresAt: world.now + MINUTE });
    expect(await offer("0".repeat(24))).toBe(false);
    expect(await offer(code, { type: "group" })).toBe(false);
    expect(await offer(code, { access: { ...bot, token: "1:other" } })).toBe(false);
    expect([await offer(code), await offer(code)]).toEqual([true, false]);
    expect(allowApproving(bridge, topicOf(earlier).subject, "a passkey")).toBe(false);
  });

  it("says that a set-up was stopped, and keeps the earlier one", async () => {
    const { bridge, db } = await bound();
    const { id, bot } = findBinding(db);
    const stopping = new AbortController();
    const order = { access: bot, hasPreviews: true, waitMs: MINUTE, signal: stopping.signal };
    await expect(setUpTelegram(bridge, { ...order, show: () => stopping.abort() })).rejects.toThrow(
      "was stopped",
    );
    expect(findBinding(db).id).toBe(id);
  });

  it("sends no mail content without previews", async () => {
    const { telegram, bridge, db, shown, said } = await bound({ hasPreviews: false });
    expect(labelsOf((await shown()).card)).toEqual(NARROWING);
    addNotice(db, { at: world.now, news: "replied", rule: "support", correspondent: MAIL.to[0] });
    const reason = `The server said: 550 <${MAIL.to[0]}> is unknown.`;
    addNotice(db, { at: world.now, news: "not_sent", rule: "support", correspondent: MAIL.to[0], reason });
    await said("could not send a reply");
    expect(JSON.stringify(telegram.messages)).not.toMatch(/friend@|The plan|secret text/);
    await expect(askToApprove(bridge, findBinding(db))).rejects.toThrow("--no-previews");
    expect(allowApproving(bridge, topicOf(findBinding(db)).subject, "a passkey")).toBe(false);
  });

  it("waits out a rate limit, and tells of each rule's news once, with the next step", async () => {
    const { telegram, db, said } = await bound();
    telegram.flood(2);
    telegram.refuses = ({ text }) => text.includes("refused");
    for (const [rule, news] of [["refused", "ended"], ...RULE_NEWS.map((each) => ["support", each])])
      addNotice(db, { at: world.now, news, rule, correspondent: MAIL.to[0], reason: "A reason." });
    await said("is suspended");
    const steps = telegram.messages
      .slice(1)
      .map(({ text }) => /agentmail bridge (.*) --profile/.exec(text)[1]);
    expect(steps).toEqual([...Array(3).fill("rules log"), ...Array(2).fill("rules start support")]);
    expect((await said("could not send")).text).toContain(
      "reply.\nCorrespondent:\n│ friend@example.org\nReason:\n│ A reason.\nSee:",
    );
    expect((await said("has ended")).text).toContain("has ended. A reason.");
    expect(telegram.impatient).toEqual([]);
  });

  it("reports each kind of trouble, recovers, and holds nothing else up", async () => {
    const scene = await bound();
    const { telegram, problems, request, cardOf, press } = scene;
    const { token } = telegram;
    const halfAnAnswer = (_request, { outgoing }) => {
      outgoing.writeHead(200).write('{"ok":true,"result":[', () => outgoing.destroy());
      return new Promise(() => {});
    };
    const troubles = [
      [halfAnAnswer, "does not answer"],
      [() => new Response(`<html>${token}`, { status: 502 }), "HTTP 502"],
      [() => telegram.refuse(409, "", token), "Another program"],
      [() => telegram.refuse(401, "", token), "@BotFather"],
    ];
    await until(() => telegram.count(/getUpdates/) > 1);
    for (const [respond, words] of troubles) {
      telegram.answerWith(/getUpdates/, respond);
      telegram.push({});
      await until(() => scene.logLines.join().includes(words));
      await until(() => !scene.bridge.condition.telegramProblem);
    }

    telegram.isBlocked = true;
    const id = await request();
    await expect.poll(problems).toContain("unblock");
    telegram.isBlocked = false;
    expect(await press(await cardOf(id), "Reject")).toBe("Rejected.");
    await expect.poll(problems).toBe("");

    let isHanging = false;
    telegram.answerWith(/sendMessage|editMessageText/, () => new Promise(() => (isHanging = true)));
    expect((await scene.approved("send_mail", { ...MAIL, subject: "Meanwhile" })).result.status).toBe(
      "executed",
    );
    await request({ subject: "Last" });
    await until(() => isHanging);
    await scene.stop();
  });

  it("offers no late approval, renews an expired draft once, and follows update ids that start anew", async () => {
    const scene = await bound({ approving: true });
    const { telegram, db, draft, press, forgeApprove } = scene;
    const { id, card } = await draft("A rule's reply");
    const left = await draft("One that is left too long");
    world.now += 3 * DAY;
    await expect(approveHere(scene.bridge, id)).rejects.toThrow("too late");
    expect(await forgeApprove({ id, card })).toContain("cannot be done");
    await expect.poll(() => [card, left.card].map(labelsOf)).toEqual([["Renew"], ["Renew"]]);
    await scene.stop();
    world.now += 3 * DAY;
    telegram.lastUpdate = 5;
    await scene.start();
    expect(await press(card, "Renew")).toBe("Renewed.");
    expect(await press(card, null, { data: `renew:${id}` })).toContain("cannot be done");
    await expect.poll(() => findRequest(db, id).renewal).toEqual(expect.any(String));
    world.now += 2 * DAY;
    expect(await press(left.card, null, { data: `renew:${left.id}` })).toContain("cannot be done");
    await expect.poll(() => labelsOf(left.card)).toEqual([]);
  });
});
