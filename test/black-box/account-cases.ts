import { expect, it } from "vitest";
import { softAuthenticator } from "../support/soft-authenticator.ts";
import { visitorOf } from "../support/visitor.ts";

export function accountCases(box) {
  it("serves the dashboard under its policy", async () => {
    const page = await box.request("/agents/any/inbox");
    expect(page.headers.get("content-security-policy")).toContain("default-src 'none'");
    const script = await box.request(/src="(\/assets\/[^"]+\.js)"/.exec(await page.text())[1]);
    expect([script.status, script.headers.get("content-type")]).toEqual([
      200,
      expect.stringContaining("javascript"),
    ]);
    expect((await script.text()).length).toBeGreaterThan(100_000);
    for (const path of ["/assets/gone.js", "/.well-known/openid-configuration"]) {
      expect((await box.request(path)).status).toBe(404);
    }
  });

  it("answers an unknown path with the dashboard for a browser, and with JSON for a program", async () => {
    async function answerTo(path, accept = "text/html,*/*;q=0.8") {
      const { status, headers } = await box.request(path, { headers: { accept }, redirect: "manual" });
      return `${status} ${headers.get("location") ?? headers.get("content-type").split(";")[0]}`;
    }
    expect(await answerTo("/nope/at/all")).toBe("404 text/html");
    expect(await answerTo("/account")).toBe("302 /settings");
    for (const probe of [
      ["/sse", "text/event-stream"],
      ["/nope", "*/*"],
      ["/v1/nope"],
      ["/.well-known/nope"],
    ])
      expect(await answerTo(...probe)).toBe("404 application/json");
  });

  it("signs in with a passkey", async () => {
    const person = await box.person("holder");
    const key = softAuthenticator((await person.ok("GET", "/v1/sign-in")).public_url);
    await person.ok("POST", "/passkeys", {
      name: "key",
      credential: key.create(await person.ok("POST", "/passkeys/options")),
    });
    const visitor = visitorOf(box.request);
    const credential = key.get(await visitor.ok("POST", "/v1/sign-in/passkey/options"));
    await visitor.ok("POST", "/v1/sign-in/passkey", { credential });
    expect(await visitor.whoAmI()).toBe("holder");
    expect((await visitorOf(box.request).refused("POST", "/v1/sign-in/passkey", { credential })).code).toBe(
      "UNAUTHORIZED",
    );
  });

  it("follows a rotated key pair, and refuses a revoked key at once", async () => {
    const person = await box.person("manager");
    const agent = await box.agent("managed", "manager");
    const path = `/agents/${agent.handle}`;
    for (const _ of box.urls) await agent.send(agent, { subject: "Before" });
    await person.ok("POST", `${path}/keyring/rotate`);
    for (const _ of box.urls) await agent.send(agent, { subject: "After" });
    const { messages } = await person.ok("GET", `${path}/mail`);
    expect(messages.map(({ subject }) => subject)).toEqual(
      ["After", "Before"].flatMap((subject) => box.urls.map(() => subject)),
    );

    await person.ok("DELETE", `${path}/api-keys/${(await person.ok("GET", `${path}/api-keys`)).items[0].id}`);
    for (const _ of box.urls) expect((await agent.call("whois")).error.code).toBe("UNAUTHORIZED");
    await person.ok("DELETE", path);
    expect((await person.ok("GET", "/activity")).entries[0].action).toBe("agent.delete");
  });
}
