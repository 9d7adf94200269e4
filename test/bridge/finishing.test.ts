// An approval finishes the job, or says why it did not.

import { DAY, HOUR, MINUTE } from "@agentmail/protocol";
import { describe, expect, it } from "vitest";
import { spellings } from "../support/databases.ts";
import { findDovecot } from "../support/dovecot.ts";
import { startProxy } from "./provider-fixtures.ts";
import { ruleScene } from "./rule-scene.ts";
import { letter, useBridges } from "./world.ts";

const MAIL = { to: ["friend@example.org"], subject: "The secret plan", body: "The approved text" };

describe.skipIf(!findDovecot())("an approved request, on Dovecot", () => {
  const world = useBridges();

  async function asking() {
    const scene = await world.scene();
    const detail = (id) => scene.person.ok("GET", `/approvals/${id}`);
    return Object.assign(scene, {
      detail,
      ask: async (more) => (await scene.agent.ok("send_mail", { ...MAIL, ...more })).request_id,
      /** The bridge's rests are in real time, and the tests move the clock. */
      until: (id) => expect.poll(() => scene.bridge.wakeRequestLoops() ?? detail(id)),
    });
  }

  it("waits a day, is sent while the agent makes no call, and then wakes it with the outcome", async () => {
    const { agent, owner, ask, sent, detail } = await asking();
    const id = await ask();
    world.now += 23 * HOUR;
    await owner.approve(id);
    await expect.poll(sent).toHaveLength(1);
    const { approvals } = await agent.ok("wait_for_mail");
    expect(approvals).toMatchObject([{ request_id: id, status: "approved", outcome: "executed" }]);
    expect(await agent.ok("send_mail", { request_id: id })).toMatchObject({ status: "executed" });
    expect([sent().length, (await detail(id)).status]).toEqual([1, "executed"]);
  });

  it("shows its recipient and subject after the decision too, and stores neither in the clear", async () => {
    const { person, owner, ask, until } = await asking();
    const id = await ask();
    const outline = { to: MAIL.to, subject: MAIL.subject, rule: null };
    expect((await person.ok("GET", "/approvals")).pending).toMatchObject([{ outline }]);
    await owner.approve(id);
    await until(id).toMatchObject({ status: "executed", outline, action: null });
    const dump = await world.dump();
    for (const form of [MAIL.subject, MAIL.to[0]].flatMap(spellings)) expect(dump).not.toContain(form);
  });

  it("is one of several under one touch, which approves no other and none that has changed", async () => {
    const { person, owner, ask, sent, detail } = await asking();
    const ids = [];
    for (const subject of ["One", "Two", "Three", "Unread"]) ids.push(await ask({ subject }));
    const batch = await owner.batch(ids.slice(0, 3));
    const [unread] = (await owner.batch(ids.slice(3))).requests;
    await person.refused("POST", "/approvals/approve", { ...batch, requests: [...batch.requests, unread] });
    const [one, two, three] = batch.requests;
    const requests = [one, { ...two, text: "Other words" }, three];
    const { refused } = await person.ok("POST", "/approvals/approve", { ...batch, requests });
    expect(refused).toMatchObject([{ request_id: ids[1] }]);
    await expect
      .poll(() =>
        sent()
          .map(({ raw }) => /Subject: (\w+)/.exec(raw)[1])
          .sort(),
      )
      .toEqual(["One", "Three"]);
    for (const id of [ids[1], ids[3]]) expect((await detail(id)).status).toBe("pending");
  });

  it("is tried again by itself when the server says later, and goes once", async () => {
    const { owner, ask, smtp, sent, until } = await asking();
    smtp.afterData(() => "defer");
    const id = await ask();
    await owner.approve(id, "The owner's words");
    await until(id).toMatchObject({ failure: expect.stringContaining("Come back later") });
    smtp.afterData(null);
    world.now += MINUTE;
    await until(id).toMatchObject({ status: "executed", failure: null });
    expect(sent().map(({ raw }) => raw.toString())).toEqual([expect.stringContaining("The owner's words")]);
  });

  it("shows the server's refusal, and is offered again with the owner's edit", async () => {
    const { person, owner, ask, smtp, sent, until, detail } = await asking();
    smtp.afterData(() => "refuse");
    const id = await ask();
    await owner.approve(id, "The owner's words");
    await until(id).toMatchObject({
      status: "failed",
      failure: expect.stringMatching(/554.*Looks like spam/),
      renewal: "possible",
    });
    expect((await person.ok("GET", "/attention")).failed_requests).toBe(1);
    smtp.afterData(null);
    await person.ok("POST", `/approvals/${id}/renew`);
    await until(id).toMatchObject({ renewed_as: expect.any(String) });
    const again = await detail((await detail(id)).renewed_as);
    expect([again.status, again.action.text, sent()]).toEqual(["pending", "The owner's words", []]);
    await owner.approve(again.request_id);
    await expect.poll(sent).toHaveLength(1);
  });

  it("can be offered again after it has expired", async () => {
    const { person, ask, until, detail } = await asking();
    const id = await ask();
    world.now += DAY + MINUTE;
    await until(id).toMatchObject({ status: "expired", renewal: "possible" });
    await person.ok("POST", `/approvals/${id}/renew`);
    await until(id).toMatchObject({ renewed_as: expect.any(String) });
    expect((await detail((await detail(id)).renewed_as)).action.text).toBe(MAIL.body);
  });

  it("is reported until the relay hears it, also after a restart and a long doubt", async () => {
    const scene = await asking();
    const id = await scene.ask();
    world.intercept = (operation, _json, forward) =>
      operation === "report" ? new Response("", { status: 502 }) : forward();
    await scene.owner.approve(id);
    await expect.poll(scene.record).toContain("send_mail done");
    await scene.stop();
    world.now += HOUR;
    expect((await scene.detail(id)).status).toBe("unknown");
    world.intercept = (_operation, _json, forward) => forward();
    await scene.start();
    await scene.until(id).toMatchObject({ status: "executed" });
    expect(scene.sent()).toHaveLength(1);
  });

  it("is withdrawn with its revoked bridge, stays in the history, and can be asked of the next", async () => {
    const scene = await asking();
    const { owner, person, agent, ask, detail } = scene;
    const id = await ask();
    const bridges = async () => (await person.ok("GET", "/bridges")).bridges;
    expect(await bridges()).toMatchObject([{ running: true, open_requests: 1 }]);
    await scene.stop();
    expect(await bridges()).toMatchObject([{ running: false }]);
    await owner.change("DELETE", `/bridges/${scene.handle}`);
    expect(await detail(id)).toMatchObject({
      status: "rejected",
      withdrawn: true,
      outline: { subject: MAIL.subject },
    });

    await scene.pair();
    await scene.pair();
    expect(await bridges()).toMatchObject([{ handle: scene.handle, running: false }]);
    await scene.start();
    await expect.poll(async () => (await agent.call("list_accounts")).error).toBeUndefined();
    await owner.approve(await ask());
    await expect.poll(scene.sent).toHaveLength(1);
  });

  it("is filed once under the Message-ID that the server gave it, as Outlook does", async () => {
    const scene = await world.scene();
    const theirs = "<replaced@AM0PR.eurprd.prod.outlook.com>";
    scene.smtp.afterData(async ({ raw }) => {
      await world.host.deliver(
        scene.user,
        raw.toString().replace(/^Message-ID: .*/im, `Message-ID: ${theirs}`),
        "Sent",
      );
      return { words: `OK ${theirs} [Hostname=AM0PR.eurprd.prod.outlook.com]` };
    });
    await scene.approved("send_mail", MAIL);
    await scene.stop();
    expect((await scene.contents("Sent")).map(({ raw }) => raw.includes(theirs))).toEqual([true]);
  });

  it("settles a doubt by the id that Outlook has kept beside its own", async () => {
    const { smtp, user, owner, ask, until, subjectsIn } = await asking();
    smtp.afterData(async ({ raw }) => {
      const copy = raw
        .toString()
        .replace(/^Message-ID:/im, "Message-ID: <theirs@outlook.com>\r\nX-Microsoft-Original-Message-ID:");
      await world.host.deliver(user, copy, "Sent");
      return "cut";
    });
    const id = await ask();
    await owner.approve(id);
    await until(id).toMatchObject({ status: "executed" });
    expect(await subjectsIn("Sent")).toEqual([MAIL.subject]);
  });

  it("withdraws a rule's draft once the agent has answered that mail", async () => {
    const scene = await ruleScene(world);
    await scene.rule();
    const { request } = await scene.outcome(scene.request({ subject: "Twice?" }));
    expect((await scene.detail(request)).outline).toMatchObject({ rule: "quotes", subject: "Re: Twice?" });
    const [{ id }] = (await scene.agent.ok("list_messages")).messages;
    await scene.approved("reply_mail", { message_id: id, body: "12.50" });
    await scene.until(() => scene.detail(request)).toMatchObject({ status: "rejected", withdrawn: true });
    expect(scene.sent()).toHaveLength(1);
  });

  /** A rule's draft and an agent's request about one mail, approved with one touch. */
  async function bothApproved(ask, beforehand) {
    const scene = await ruleScene(world);
    await scene.rule();
    const { request } = await scene.outcome();
    const [{ id }] = (await scene.agent.ok("list_messages")).messages;
    const { request_id } = await ask(scene.agent, id);
    beforehand?.(scene, request_id);
    await scene.person.ok("POST", "/approvals/approve", await scene.owner.batch([request, request_id]));
    return { ...scene, theirs: () => scene.detail(request_id) };
  }

  it("sends one of a rule's and an agent's reply, though the agent calls meanwhile and the first ends in doubt", async () => {
    const reply = (agent, id) => agent.ok("reply_mail", { message_id: id, body: "12.50" });
    const { until, theirs, sent } = await bothApproved(reply, ({ smtp, agent }, request_id) =>
      smtp.afterData(() => agent.call("reply_mail", { request_id }).then(() => "cut")),
    );
    await until(theirs).toMatchObject({ status: "rejected", withdrawn: true });
    expect(sent()).toHaveLength(1);
  });

  it("sends both a rule's reply and an agent's mail to a colleague in that thread", async () => {
    const aside = (agent, id) =>
      agent.ok("send_mail", { to: "colleague@example.org", in_reply_to: id, body: "See this" });
    const { until, sent } = await bothApproved(aside);
    await until(sent).toHaveLength(2);
  });

  it("tells of an approval that its bridge slept through, and renews it with the owner's edit", async () => {
    const { person, owner, ask, stop, start, until, detail } = await asking();
    const id = await ask();
    await stop();
    await owner.approve(id, "The owner's words");
    world.now += DAY;
    expect(await detail(id)).toMatchObject({
      status: "expired",
      failure: expect.stringContaining("did not take it up"),
    });
    expect((await person.ok("GET", "/attention")).failed_requests).toBe(1);
    await start();
    await person.ok("POST", `/approvals/${id}/renew`);
    await until(id).toMatchObject({ renewed_as: expect.any(String) });
    expect((await detail((await detail(id)).renewed_as)).action.text).toBe("The owner's words");
  });

  it("is not offered again once its agent has had it sent, or may no longer send", async () => {
    const { person, agent, owner, ask, smtp, until, grant } = await asking();
    smtp.afterData(() => "refuse");
    const [first, other] = [await ask(), await ask({ subject: "Other" })];
    for (const id of [first, other]) await owner.approve(id);
    for (const id of [first, other]) await until(id).toMatchObject({ status: "failed" });
    smtp.afterData(null);
    const second = await ask();
    await owner.approve(second);
    await until(first).toMatchObject({ renewed_as: second });

    await grant(agent, ["read"]);
    await person.ok("POST", `/approvals/${other}/renew`);
    await until(other).toMatchObject({
      renewal: null,
      failure: expect.stringContaining("no longer allowed"),
    });
    expect((await person.ok("GET", "/approvals")).pending).toEqual([]);
  });

  it("finds accented words where the server searches only ASCII, as Outlook's does", async () => {
    const onCommand = (command, link) =>
      /UTF-8/.test(command) && link.answer("NO [BADCHARSET (US-ASCII)] No");
    const { port } = await startProxy(world.dovecot.port, { onCommand });
    const account = (user) => {
      const { provider } = world.host.settingsOf(user, { port });
      return {
        provider: {
          ...provider,
          settings: { ...provider.settings, imap: { ...provider.settings.imap, port }, smtp: null },
        },
      };
    };
    const { agent, receive } = await world.scene({ account });
    for (const body of ["Grüße aus Köln", "Greetings"]) await receive(letter({ body }));
    expect((await agent.ok("search_mail", { query: "Köln" })).messages).toMatchObject([
      { snippet: "Grüße aus Köln" },
    ]);
  });

  it("shows the mail that it answers", async () => {
    const { agent, receive, detail } = await asking();
    const { id } = await receive(letter({ body: "Can you do Friday?" }));
    const { request_id } = await agent.ok("reply_mail", { message_id: id, body: "Yes" });
    expect((await detail(request_id)).action.fields).toContainEqual(["Their mail", ["Can you do Friday?"]]);
  });
});
