import { DAY, MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { ADMIN_TOKEN, useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";

describe("signing in", () => {
  const world = useRelay(quickestDriver());

  async function linkFor(account, on = world) {
    const admin = on.visitor({ headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
    const response = await admin.send("POST", "/v1/admin/login-links", { account, create: true });
    expect(response.status).toBe(201);
    return { token: new URL((await response.json()).url).hash.slice(1) };
  }

  it("spends a link once, and not by looking at it", async () => {
    const link = await linkFor("by-link");
    const visitors = Array.from({ length: 5 }, () => world.visitor());
    expect(await visitors[0].ok("POST", "/v1/sign-in/link/preview", link)).toEqual({ account: "by-link" });
    expect(await visitors[0].whoAmI()).toBeNull();
    await Promise.all(visitors.map((visitor) => visitor.send("POST", "/v1/sign-in/link", link)));
    expect((await Promise.all(visitors.map(({ whoAmI }) => whoAmI()))).filter(Boolean)).toEqual(["by-link"]);
    expect((await world.visitor().refused("POST", "/v1/sign-in/link/preview", link)).message).toContain(
      "login-link",
    );
  });

  it("makes an account for a link only when asked to", async () => {
    const admin = world.visitor({ headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
    const link = (body) => ["POST", "/v1/admin/login-links", body];
    const before = await world.dump();
    expect(await admin.refused(...link({ account: "Dnaa" }))).toMatchObject({
      code: "NOT_FOUND",
      message: expect.stringMatching(/"Dnaa".*--create/),
    });
    expect(await world.dump()).toBe(before);
    for (const body of [{}, { account: "Owner" }, { account: "Dana", create: true }, { account: " dana " }])
      await admin.ok(...link(body));
  });

  it("gives links only to the admin token", async () => {
    const owner = await world.person();
    expect((await owner.refused("POST", "/v1/admin/login-links", {})).code).toBe("UNAUTHORIZED");
  });

  it("ends a link after 15 minutes and a session after 30 days, and then forgets them", async () => {
    const person = await world.person("aging");
    const link = await linkFor(person.name);
    world.now += 15 * MINUTE;
    expect((await world.visitor().refused("POST", "/v1/sign-in/link", link)).code).toBe("UNAUTHORIZED");
    await world.runFor(29 * DAY);
    await purge(world.relay, { actor: "relay" });
    expect(await person.whoAmI()).toBe(person.name);
    world.now += DAY;
    expect((await person.refused("GET", "/agents")).code).toBe("UNAUTHORIZED");
    world.now += DAY;
    await purge(world.relay, { actor: "relay" });
    expect(
      await world.query(
        sql`select hash from agentmail.sessions union all select hash from agentmail.login_links`,
      ),
    ).toEqual([]);
  });

  it("signs out this browser, or the others, on every relay", async () => {
    const other = await world.instance();
    const person = await world.person("roaming");
    const phone = other.visitor();
    await phone.ok("POST", "/v1/sign-in/link", await linkFor(person.name));
    expect(await person.ok("DELETE", "/other-sessions")).toEqual({ ended: 1 });
    expect([await phone.whoAmI(), await person.whoAmI()]).toEqual([null, person.name]);

    const copy = other.visitor({ cookie: person.cookie });
    expect(await copy.whoAmI()).toBe(person.name);
    await person.ok("DELETE", "/v1/sign-in");
    expect(await copy.whoAmI()).toBeNull();
  });

  it("keeps its cookie from scripts and other sites, and on https from other hosts", async () => {
    const cookieFrom = async (on) =>
      (await on.visitor().send("POST", "/v1/sign-in/link", await linkFor("cookies", on))).headers.get(
        "set-cookie",
      );
    expect(await cookieFrom(world)).toMatch(
      /^agentmail_session_7725=[\w-]{43}; Max-Age=2592000; Path=\/; HttpOnly; SameSite=Strict$/,
    );
    expect(await cookieFrom(await world.instance({ PUBLIC_URL: "https://mail.example.com" }))).toMatch(
      /^__Host-agentmail_session=[\w-]{43}; Max-Age=2592000; Path=\/; HttpOnly; Secure; SameSite=Strict$/,
    );
  });

  it("stores no link, cookie, invitation or recovery code", async () => {
    const owner = await world.person();
    const secrets = [
      (await linkFor()).token,
      owner.cookie.split("=")[1],
      new URL((await owner.ok("POST", "/relay/invitations", {})).url).hash.slice(1),
      ...(await owner.ok("POST", "/recovery-codes")).recovery_codes.flatMap((code) => [
        code,
        code.replaceAll("-", ""),
      ]),
    ];
    const dump = await world.dump();
    for (const secret of secrets) {
      for (const form of [secret, Buffer.from(secret).toString("hex")]) expect(dump).not.toContain(form);
    }
  });
});
