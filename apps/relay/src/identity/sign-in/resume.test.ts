import { ATTEMPT_HEADER, DAY, MINUTE } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { enrol, withProof } from "../../../../../test/support/passkey-holder.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { issueLoginLink } from "./login-links.ts";

describeOnBothDrivers("a sign-in whose answer is lost", (driver) => {
  const world = useRelay(driver, { SIGNUP: "open" });

  /** Each call gives the browser as it was before any answer to its sign-in. */
  async function beginAttempt() {
    const visitor = world.visitor();
    await visitor.ok("POST", "/v1/sign-in/attempt");
    return () => world.visitor({ cookie: visitor.cookie });
  }
  const tokenOf = ({ url }) => new URL(url).hash.slice(1);

  it("is resumed with its link by that browser alone, until it signs out", async () => {
    const link = { token: tokenOf(await issueLoginLink(world.relay, "admin")) };
    const [browser, another] = [await beginAttempt(), await beginAttempt()];
    const tries = [browser(), browser()];
    await Promise.all(tries.map((visitor) => visitor.ok("POST", "/v1/sign-in/link", link)));
    expect(await browser().whoAmI()).toBeNull();
    expect(await browser().ok("POST", "/v1/sign-in/link/preview", link)).toEqual({ account: "owner" });
    for (const other of [another(), world.visitor()])
      for (const route of ["link", "link/preview"]) await other.refused("POST", `/v1/sign-in/${route}`, link);
    await browser().refused("POST", "/v1/sign-in/link", { token: "A".repeat(43) });

    const retry = browser();
    await retry.ok("POST", "/v1/sign-in/attempt");
    const answer = await retry.send("POST", "/v1/sign-in/link", link);
    expect(answer.headers.getSetCookie()[1]).toMatch(/^agentmail_attempt\w*=; Max-Age=0/);
    expect([retry.cookie, await retry.whoAmI()]).toEqual([tries[0].cookie, "owner"]);
    await retry.ok("DELETE", "/v1/sign-in");
    await browser().refused("POST", "/v1/sign-in/link", link);
  });

  it("is resumed for a day only, and signing out drops its cookie", async () => {
    const link = { token: tokenOf(await issueLoginLink(world.relay, "admin")) };
    const browser = await beginAttempt();
    await browser().ok("POST", "/v1/sign-in/link", link);
    world.now += DAY - 1;
    await browser().ok("POST", "/v1/sign-in/link", link);
    world.now += 1;
    for (const route of ["link", "link/preview"])
      await browser().refused("POST", `/v1/sign-in/${route}`, link);

    const answer = await browser().send("DELETE", "/v1/sign-in");
    expect(answer.headers.getSetCookie()[1]).toMatch(/^agentmail_attempt\w*=; Max-Age=0/);
  });

  it("makes one account for someone invited", async () => {
    const owner = await world.person();
    const invitation = tokenOf(await owner.ok("POST", "/relay/invitations", {}));
    const browser = await beginAttempt();
    await browser().ok("POST", "/v1/sign-in/join", { name: "invited", invitation });
    await browser().ok("POST", "/v1/sign-in/invitation/preview", { token: invitation });
    for (const name of ["invited", "another name"]) {
      const retry = browser();
      await retry.ok("POST", "/v1/sign-in/join", { name, invitation });
      expect(await retry.whoAmI()).toBe("invited");
    }
    await (await beginAttempt())().refused("POST", "/v1/sign-in/join", { name: "invited", invitation });
  });

  it("gives an open sign-up again to its page, and never for the cookie alone", async () => {
    const browser = await beginAttempt();
    const newPage = () => ({ [ATTEMPT_HEADER]: crypto.randomUUID() });
    const joining = (name) => ["POST", "/v1/sign-in/join", { name }];
    const [page, retry] = [newPage(), browser()];
    await browser().ok(...joining("uninvited"), page);
    await retry.ok(...joining("uninvited"), page);
    expect(await retry.whoAmI()).toBe("uninvited");

    await browser().ok(...joining("scripted"));
    for (const name of ["uninvited", "scripted"])
      for (const other of [newPage(), {}])
        expect((await browser().refused(...joining(name), other)).field).toBe("name");
    await (await beginAttempt())().refused(...joining("uninvited"), page);
  });

  it("spends one recovery code, which gives no more time and no second passkey", async () => {
    const person = await world.person("recovering");
    const [code] = (await enrol(person)).recovery_codes;
    world.now += MINUTE;
    const browser = await beginAttempt();
    const lost = await browser().ok("POST", "/v1/sign-in/recovery-code", { code });
    world.now += MINUTE;
    const retry = browser();
    const { recovery } = await retry.ok("POST", "/v1/sign-in/recovery-code", { code: code.toLowerCase() });
    expect(recovery).toBe(lost.recovery);
    expect((await retry.ok("GET", "/sign-in-methods")).recovery_codes_left).toBe(7);
    await enrol(retry, withProof(recovery));
    expect(await browser().ok("POST", "/v1/sign-in/recovery-code", { code })).toEqual({});
  });
});
