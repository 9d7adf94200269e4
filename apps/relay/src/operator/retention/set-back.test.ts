// One start with a clock that is a year ahead, which is then corrected.
import { DAY, HOUR, LIMITS, MINUTE } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { oauthApp } from "../../../../../test/support/oauth-app.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { issueLoginLink } from "../../identity/sign-in/login-links.ts";
import { recover } from "../../identity/supervision/recovery.ts";
import { purge } from "./purge.ts";

const YEAR = 365 * DAY;
const PASSPHRASE = "a long enough passphrase";
const tokenIn = ({ url }) => new URL(url).hash.slice(1);

describeOnBothDrivers("a clock that is set back", (driver) => {
  const world = useRelay(driver);
  const purgeNow = () => purge(world.relay, { actor: "relay" });

  async function aYearAhead(act) {
    world.now += YEAR;
    return act().finally(() => {
      world.now -= YEAR;
    });
  }
  async function signIn({ name }) {
    const visitor = world.visitor();
    await visitor.ok("POST", "/v1/sign-in/link", {
      token: tokenIn(await issueLoginLink(world.relay, "admin", name)),
    });
    return visitor;
  }

  /** Gives the way to learn which of them work. */
  async function issueCredentials() {
    const owner = await world.person();
    const app = await oauthApp(world.request);
    const tokens = await app.connect(owner, await owner.agent("connected"));
    const link = tokenIn(await issueLoginLink(world.relay, "admin"));
    const invitation = await owner.ok("POST", "/relay/invitations", { note: `${world.now}` });
    const { code } = await owner.ok("POST", "/pairings", { handle: `paired-${world.now}` });
    const works = async (path, body) => (await world.visitor().send("POST", path, body)).ok;
    return async () => [
      (await owner.whoAmI()) !== null,
      (await app.call(tokens)) !== 401,
      await works("/v1/pair/preview", { code }),
      await works("/v1/sign-in/join", { invitation: tokenIn(invitation), name: `guest-${world.now}` }),
      await works("/v1/sign-in/link", { token: link }),
    ];
  }

  it("lets no credential from then work, now or when its day comes", async () => {
    const working = await aYearAhead(() => purgeNow().then(issueCredentials));
    expect(await working()).toEqual(Array(5).fill(false));
    await purgeNow();
    world.now += DAY;
    await purgeNow();
    world.now += YEAR - DAY;
    expect(await working()).toEqual(Array(5).fill(false));
  });

  it("takes no credential away, where it is the slow clock that is wrong", async () => {
    await purgeNow();
    const working = await issueCredentials();
    for (const step of [-YEAR, HOUR, YEAR - HOUR]) {
      world.now += step;
      await purgeNow();
    }
    expect(await working()).toEqual(Array(5).fill(true));
  });

  it("keeps an app connected, and still notices a refresh token that is used twice", async () => {
    const app = await oauthApp(world.request);
    const [tokens, stolen, code] = await aYearAhead(async () => {
      const person = await world.person("apps");
      const first = await app.connect(person, await person.agent("first"));
      const second = await app.connect(person, await person.agent("second"));
      await app.refresh(second);
      return [first, second, (await app.consent(person, await person.agent("third"))).code];
    });
    const renewed = await app.refresh(tokens);
    expect([renewed.expires_in, (await app.call(renewed)).custody]).toEqual([3_600, "server"]);
    expect((await app.refresh(stolen)).error_description).toContain("used before");
    expect((await app.redeem(code)).error_description).toContain("expired");
  });

  it.each(["memory", "database"])("ends a lock-out, and locks the keys in a %s vault", async (VAULT) => {
    const agent = (await world.instance({ VAULT })).as(
      await world.agent("guarded", { passphrase: PASSPHRASE }),
    );
    await aYearAhead(async () => {
      await agent.ok("unlock_keychain", { passphrase: PASSPHRASE });
      for (let tries = 0; tries < LIMITS.wrongPassphrases; tries++)
        await agent.refused("unlock_keychain", { passphrase: "a wrong passphrase" });
      expect((await agent.refused("unlock_keychain", { passphrase: PASSPHRASE })).code).toBe("RATE_LIMITED");
    });
    expect((await agent.ok("keychain_status")).locked).toBe(true);
    expect((await agent.ok("unlock_keychain", { passphrase: PASSPHRASE })).unlocked).toBe(true);
  });

  it("ends a rate limit, and notes a key's next use", async () => {
    const person = await world.person("limited");
    const agent = (await world.instance({ CALLS_PER_MINUTE: "1" })).as(await person.agent("caller"));
    await aYearAhead(async () => {
      await agent.ok("whois");
      expect((await agent.refused("whois")).code).toBe("RATE_LIMITED");
    });
    await agent.ok("whois");
    expect(Date.parse((await person.ok("GET", `/agents/${agent.handle}`)).last_seen_at)).toBe(world.now);
  });

  it("expires the approval requests from then, which fill no cap and end no wait", async () => {
    const person = await world.person("gate");
    const agent = await person.agent("gated", { sendPolicy: "always" });
    const ask = (number) => agent.send("echo", { subject: `Number ${number}` });
    const [rejected, first] = await aYearAhead(async () => {
      const ids = [];
      for (let number = 0; number < LIMITS.openRequests; number++) ids.push((await ask(number)).request_id);
      expect((await ask(-1)).status).toBe("rate_limited");
      await (await signIn(person)).ok("POST", `/approvals/${ids[0]}/reject`, {});
      return ids;
    });
    expect(
      (await agent.ok("wait_for_mail", { timeout_seconds: 0 })).approvals.map(({ request_id }) => request_id),
    ).not.toContain(rejected);
    const again = await ask(1);
    expect([again.status, again.request_id === first]).toEqual(["approval_required", false]);
    expect((await agent.ok("send_message", { request_id: first })).status).toBe("expired");
    expect((await person.ok("GET", "/attention")).pending).toBe(1);
    expect((await person.ok("GET", "/approvals")).pending).toHaveLength(1);
  });

  it("refuses a passkey check and a challenge from then, and starts a recovery afresh", async () => {
    const person = await world.person("supervised");
    await person.agent("gated", { sendPolicy: "always" });
    const { authenticator } = await enrol(person);
    const answer = await aYearAhead(async () => {
      await recover(world.relay, person.name);
      return authenticator.get(await world.visitor().ok("POST", "/v1/sign-in/passkey/options"));
    });
    expect((await world.visitor().send("POST", "/v1/sign-in/passkey", { credential: answer })).ok).toBe(
      false,
    );
    const { ready_at } = await recover(world.relay, person.name);
    expect(Date.parse(ready_at)).toBe(world.now + LIMITS.recoveryHours * HOUR);

    // The session has to last through this jump.
    world.now += 20 * DAY;
    const credential = authenticator.get(await person.ok("POST", "/passkey-check/options"));
    const { passkey_check } = await person.ok("POST", "/passkey-check", { credential });
    world.now -= 20 * DAY - MINUTE;
    const refusal = await person.refused(
      "POST",
      "/bridges",
      { name: "A laptop" },
      { "x-passkey-check": passkey_check },
    );
    expect(refusal.field).toBe("passkey_check");
  });

  it("counts no agent that was deleted then against its account's limit", async () => {
    const [owner, person] = [await world.person(), await world.person("capped")];
    const { handle } = await person.agent("doomed");
    await owner.ok("PUT", `/relay/accounts/${person.id}/limits`, { agent_limit: 1 });
    await aYearAhead(async () => (await signIn(person)).ok("DELETE", `/agents/${handle}`));
    expect(await person.ok("POST", "/agents", { handle: `next-${handle}` })).toHaveProperty("api_key");
  });
});
