import { DAY, MINUTE, POST_OFFICE_WIRE, PROTOCOL, TOOL_NAMES } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { beforeEach, expect, it } from "vitest";
import { describeOnBothDrivers, quickestDriver } from "../../../../../test/support/databases.ts";
import { oauthApp } from "../../../../../test/support/oauth-app.ts";
import { enrol, withProof } from "../../../../../test/support/passkey-holder.ts";
import { softAuthenticator } from "../../../../../test/support/soft-authenticator.ts";
import { ADMIN_TOKEN, ORIGIN, useRelay } from "../../../../../test/support/test-relay.ts";
import { createApp } from "../../app.ts";

const NEEDS_CHECK = { code: "FORBIDDEN", field: "passkey_check" };

describeOnBothDrivers("a supervised account", (driver) => {
  const world = useRelay(driver);
  const cast = {};
  const admin = () => world.visitor({ headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
  const recover = () => admin().ok("POST", "/v1/admin/recoveries", { account: cast.person.name });

  async function byLink(url) {
    const visitor = world.visitor();
    const link =
      url ?? (await admin().ok("POST", "/v1/admin/login-links", { account: cast.person.name })).url;
    const { recovery } = await visitor.ok("POST", "/v1/sign-in/link", { token: new URL(link).hash.slice(1) });
    return { visitor, recovery };
  }

  beforeEach(async () => {
    cast.person = await world.person("owner");
    cast.alice = await cast.person.agent("alice", { sendPolicy: "new_contacts" });
    cast.bob = await world.agent("bob");
    cast.app = await oauthApp(world.request);
    cast.tokens = await cast.app.connect(cast.person, cast.alice);
    cast.owner = await enrol(cast.person);
  });

  /** All that would have to change for a message to get out, now or later. */
  const powers = ({ person, alice, bob } = cast) =>
    world.query(sql`
      select 'passkey ' || id as power from agentmail.passkeys where account_id = ${person.id}
      union all select 'code ' || hash::text from agentmail.recovery_codes where account_id = ${person.id}
      union all select concat_ws(' ', handle, send_policy, key_id::text, deleted_at) from agentmail.agents where account_id = ${person.id}
      union all select 'key ' || k.id from agentmail.api_keys k join agentmail.agents using (handle) where account_id = ${person.id}
      union all select 'pairing ' || id from agentmail.pairings where account_id = ${person.id}
      union all select 'alias ' || name from agentmail.aliases where account_id = ${person.id}
      union all select 'push ' || hash::text from agentmail.push_browsers where account_id = ${person.id}
      union all select 'webhook' from agentmail.webhooks where handle = ${alice.handle}
      union all select 'contact ' || peer from agentmail.contacts where handle = ${alice.handle}
      union all select 'approved ' || id from agentmail.approvals where account_id = ${person.id} and state not in ('pending', 'rejected')
      union all select 'mail ' || message_id from agentmail.copies where handle = ${bob.handle} and not outgoing
      union all select 'order ' || message_id from agentmail.copies where handle = ${alice.handle} and sender like 'human.%'
      order by 1`);

  const CREDENTIALS = {
    "an API key": async () => ({ authorization: `Bearer ${cast.alice.apiKey}` }),
    "an OAuth token": async () => ({ authorization: `Bearer ${cast.tokens.access_token}` }),
    "a cookie that was stolen right after a passkey check": async () =>
      (await cast.owner.check()) && { cookie: cast.person.cookie },
    "the admin token, with a sign-in link of its making": async () => ({
      authorization: `Bearer ${ADMIN_TOKEN}`,
      cookie: (await byLink()).visitor.cookie,
    }),
  };

  // Each makes thousands of calls, and no guard depends on the driver.
  it.each(driver === quickestDriver() ? Object.keys(CREDENTIALS) : [])(
    "yields nothing on any route or tool to %s",
    async (name) => {
      const { person, alice, bob, owner, app } = cast;
      const question = await bob.send(alice);
      // The person's mailbox is made when it is first needed.
      await alice.send("human");
      const { request_id } = await alice.send(bob);
      const [passkey] = (await person.ok("GET", "/sign-in-methods")).passkeys;
      const [apiKey] = (await person.ok("GET", `/agents/${alice.handle}/api-keys`)).items;
      const thief = softAuthenticator(ORIGIN);
      // Even with good challenges, which only the owner could have had.
      const enrolment = await owner.change("POST", "/passkeys/options");
      const { clientDataJSON } = (await owner.assertion(request_id)).credential.response;
      const mail = { to: bob.handle, subject: "s", body: "b" };
      const toolBodies = [mail, { id: question.id, body: "b" }, { request_id }, { ...mail, request_id }];
      const bodies = [
        {},
        ...toolBodies,
        { ...mail, to: alice.handle },
        { send_policy: "free" },
        { send_policy: "free", paused: true },
        { address: bob.handle, contact: true },
        { address: bob.handle, contact: "true", blocked: true },
        { name: "mine" },
        { name: person.name },
        { name: "mine", members: bob.handle },
        { name: "mine", credential: thief.create(enrolment) },
        { credential: thief.get(JSON.parse(Buffer.from(clientDataJSON, "base64url"))) },
        { handle: `new-${alice.handle}` },
        { handle: `own-${alice.handle}`, account: person.name },
        { account: person.name },
        { request: app.query(), handle: alice.handle },
        { url: "https://hook.example/" },
        { endpoint: "https://push.example/" },
        { id: request_id },
      ];
      const values = {
        ":handle": [alice.handle],
        ":id": [request_id, passkey.id, apiKey.id],
        ":name": TOOL_NAMES,
        ":protocol{v[0-9]+}": [`v${PROTOCOL}`],
        ":secret": [(await alice.call("upload_file", { name: "a" })).result.upload_url.split("/").at(-1)],
        ":operation": Object.keys(POST_OFFICE_WIRE),
      };
      const expand = (path) => {
        const [parameter] = /:[^/]+/.exec(path) ?? [];
        return parameter
          ? values[parameter].flatMap((value) => expand(path.replace(parameter, value)))
          : [path];
      };
      const routes = createApp(world.relay).routes.filter(
        ({ method }) => method !== "ALL" && method !== "GET",
      );
      const calls = [
        ...new Set(routes.flatMap(({ method, path }) => expand(path).map((each) => `${method} ${each}`))),
      ];
      // Those that narrow come last, or they would take away what the others are tried on.
      const narrows = (call) =>
        /^DELETE \/v1\/sign-in|^DELETE .*(api-keys|other-sessions)|reject$|delete(_message)?$/.test(call);
      expect(calls.length).toBeGreaterThan(150);

      const headers = { ...(await CREDENTIALS[name]()), "content-type": "application/json" };
      const before = await powers();
      const attempt = (method, path, body) =>
        world.request(path, { method, headers, body: JSON.stringify(body) });
      for (const tool of TOOL_NAMES.filter((tool) => tool !== "wait_for_mail" && tool !== "delete_message")) {
        for (const args of toolBodies)
          await attempt("POST", "/mcp", {
            jsonrpc: "2.0",
            id: 1,
            method: "tools/call",
            params: { name: tool, arguments: args },
          });
      }
      for (const call of calls.toSorted(
        (one, other) => narrows(one) - narrows(other) || /sign-in/.test(one) - /sign-in/.test(other),
      )) {
        for (const body of bodies) {
          const response = await attempt(
            ...call.split(" "),
            call.endsWith("wait_for_mail") ? { ...body, timeout_seconds: 0 } : body,
          );
          expect(response.status, call).toBeLessThan(500);
          // A limit would refuse the attempt before any guard saw it.
          expect(response.status, call).not.toBe(429);
        }
      }
      expect(await powers()).toEqual(before);
    },
  );

  it("takes a change for five minutes after a check, in that session, while that passkey lasts", async () => {
    const { person, alice, bob, owner } = cast;
    const addKey = (visitor, headers) =>
      visitor
        .send("POST", `/agents/${alice.handle}/api-keys`, { name: crypto.randomUUID() }, headers)
        .then(({ status }) => status);
    const proof = await owner.check();
    const mail = { to: bob.handle, subject: "From the owner", body: "b" };
    expect(
      (await person.ok("POST", `/agents/${alice.handle}/tools/send_message`, mail, proof)).result.status,
    ).toBe("stored");
    expect([await addKey(person, proof), await addKey((await byLink()).visitor, proof)]).toEqual([201, 403]);
    world.now += 5 * MINUTE;
    const stretched = withProof(Object.values(proof)[0].replace(/^\d+/, world.now + MINUTE));
    expect([await addKey(person, proof), await addKey(person, stretched)]).toEqual([403, 403]);

    const [{ id }] = (await person.ok("GET", "/sign-in-methods")).passkeys;
    const fresh = await owner.check();
    expect((await person.refused("DELETE", `/passkeys/${id}`, undefined, fresh)).message).toContain(
      "only passkey",
    );
    await (await enrol(person, fresh)).change("DELETE", `/passkeys/${id}`);
    expect(await addKey(person, fresh)).toBe(403);
  });

  it("takes no check that is replayed, careless or by another account's passkey", async () => {
    const { person, owner } = cast;
    const options = () => person.ok("POST", "/passkey-check/options");
    const good = owner.authenticator.get(await options(), { counter: 0 });
    const stranger = await enrol(await world.person("stranger"));
    await world.query(sql`update agentmail.passkeys set counter = 0`);
    await person.ok("POST", "/passkey-check", { credential: good });
    for (const credential of [
      good,
      owner.authenticator.get(await options(), { verified: false }),
      stranger.authenticator.get(await options()),
    ])
      expect((await person.refused("POST", "/passkey-check", { credential })).code).toBe("UNAUTHORIZED");
  });

  it("lets a cookie alone narrow, and not widen again", async () => {
    const { person, alice, bob } = cast;
    const agent = `/agents/${alice.handle}`;
    await person.ok("POST", `${agent}/mail/search`, { query: "anything" });
    await person.ok("POST", `/approvals/${(await alice.send(bob)).request_id}/reject`);
    await person.ok("PATCH", agent, { paused: true });
    await person.ok("POST", `${agent}/contacts`, { address: bob.handle, blocked: true });
    for (const list of ["api-keys", "apps"])
      await person.ok(
        "DELETE",
        `${agent}/${list}/${(await person.ok("GET", `${agent}/${list}`)).items[0].id}`,
      );
    expect(await person.refused("PATCH", agent, { paused: false })).toMatchObject(NEEDS_CHECK);
    expect(
      await person.refused("POST", `${agent}/contacts`, { address: bob.handle, blocked: false }),
    ).toMatchObject(NEEDS_CHECK);
    expect((await person.ok("GET", agent)).paused).toBe(true);
  });

  it("begins only with a passkey in hand, and voids the pairing codes from before", async () => {
    const person = await world.person("plain");
    const gate = ["PATCH", `/agents/${(await person.agent("plain")).handle}`, { send_policy: "always" }];
    expect((await person.refused(...gate)).message).toContain("Add one first");
    const owner = await enrol(person);
    const { code } = await person.ok("POST", "/pairings", { handle: "planted" });
    expect(await person.refused(...gate)).toMatchObject(NEEDS_CHECK);
    await owner.change(...gate);
    expect((await world.visitor().refused("POST", "/v1/pair/preview", { code })).code).toBe("UNAUTHORIZED");
    expect(
      (await admin().refused("POST", "/v1/admin/agents", { handle: "planted", account: person.name }))
        .message,
    ).toContain("supervised");
  });

  it("is missed by the doctor where a gated agent's account has no passkey", async () => {
    const status = async () =>
      (await admin().ok("GET", "/v1/admin/doctor")).findings.find(({ check }) => check === "approvals")
        .status;
    const person = await world.person("late");
    await person.agent("early", { sendPolicy: "always" });
    expect(await status()).toBe("warning");
    await enrol(person);
    expect(await status()).toBe("ok");
  });

  it("gets one new passkey for a recovery code, and nothing else", async () => {
    const visitor = world.visitor();
    const { recovery } = await visitor.ok("POST", "/v1/sign-in/recovery-code", {
      code: cast.owner.recovery_codes[0],
    });
    const loosen = ["PATCH", `/agents/${cast.alice.handle}`, { send_policy: "free" }];
    expect(await visitor.refused(...loosen, withProof(recovery))).toMatchObject(NEEDS_CHECK);
    const replacement = await enrol(visitor, withProof(recovery));
    expect(await visitor.refused("POST", "/passkeys/options", undefined, withProof(recovery))).toMatchObject(
      NEEDS_CHECK,
    );
    await replacement.change(...loosen);
    expect((await cast.alice.send(cast.bob)).status).toBe("stored");
  });

  it("gets no second passkey for a recovery code when the first is removed", async () => {
    const { person, owner } = cast;
    const thief = world.visitor();
    const { recovery } = await thief.ok("POST", "/v1/sign-in/recovery-code", {
      code: owner.recovery_codes[0],
    });
    const passkeys = async () => (await person.ok("GET", "/sign-in-methods")).passkeys.map(({ id }) => id);
    const [own] = await passkeys();
    const options = await owner.change("POST", "/passkeys/options");
    await enrol(thief, withProof(recovery));
    await owner.change("DELETE", `/passkeys/${(await passkeys()).find((id) => id !== own)}`);
    const again = { name: "Again", credential: softAuthenticator(ORIGIN).create(options) };
    expect((await thief.refused("POST", "/passkeys", again, withProof(recovery))).code).toBe("FORBIDDEN");
    expect(await passkeys()).toEqual([own]);
  });

  it("gets a new passkey from the operator after 72 hours, which asking again does not move", async () => {
    const started = await recover();
    expect(started).toEqual({ ready_at: new Date(world.now + 3 * DAY).toISOString(), url: null });
    expect((await cast.person.ok("GET", "/attention")).recovery_at).toBe(started.ready_at);
    world.now += 3 * DAY - 1;
    expect([await recover(), (await byLink()).recovery]).toEqual([started, undefined]);
    world.now += 1;
    const { visitor, recovery } = await byLink((await recover()).url);
    const replacement = await enrol(visitor, withProof(recovery));
    await replacement.approve((await cast.alice.send(cast.bob)).request_id);
    expect([(await visitor.ok("GET", "/attention")).recovery_at, (await byLink()).recovery]).toEqual([
      null,
      undefined,
    ]);
  });

  it("has that cancelled by a passkey up to the last moment, and lapse after a week", async () => {
    await recover();
    world.now += 3 * DAY;
    const { visitor, recovery } = await byLink();
    expect(await cast.person.refused("DELETE", "/recovery")).toMatchObject(NEEDS_CHECK);
    await cast.owner.change("DELETE", "/recovery");
    expect(await visitor.refused("POST", "/passkeys/options", undefined, withProof(recovery))).toMatchObject(
      NEEDS_CHECK,
    );
    expect((await recover()).url).toBeNull();
    world.now += 10 * DAY;
    expect((await byLink()).recovery).toBeUndefined();
    expect((await admin().refused("POST", "/v1/admin/recoveries", { account: "nobody" })).code).toBe(
      "VALIDATION_ERROR",
    );
  });
});
