import { DAY, MailError, MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { beforeEach, expect, vi } from "vitest";
import { describePartlyOnBothDrivers, spellings } from "../../../../../test/support/databases.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";
import { rotateServerKeys } from "../../owner/agents/change-keys.ts";

describePartlyOnBothDrivers("approvals", (driver, { it, itOnBoth }) => {
  const world = useRelay(driver);
  const cast = {};
  const ask = async (more) => (await cast.alice.send(cast.bob, more)).request_id;
  const again = (request_id) => cast.alice.ok("send_message", { request_id });
  const refusal = (id, body) => cast.person.refused("POST", `/approvals/${id}/approve`, body);
  const steps = async () =>
    (await cast.person.ok("GET", "/activity?kind=approvals")).entries
      .map(({ action, actor }) => `${action} by ${actor.kind}`)
      .reverse();
  const setPolicy = (send_policy) =>
    cast.owner.change("PATCH", `/agents/${cast.alice.handle}`, { send_policy });

  /** Of an approval's writes, the first records it, the second spends it, the third delivers and the fourth records that. */
  async function approveRefusing(number, id) {
    const queue = world.relay.mailboxQueue;
    const run = queue.run.bind(queue);
    let count = 0;
    const spy = vi.spyOn(queue, "run").mockImplementation(async (handles, write) => {
      if (++count === number) throw new MailError("UNAVAILABLE", "Too busy, and nothing was stored.", 1);
      return run(handles, write);
    });
    await cast.owner.approve(id).finally(() => spy.mockRestore());
  }
  /** As if the relay had died right after it. */
  const approveOnly = (id) => approveRefusing(2, id);

  beforeEach(async () => {
    cast.person = await world.person("owner");
    cast.sibling = await cast.person.agent("sibling");
    cast.alice = await cast.person.agent("alice", { sendPolicy: "always" });
    cast.bob = await world.agent("bob");
    cast.owner = await enrol(cast.person);
  });

  itOnBoth("hold a message sealed, show it whole, and send just that once it is approved", async () => {
    const { alice, bob, sibling, person, owner } = cast;
    const body = `The held text. ${"😀".repeat(10_000)}`;
    const attachments = [{ name: "plan.txt", text: "The held file" }];
    const held = await alice.send(bob, {
      cc: sibling.handle,
      subject: "The held subject",
      body,
      attachments,
      expects_reply: true,
    });
    const { request_id: id } = held;
    expect(held).toMatchObject({
      status: "approval_required",
      preview: { to: bob.address, cc: sibling.address, truncated: true, attachments: ["plan.txt"] },
      approval_url: `http://localhost:7725/approvals/${id}`,
      expires_at: new Date(world.now + DAY).toISOString(),
    });
    expect((await again(id)).status).toBe("awaiting_approval");
    expect([await bob.unreadIds(), (await alice.ok("get_sent")).messages]).toEqual([[], []]);
    const [{ stored }] = await world.query(
      sql`select encode(held, 'escape') as stored from agentmail.approvals where id = ${id}`,
    );
    const dump = (await world.dump()) + stored;
    for (const form of ["The held text", "The held subject", "The held file"].flatMap(spellings))
      expect(dump).not.toContain(form);
    expect((await person.ok("GET", "/attention")).pending).toBe(1);
    expect((await person.ok("GET", `/approvals/${id}`)).mail).toMatchObject({
      ...{ from: alice.handle, to: [bob.handle], cc: [sibling.handle], body, expects_reply: true },
      attachments: [{ name: "plan.txt", base64: btoa("The held file") }],
    });

    await owner.approve(id);
    expect([(await bob.unreadIds()).length, (await person.ok("GET", `/approvals/${id}`)).mail]).toEqual([
      1,
      null,
    ]);
    const sent = await alice.ok("reply", {
      request_id: id,
      to: "echo",
      body: "Another text",
      subject: 7,
      unknown: true,
    });
    expect(sent).toMatchObject({ status: "stored", to: bob.address, cc: sibling.address });
    expect(await again(id)).toEqual(sent);
    expect(await bob.unreadIds()).toEqual([sent.id]);
    const read = await bob.ok("read_message", { id: sent.id });
    expect([body.startsWith(read.body), read.subject, read.expects_reply]).toEqual([
      true,
      "The held subject",
      true,
    ]);
    expect(await steps()).toEqual([
      "approval.pending by key",
      "approval.approved by account",
      "approval.executing by account",
      "approval.executed by account",
    ]);
  });

  it("give one request for one action, and another for anything else", async () => {
    const [id, ...same] = await Promise.all([
      ask(),
      ask(),
      cast.alice.send(`@${cast.bob.handle}`).then(({ request_id }) => request_id),
    ]);
    expect(same).toEqual([id, id]);
    const others = [
      { body: "B" },
      { subject: "S" },
      { cc: "echo" },
      { attachments: [{ name: "a", text: "a" }] },
      { expects_reply: true },
    ];
    expect(new Set([id, ...(await Promise.all(others.map(ask)))]).size).toBe(6);
    await approveOnly(id);
    expect(await ask()).toBe(id);
    await again(id);
    expect(await ask()).not.toBe(id);
  });

  it("answer a retry under an idempotency key with the message, once it is sent", async () => {
    const [id, rival] = [
      await ask({ idempotency_key: "k" }),
      await ask({ idempotency_key: "k", body: "Other" }),
    ];
    for (const each of [id, rival]) await cast.owner.approve(each);
    const sent = await again(id);
    expect(await cast.alice.send(cast.bob, { idempotency_key: "k" })).toMatchObject({
      id: sent.id,
      idempotent_replay: true,
    });
    expect((await cast.alice.refused("send_message", { request_id: rival })).code).toBe(
      "IDEMPOTENCY_CONFLICT",
    );
    expect(await cast.bob.unreadIds()).toEqual([sent.id]);
  });

  it("refuse an assertion for anything else, a careless one, a stranger's, a replayed and a late one", async () => {
    const { owner } = cast;
    const [id, other] = [
      await ask({ attachments: [{ name: "a", text: "a" }] }),
      await ask({ body: "Other" }),
    ];
    const { sealed_digest } = (await cast.person.ok("GET", `/approvals/${other}`)).mail;
    const wrong = [
      ...[
        { body: "A body." },
        { subject: "x" },
        { to: ["echo"] },
        { cc: ["echo"] },
        { attachments: [] },
        { sealed_digest },
      ].map((shown) => ({ shown })),
      ...[
        { requestId: other },
        { agent: cast.bob.handle },
        { executor: "relay https://elsewhere.example" },
        { expiresAt: 1 },
      ].map((consent) => ({ consent })),
      ...[{ verified: false }, { origin: "http://localhost:1" }].map((faults) => ({ faults })),
    ];
    for (const change of wrong)
      expect((await refusal(id, await owner.assertion(id, change))).code).toBe("FORBIDDEN");
    expect((await refusal(id, await owner.assertion(other))).code).toBe("FORBIDDEN");
    const forSignIn = owner.authenticator.get(await cast.person.ok("POST", "/passkey-check/options"));
    expect((await refusal(id, { credential: forSignIn })).code).toBe("FORBIDDEN");
    const good = await owner.assertion(id);
    const { challenge } = JSON.parse(Buffer.from(good.credential.response.clientDataJSON, "base64url"));
    const stranger = await enrol(await world.person("stranger"));
    expect((await refusal(id, { credential: stranger.authenticator.get({ challenge }) })).code).toBe(
      "FORBIDDEN",
    );
    expect((await again(id)).status).toBe("awaiting_approval");

    await cast.person.ok("POST", `/approvals/${id}/approve`, good);
    await again(id);
    expect((await refusal(id, good)).message).toContain("executed");
    expect((await refusal(await ask({ attachments: [{ name: "a", text: "a" }] }), good)).code).toBe(
      "FORBIDDEN",
    );

    const late = await owner.assertion(other);
    world.now += DAY;
    expect((await refusal(other, late)).message).toContain("expired");
    expect((await again(other)).status).toBe("expired");
    expect(await cast.bob.unreadIds()).toHaveLength(1);
  });

  it("are sent by the purge where the relay died just after the approval, for a day", async () => {
    const [sent, left] = [await ask(), await ask({ body: "Other" })];
    await approveOnly(sent);
    expect(await cast.bob.unreadIds()).toEqual([]);
    await purge(world.relay, { actor: "relay" });
    expect(await cast.bob.unreadIds()).toHaveLength(1);
    await approveOnly(left);
    world.now += DAY;
    expect([(await again(left)).status, (await again(sent)).status]).toEqual(["expired", "stored"]);
  });

  it("wait as long as APPROVAL_TTL_MINUTES says", async () => {
    const alice = (await world.instance({ APPROVAL_TTL_MINUTES: "5" })).as(cast.alice);
    expect(Date.parse((await alice.send(cast.bob)).expires_at) - world.now).toBe(5 * MINUTE);
  });

  it("pass a rejection's note to the agent alone, and may be taken back until they are used", async () => {
    const [id, approved] = [await ask(), await ask({ body: "Other" })];
    await cast.person.ok("POST", `/approvals/${id}/reject`, { note: "Say it more kindly" });
    expect(await again(id)).toMatchObject({
      status: "rejected",
      note: "Say it more kindly",
      rejected_by: "owner",
    });
    for (const form of spellings("Say it more kindly")) expect(await world.dump()).not.toContain(form);
    await approveOnly(approved);
    await world
      .visitor({ headers: { "x-api-key": cast.alice.apiKey } })
      .ok("POST", `/v1/approvals/${approved}/reject`);
    expect(await again(approved)).toMatchObject({ status: "rejected", note: null, rejected_by: "api_key" });
    expect(await cast.bob.unreadIds()).toEqual([]);
  });

  it("are nobody else's to see, decide or use", async () => {
    const id = await ask();
    const assertion = await cast.owner.assertion(id);
    const stranger = await world.person("stranger");
    for (const call of [
      ["GET", ""],
      ["POST", "/reject"],
      ["POST", "/approve", assertion],
    ])
      expect((await stranger.refused(call[0], `/approvals/${id}${call[1]}`, call[2])).code).toBe("NOT_FOUND");
    await cast.owner.approve(id);
    const unknown = await cast.bob.refused("send_message", { request_id: crypto.randomUUID() });
    for (const agent of [cast.bob, cast.sibling]) {
      expect(await agent.refused("send_message", { request_id: id })).toEqual({
        ...unknown,
        code: "NOT_FOUND",
      });
      const byKey = world.visitor({ headers: { "x-api-key": agent.apiKey } });
      expect((await byKey.refused("POST", `/v1/approvals/${id}/reject`)).code).toBe("NOT_FOUND");
      expect(await byKey.ok("GET", "/v1/approvals")).toEqual({ pending: [], recent: [] });
    }
  });

  it("under new_contacts, pass only those whom the owner added or approved", async () => {
    const { alice, bob, sibling, owner, person } = cast;
    const carol = await world.agent("carol");
    await setPolicy("free");
    await alice.send(carol);
    await setPolicy("new_contacts");
    const question = await bob.send(alice);
    await owner.change("POST", "/aliases", { name: "team", members: [bob.handle, carol.handle] });
    const statusOf = async (to, more) => (await alice.send(to, more)).status;
    for (const to of [bob, carol, sibling, "team"]) expect(await statusOf(to)).toBe("approval_required");
    const { request_id: id } = await alice.ok("reply", { id: question.id, body: "An answer" });
    expect((await person.ok("GET", `/approvals/${id}`)).becoming_contacts).toEqual([bob.address]);

    await owner.approve(id);
    expect((await again(id)).thread_id).toBe(question.id);
    expect([await statusOf(bob), await statusOf("team"), await statusOf(bob, { cc: carol.handle })]).toEqual([
      "stored",
      "approval_required",
      "approval_required",
    ]);
    await owner.change("POST", `/agents/${alice.handle}/contacts`, { address: carol.handle, contact: true });
    expect(await statusOf("team")).toBe("stored");
    await person.ok("POST", `/agents/${alice.handle}/contacts`, { address: bob.handle, contact: false });
    expect(await statusOf(bob)).toBe("approval_required");
    await setPolicy("always");
    expect(await statusOf(carol)).toBe("approval_required");
  });

  it("hold a send whose body was still coming when the policy was set", async () => {
    await setPolicy("free");
    const reading = {};
    const started = new Promise((resolve) => Object.assign(reading, { resolve }));
    const body = new ReadableStream(
      { pull: (controller) => reading.resolve(controller) },
      { highWaterMark: 0 },
    );
    const init = { method: "POST", headers: { "x-api-key": cast.alice.apiKey }, body, duplex: "half" };
    const response = world.request("/v1/tools/send_message", init);
    const controller = await started;
    await setPolicy("always");
    world.now += MINUTE;
    controller.enqueue(Buffer.from(JSON.stringify({ to: cast.bob.handle, subject: "s", body: "b" })));
    controller.close();
    expect((await (await response).json()).result.status).toBe("approval_required");
  });

  itOnBoth("reach the agent through a wait and the badge, until it takes them up", async () => {
    const { alice, bob } = cast;
    const [id, forgotten] = [await ask(), await ask({ body: "Other" })];
    const waiting = alice.ok("wait_for_mail", { from: bob.handle });
    await expect.poll(() => world.relay.waiters.size).toBe(1);
    await cast.owner.approve(id);
    const { approvals, cursor } = await waiting;
    expect(approvals).toMatchObject([{ request_id: id, status: "approved", outcome: "executed" }]);
    const look = (after) => alice.ok("wait_for_mail", { timeout_seconds: 0, after });
    expect((await look()).approvals).toEqual([]);

    world.now += DAY;
    expect((await look(cursor)).approvals).toMatchObject([{ request_id: forgotten, status: "expired" }]);
    expect((await alice.ok("whois"))._inbox.approvals).toMatchObject([{ request_id: forgotten }]);
    for (const after of [undefined, cursor])
      expect((await look(after)).approvals).toMatchObject([{ request_id: forgotten, status: "expired" }]);
    world.now += 16 * MINUTE;
    expect([(await look()).approvals.length, (await look()).approvals]).toEqual([1, []]);
  });

  it("share a wait's pages with mail, and none is skipped", async () => {
    const asked = [];
    for (let count = 0; count < 60; count++) {
      await cast.bob.send(cast.alice, { subject: "😀".repeat(200) });
      if (count % 4 > 0) continue;
      asked.push(await ask({ body: `Number ${count}` }));
      await cast.person.ok("POST", `/approvals/${asked.at(-1)}/reject`);
    }
    const pages = [];
    do pages.push(await cast.alice.ok("wait_for_mail", { after: pages.at(-1)?.cursor ?? "c1_0" }));
    while (pages.at(-1).has_more);
    expect(pages.flatMap(({ approvals }) => approvals.map(({ request_id }) => request_id))).toEqual(asked);
    expect(pages.flatMap(({ messages }) => messages)).toHaveLength(60);
  });

  it("are capped at 100 open ones, and one decision makes room", async () => {
    const replies = await Promise.all(
      Array.from({ length: 102 }, (_, at) => cast.alice.send(cast.bob, { body: `Number ${at}` })),
    );
    expect(replies.filter(({ status }) => status === "rate_limited")).toHaveLength(2);
    await cast.owner.approve(replies.find(({ request_id }) => request_id).request_id);
    expect(await ask()).toEqual(expect.any(String));
  });

  it("hold at most twice an agent's quota, until a request ends", async () => {
    const alice = (await world.instance({ DEFAULT_QUOTA_BYTES: "50000" })).as(cast.alice);
    const hold = (letter) => alice.trySend(cast.sibling, { body: letter.repeat(30_000) });
    const { result } = await hold("a");
    await hold("b");
    expect((await hold("c")).error).toMatchObject({
      code: "MAILBOX_FULL",
      message: expect.stringContaining("waits for approval"),
    });
    await cast.person.ok("POST", `/approvals/${result.request_id}/reject`, {});
    expect((await hold("c")).result.status).toBe("approval_required");
  });

  it.each([
    [
      "NOT_ACCEPTED",
      () => world.query(sql`insert into agentmail.blocks values (${cast.bob.handle}, ${cast.alice.handle})`),
    ],
    ["KEY_CHANGED", () => rotateServerKeys(world.relay, "admin", cast.bob.handle)],
    [
      "FORBIDDEN",
      async () => {
        const [{ id }] = (await cast.person.ok("GET", "/sign-in-methods")).passkeys;
        await (await enrol(cast.person, await cast.owner.check())).change("DELETE", `/passkeys/${id}`);
      },
    ],
  ])("fail for good with %s when things have changed since", async (code, change) => {
    const id = await ask();
    await approveOnly(id);
    await change();
    const error = await cast.alice.refused("send_message", { request_id: id });
    expect([error.code, await cast.alice.refused("send_message", { request_id: id })]).toEqual([code, error]);
    expect([(await steps()).at(-1), await cast.bob.unreadIds()]).toEqual(["approval.failed by key", []]);
  });

  it("are checked again at the send, so the database's word alone sends nothing", async () => {
    const [forged, swapped, donor] = [
      await ask(),
      await ask({ body: "Harmless" }),
      await ask({ body: "Harmful" }),
    ];
    await approveOnly(swapped);
    await world.query(sql`update agentmail.approvals set state = 'approved', reviewer_key = null,
      verdict = (select verdict from agentmail.approvals where id = ${swapped}) where id = ${forged}`);
    await world.query(
      sql`update agentmail.approvals set held = (select held from agentmail.approvals where id = ${donor}) where id = ${swapped}`,
    );
    for (const request_id of [forged, swapped])
      expect((await cast.alice.refused("send_message", { request_id })).code).toBe("FORBIDDEN");
    expect(await cast.bob.unreadIds()).toEqual([]);
  });

  it("are never sent again after a crash, and say what is known", async () => {
    const [sent, lost] = [await ask(), await ask({ body: "Other" })];
    for (const id of [sent, lost]) await approveOnly(id);
    const { _inbox, ...result } = await again(sent);
    const dueAt = new Date(world.now + 2 * MINUTE).toISOString();
    await world.query(
      sql`update agentmail.approvals set state = 'executing', held = coalesce(held, ''), due_at = ${dueAt} where id in (${sent}, ${lost})`,
    );
    expect((await again(lost)).status).toBe("executing");
    world.now += 2 * MINUTE;
    expect([await again(sent), (await again(lost)).status]).toEqual([result, "unknown"]);
    expect(await cast.bob.unreadIds()).toEqual([result.id]);
  });

  it("are not used up by a mailbox that is busy for a moment", async () => {
    const id = await ask();
    await approveRefusing(3, id);
    const sent = await again(id);
    expect(await cast.bob.unreadIds()).toEqual([sent.id]);
  });

  it("never say that nothing was stored when only the record of the send had to wait", async () => {
    const id = await ask();
    await approveRefusing(4, id);
    expect((await again(id)).status).toBe("executing");
    world.now += 2 * MINUTE;
    const sent = await again(id);
    expect(await cast.bob.unreadIds()).toEqual([sent.id]);
  });

  it("are erased by the purge when they lapse, and forgotten after a week or with their agent", async () => {
    const id = await ask();
    const rows = () =>
      world.query(
        sql`select state, held, reviewer_key from agentmail.approvals where handle = ${cast.alice.handle}`,
      );
    world.now += DAY;
    await purge(world.relay, { actor: "relay" });
    expect(await rows()).toEqual([{ state: "expired", held: null, reviewer_key: null }]);
    await world.runFor(7 * DAY + MINUTE);
    await purge(world.relay, { actor: "relay" });
    expect((await cast.alice.refused("send_message", { request_id: id })).code).toBe("NOT_FOUND");
    await ask();
    await cast.owner.change("DELETE", `/agents/${cast.alice.handle}`);
    expect(await rows()).toEqual([]);
  });

  it("show and send a passphrase agent's message while its keys are locked", async () => {
    const person = await world.person("guarded");
    const agent = await person.agent("guarded", { passphrase: "open sesame", sendPolicy: "always" });
    const owner = await enrol(person);
    await agent.ok("unlock_keychain", { passphrase: "open sesame" });
    const { request_id } = await agent.send(cast.bob);
    await person.ok("POST", `/agents/${agent.handle}/keyring/lock`);
    await owner.approve(request_id);
    expect(
      (await cast.bob.ok("read_message", { id: (await agent.ok("send_message", { request_id })).id })).body,
    ).toBe("A body");
  });
});
