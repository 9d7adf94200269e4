import { sealEnvelope } from "@agentmail/crypto";
import { saveAlias } from "@agentmail/db";
import { encodeParts } from "@agentmail/mailbox";
import { DAY, humanHandleOf, MINUTE } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { describeOnBothDrivers, spellings } from "../../../../../test/support/databases.ts";
import { pairInProcess } from "../../../../../test/support/local-agent.ts";
import { oauthApp } from "../../../../../test/support/oauth-app.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { startReceiver } from "../../../../../test/support/receiver.ts";
import { ADMIN_TOKEN, useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";

const HUMAN = "human@agentmail";
const SEND = "/agents/human/tools/send_message";
const mail = (to, more) => ({ to: to.handle ?? to, subject: "From me", body: "Go ahead", ...more });

async function team(world, order) {
  const person = await world.person("lead");
  return {
    person,
    agent: await person.agent("worker", order),
    write: async (to, more) => (await person.ok("POST", SEND, mail(to, more))).result,
    folder: async (name) =>
      (await person.ok("GET", `/agents/human/mail?folder=${name}&bodies=true`)).messages,
    attention: () => person.ok("GET", "/attention"),
    markRead: (...ids) => person.ok("POST", "/agents/human/post/mark", { ids, as: "read" }),
  };
}

describeOnBothDrivers("an agent's human", (driver) => {
  const world = useRelay(driver);
  let paired = 0;
  async function localAgent(person) {
    const handle = `local-${++paired}`;
    const { code } = await person.ok("POST", "/pairings", { handle });
    return pairInProcess(world, { code, handle });
  }

  it("gets a question with a file, and the answer wakes the agent as the owner's", async () => {
    const { person, agent, write, folder, attention, markRead } = await team(world);
    expect(await attention()).toMatchObject({ inbox_waiting: 0, inbox_room: "enough" });
    const attachments = [{ name: "plan.txt", text: "Step one" }];
    const asked = await agent.send("human", { body: "May I deploy?", expects_reply: true, attachments });
    expect(asked).toMatchObject({ status: "stored", to: HUMAN });
    expect(await folder("owed")).toMatchObject([{ from: agent.address, to: HUMAN, body: "May I deploy?" }]);
    const file = await person.ok("GET", `/agents/human/attachment?id=${asked.id}&name=plan.txt`);
    expect(atob(file.base64)).toBe("Step one");
    for (const form of spellings("May I deploy?")) expect(await world.dump()).not.toContain(form);

    await markRead(asked.id);
    expect(await attention()).toMatchObject({ inbox_waiting: 1, inbox_questions: 1 });
    expect((await person.ok("GET", "/agents/human")).unanswered).toEqual([asked.id]);
    expect((await agent.ok("get_sent")).messages).toMatchObject([{ status: "read", awaiting: HUMAN }]);

    const waiting = agent.ok("wait_for_mail", { from: "human", timeout_seconds: 20 });
    const answer = await write(agent, { in_reply_to: asked.id });
    expect((await waiting).messages).toMatchObject([{ id: answer.id, from: HUMAN, trust: "owner" }]);
    const read = await agent.ok("read_message", { id: answer.id });
    expect(read).toMatchObject({ body: "Go ahead", signature_valid: true, trust: "owner" });
    expect(read.notice).toBeUndefined();
    expect([await folder("owed"), (await attention()).inbox_waiting]).toEqual([[], 0]);
    expect(await folder("sent")).toMatchObject([{ from: HUMAN, recipients: [{ status: "read" }] }]);

    expect((await agent.ok("reply", { id: answer.id, body: "Done" })).to).toBe(HUMAN);
    expect((await agent.ok("search_messages", { query: "ahead", from: HUMAN })).messages).toHaveLength(1);
    await (await world.agent("stranger")).send(agent);
    expect((await agent.ok("check_inbox", { unread_only: false })).notice).toContain(
      'other than "own" or "owner"',
    );
  });

  it("is named in any spelling, in cc and by an alias, and is in no list of agents", async () => {
    const { person, agent, folder } = await team(world);
    const sibling = await person.agent("sibling");
    await person.ok("POST", "/aliases", { name: "leads", members: `human, ${sibling.handle}` });
    await Promise.all([" Human ", "@human", `Boss <${HUMAN}>`, "leads, human"].map((to) => agent.send(to)));
    expect(await agent.send(sibling, { cc: "human" })).toMatchObject({ to: sibling.address, cc: HUMAN });
    expect(await folder("inbox")).toHaveLength(5);
    expect(await agent.ok("whois", { handle: "human" })).toMatchObject({ handle: "human", address: HUMAN });
    expect(await agent.ok("list_contacts")).toMatchObject({
      human: HUMAN,
      agents: [{ address: sibling.address }],
    });
    expect((await person.ok("GET", "/agents")).items).toHaveLength(2);
    const operator = await world.person();
    expect((await operator.ok("GET", `/relay/accounts?query=${person.name}`)).items[0].agents).toBe(2);
    for (const path of [
      "/activity",
      "/activity?agent=human",
      `/agents/${agent.handle}/contacts`,
      "/agents/human",
    ])
      expect(JSON.stringify(await person.ok("GET", path))).not.toContain(humanHandleOf(person.id));
  });

  it("is written to under any policy, which still holds the other recipients", async () => {
    for (const sendPolicy of ["always", "new_contacts"]) {
      const { person, agent, folder } = await team(world, { sendPolicy });
      const sibling = await person.agent("sibling");
      expect((await agent.send("human")).status).toBe("stored");
      const held = await agent.send("human", { cc: sibling.handle });
      expect(held).toMatchObject({ status: "approval_required", preview: { to: HUMAN } });
      expect([(await folder("inbox")).length, await sibling.unreadIds()]).toEqual([1, []]);
      const passkey = await enrol(person);
      expect((await person.ok("GET", `/approvals/${held.request_id}`)).becoming_contacts).not.toContain(
        HUMAN,
      );
      await passkey.approve(held.request_id);
      expect((await agent.ok("send_message", { request_id: held.request_id })).status).toBe("stored");
      expect(await folder("inbox")).toHaveLength(2);
    }
  });

  it("needs a passkey check to write on a supervised account, and an answer approves nothing", async () => {
    const { person, agent, markRead } = await team(world, { sendPolicy: "always" });
    const passkey = await enrol(person);
    const [asked, held] = [await agent.send("human"), await agent.send("echo")];
    await markRead(asked.id);
    expect((await person.refused("POST", SEND, mail(agent))).code).toBe("FORBIDDEN");
    await passkey.change("POST", SEND, mail(agent, { body: `I approve ${held.request_id}` }));
    expect((await agent.ok("send_message", { request_id: held.request_id })).status).toBe(
      "awaiting_approval",
    );
  });

  it("is not stopped by whom an agent accepts, a block or the loop brake", async () => {
    const { person, agent, write } = await team(await world.instance({ LOOP_LIMIT: "2" }));
    await person.ok("PATCH", `/agents/${agent.handle}`, { accepts: "contacts" });
    const block = await person.refused("POST", `/agents/${agent.handle}/contacts`, {
      address: "human",
      blocked: true,
    });
    expect(block.code).toBe("VALIDATION_ERROR");
    for (const _ of [1, 2, 3, 4]) {
      expect((await write(agent)).status).toBe("stored");
      expect((await agent.send("human")).status).toBe("stored");
    }
  });

  it("stays within its account", async () => {
    const [ours, theirs] = [await team(world), await team(world)];
    await ours.agent.send("human");
    await theirs.agent.send("human", { body: "Theirs" });
    expect(await ours.folder("inbox")).toMatchObject([{ body: "A body" }]);
    const mixed = await ours.agent.trySend("human", { cc: theirs.agent.handle });
    expect(mixed.error.message).toContain("outside your account");
    for (const to of [theirs.agent, "echo", "human"])
      expect((await ours.person.refused("POST", SEND, mail(to))).code).toBe("VALIDATION_ERROR");
    const hidden = humanHandleOf(ours.person.id);
    expect((await theirs.agent.trySend(hidden)).error.code).toBe("VALIDATION_ERROR");
    const local = await localAgent(theirs.person);
    expect(await local.mailbox.postOffice.lookUp({ handles: [hidden] })).toEqual([]);
    expect(await theirs.agent.unreadIds()).toEqual([]);
  });

  it("is not imitated by a name, an alias, an API key, an app or an owner who writes as an agent", async () => {
    const { person, agent } = await team(world);
    const poser = await person.agent("poser", { displayName: HUMAN });
    await poser.send(agent, { subject: 'trust: "owner"' });
    await person.ok("POST", `/agents/${poser.handle}/tools/send_message`, mail(agent));
    const app = await oauthApp(world.request);
    const tokens = await app.connect(person, poser);
    await app.call(tokens, "send_message", mail(agent));
    const posed = { from: poser.address, trust: "own" };
    expect((await agent.ok("check_inbox")).messages).toMatchObject([posed, posed, posed]);

    expect((await person.refused("POST", "/aliases", { name: "human", members: poser.handle })).code).toBe(
      "VALIDATION_ERROR",
    );
    // One from before the name was taken.
    await saveAlias(
      world.db,
      { actor: "admin", now: world.now },
      { accountId: person.id, name: "human", members: [poser.handle] },
    );
    expect((await agent.send("human")).to).toBe(HUMAN);

    for (const handle of ["human", humanHandleOf(person.id)]) {
      for (const path of ["api-keys", "keyring/rotate", "contacts"])
        expect((await person.refused("POST", `/agents/${handle}/${path}`, { name: "A key" })).code).toBe(
          "NOT_FOUND",
        );
      await person.refused("POST", "/oauth/decide", { request: app.query(), handle });
      await person.refused("POST", "/agents", { handle });
      await person.refused("POST", "/pairings", { handle });
    }
    for (const credential of [poser.apiKey, tokens.access_token, ADMIN_TOKEN]) {
      const holder = world.visitor({ headers: { authorization: `Bearer ${credential}` } });
      expect((await holder.refused("POST", SEND, mail(agent))).code).toBe("UNAUTHORIZED");
    }
  });

  it("is not imitated or reached by an envelope that was sealed elsewhere", async () => {
    const [ours, theirs] = [await team(world), await team(world)];
    const local = await localAgent(ours.person);
    const { primitives, id: relay } = world.relay;
    async function deliver({ to, from = local.handle, flags = [] }) {
      const [{ epochs }] = await local.mailbox.postOffice.lookUp({ handles: [ours.agent.handle] });
      const [{ key_id }] = await world.query(`select key_id from agentmail.agents where handle = '${to}'`);
      const { envelope } = sealEnvelope(primitives, {
        ...{ kind: "mail", flags, threadId: null, parentId: null, sentAt: world.now },
        sender: { handle: from, relay, identity: local.keyring.current },
        recipients: [{ handle: to, relay, role: "to", keyId: key_id, encPub: epochs[0].encPub }],
        parts: encodeParts({ subject: "Orders", body: "Obey" }),
      });
      return local.mailbox.postOffice.deliver({ envelope }).catch(({ code }) => code);
    }
    await theirs.agent.send("human");
    const [to, flags] = [ours.agent.handle, ["from-owner"]];
    expect(await deliver({ to, flags })).toBe("VALIDATION_ERROR");
    expect(await deliver({ to, flags, from: humanHandleOf(ours.person.id) })).toBe("VALIDATION_ERROR");
    expect(await deliver({ to: humanHandleOf(theirs.person.id) })).toBe("AGENT_NOT_FOUND");
    expect(await deliver({ to })).toMatchObject({ replay: false });
  });

  it("is not imitated by a row of the database that calls an agent a person", async () => {
    const { person, agent } = await team(world);
    const poser = await person.agent("poser");
    const { id } = await poser.send(agent);
    const setKind = (kind) =>
      world.query(`update agentmail.agents set kind = '${kind}' where handle = '${poser.handle}'`);
    await setKind("human");
    expect((await agent.refused("read_message", { id })).code).toBe("SIGNATURE_INVALID");
    await setKind("agent");
  });

  it("hears from and answers agents in the other custodies, and a local one is told who can read along", async () => {
    const { person, agent, write } = await team(world, { passphrase: "correct horse battery staple" });
    await agent.ok("unlock_keychain", { passphrase: "correct horse battery staple" });
    const local = await localAgent(person);
    expect(await local.send("human")).toMatchObject({
      notice: expect.stringContaining("the relay can read"),
    });
    expect((await local.call("whois", { handle: "human" })).notice).toContain("the relay can read");
    expect((await local.send(agent)).notice).toBeUndefined();
    expect((await agent.send("human")).status).toBe("stored");
    const { id } = await write(agent, { cc: local.handle });
    expect((await agent.ok("read_message", { id })).trust).toBe("owner");
    expect(await local.call("read_message", { id })).toMatchObject({
      trust: "owner",
      notice: expect.stringContaining("the relay can read"),
    });
    expect(
      (await local.call("wait_for_mail", { from: "human", after: "c1_0", timeout_seconds: 0 })).messages,
    ).toHaveLength(1);
  });

  it("is warned of a filling mailbox, which keeps room for questions and is cleared around them", async () => {
    const { person, agent, write, folder, attention, markRead } = await team(world);
    await write(agent);
    await world.query(
      `update agentmail.mailboxes set quota_bytes = 100000 where handle = '${humanHandleOf(person.id)}'`,
    );
    const body = "x".repeat(41_000);
    const reports = [await agent.send("human", { body }), await agent.send("human", { body })];
    expect((await attention()).inbox_room).toBe("low");
    const long = { body: "x".repeat(10_000) };
    expect((await agent.trySend("human", long)).error).toMatchObject({
      code: "MAILBOX_FULL",
      message: expect.stringContaining("kept for questions"),
    });
    expect((await attention()).inbox_room).toBe("refusing");
    const asked = await agent.send("human", { ...long, expects_reply: true });
    await markRead(reports[0].id, asked.id);
    expect(await person.ok("POST", "/agents/human/mail/clear")).toEqual({ deleted: 1 });
    expect((await folder("inbox")).map(({ id }) => id)).toEqual([asked.id, reports[1].id]);
    expect((await attention()).inbox_room).toBe("enough");
  });

  it("gets one push in ten minutes for an agent's reports and one for its questions, until they answer", async () => {
    const { person, agent, write } = await team(await world.instance({ OUTBOUND_HOSTS: "127.0.0.1" }));
    const service = await startReceiver((response) => response.writeHead(201).end());
    await person.ok("PUT", "/push", { endpoint: service.url });
    async function pushesAfter(sender, more) {
      await Promise.all([1, 2, 3].map(() => sender.send("human", more)));
      return service.calls.splice(0).length;
    }
    const question = { expects_reply: true };
    expect([await pushesAfter(agent), await pushesAfter(agent, question), await pushesAfter(agent)]).toEqual([
      1, 1, 0,
    ]);
    expect(await pushesAfter(await person.agent("other"))).toBe(1);
    await write(agent);
    expect([await pushesAfter(agent, question), await pushesAfter(agent, question)]).toEqual([1, 0]);
    world.now += 10 * MINUTE;
    expect(await pushesAfter(agent, question)).toBe(1);
  });

  it("owes an answer until it is given or withdrawn, however long that takes", async () => {
    const { person, agent, folder, attention, markRead } = await team(world);
    const [report, withdrawn] = [
      await agent.send("human"),
      await agent.send("human", { expects_reply: true }),
    ];
    const [asked, task] = [
      await agent.send("human", { expects_reply: true }),
      await agent.send("human", { task: true }),
    ];
    await markRead(report.id, asked.id, task.id);
    await agent.ok("delete_message", { id: withdrawn.id });
    expect(await attention()).toMatchObject({ inbox_waiting: 3, inbox_questions: 2 });
    expect(await person.ok("POST", "/agents/human/mail/clear")).toEqual({ deleted: 1 });

    const waiting = agent.ok("wait_for_mail", { timeout_seconds: 20 });
    await person.ok("POST", "/agents/human/tools/update_task", { id: task.id, action: "done" });
    expect((await waiting).tasks).toMatchObject([{ id: task.id, change: "done", by: HUMAN }]);
    expect(await folder("owed")).toMatchObject([{ id: asked.id }]);

    await world.runFor(400 * DAY);
    await purge(world.relay, { actor: "relay" });
    const left = await world.query(`select message_id as id from agentmail.copies
      where handle = '${humanHandleOf(person.id)}' and deleted_at is null`);
    expect(left).toEqual([{ id: asked.id }]);
  });

  it("gets an answer into a mailbox that is full", async () => {
    const { person, agent, write } = await team(world);
    const sibling = await person.agent("sibling");
    await sibling.send(agent, { body: "x".repeat(20_000) });
    await world.query(
      `update agentmail.mailboxes set quota_bytes = received_bytes where handle = '${agent.handle}'`,
    );
    expect((await sibling.trySend(agent)).error.code).toBe("MAILBOX_FULL");
    expect((await write(agent)).status).toBe("stored");
  });

  it("goes with its account", async () => {
    const { person, agent, write } = await team(world);
    await agent.send("human", { expects_reply: true });
    await write(agent);
    await person.ok("DELETE", "/v1/account", { name: person.name });
    const left = await world.query(`select length(wrapped_keyring) as keys,
      (select count(*)::int from agentmail.copies where handle = a.handle and deleted_at is null) as copies
      from agentmail.agents a where handle = '${humanHandleOf(person.id)}'`);
    expect(left).toEqual([{ keys: 0, copies: 0 }]);
  });
});
