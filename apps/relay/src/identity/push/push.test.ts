import { createECDH, createPublicKey, randomBytes } from "node:crypto";
import { MINUTE } from "@agentmail/protocol";
import ece from "http_ece";
import { jwtVerify } from "jose";
import { expect, it } from "vitest";
import { describeOnBothDrivers, spellings } from "../../../../../test/support/databases.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { startReceiver } from "../../../../../test/support/receiver.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { recover } from "../supervision/recovery.ts";

function keyOf(text) {
  const [x, y] = [1, 33].map((at) => Buffer.from(text, "base64url").toString("base64url", at, at + 32));
  return createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x, y } });
}

describeOnBothDrivers("Web Push, to a stand-in for a push service,", (driver) => {
  const world = useRelay(driver, { OUTBOUND_HOSTS: "127.0.0.1" });

  async function subscribed(respond) {
    const person = await world.person("owner");
    const [agent, service] = [
      await person.agent("alice", { sendPolicy: "always" }),
      await startReceiver(respond),
    ];
    await person.ok("PUT", "/push", { endpoint: `${service.url}/secret-address` });
    return { person, agent, service, browsers: async () => (await person.ok("GET", "/push")).browsers };
  }

  it("tells once of a run of requests, and of a recovery, each signed", async () => {
    const { person, agent, service } = await subscribed((response) => response.writeHead(201).end());
    for (const body of ["One", "Two"]) await agent.send("echo", { body });
    await enrol(person);
    await recover((await world.instance()).relay, person.name);
    expect(service.calls).toMatchObject([
      {
        body: "",
        path: "/secret-address",
        headers: { ttl: "86400", urgency: "high", "content-length": "0" },
      },
      { body: "", headers: { ttl: "259200" } },
    ]);
    const { public_key } = await person.ok("GET", "/push");
    for (const { headers } of service.calls) {
      const [, token, key] = /^vapid t=(\S+), k=(\S+)$/.exec(headers.authorization);
      expect(key).toBe(public_key);
      await jwtVerify(token, keyOf(key), {
        audience: service.url,
        requiredClaims: ["exp", "sub"],
        currentDate: new Date(world.now),
      });
    }
    for (const form of spellings("secret-address")) expect(await world.dump()).not.toContain(form);
  });

  it("has a payload that only the browser opens, and that says nothing", async () => {
    const { person, agent, service } = await subscribed((response) => response.writeHead(201).end());
    const [privateKey, auth] = [createECDH("prime256v1"), randomBytes(16).toString("base64url")];
    const keys = { p256dh: privateKey.generateKeys("base64url"), auth };
    const endpoint = `${service.url}/secret-address`;
    await person.refused("PUT", "/push", {
      endpoint,
      keys: { auth, p256dh: Buffer.alloc(65, 4).toString("base64url") },
    });
    await person.ok("PUT", "/push", { endpoint, keys });
    await agent.send("echo");
    const [{ bytes, headers }] = service.calls;
    expect(headers["content-encoding"]).toBe("aes128gcm");
    expect(ece.decrypt(bytes, { version: "aes128gcm", privateKey, authSecret: auth }).toString()).toBe("{}");
  });

  it("never fails a request, and forgets a browser that is gone", async () => {
    const { agent, service, browsers } = await subscribed((response) => response.destroy());
    expect([(await agent.send("echo")).status, (await browsers()).length]).toEqual(["approval_required", 1]);
    service.respond = (response) => response.writeHead(410).end();
    world.now += 2 * MINUTE;
    await agent.send("echo", { body: "Other" });
    expect(await browsers()).toEqual([]);
  });

  it("goes to public addresses only, to ten browsers at most, and ends at its own account's word", async () => {
    const { person, service, browsers } = await subscribed();
    const strict = await (await world.instance({ OUTBOUND_HOSTS: "" })).person("strict");
    expect((await strict.refused("PUT", "/push", { endpoint: service.url })).code).toBe("VALIDATION_ERROR");
    for (let count = 0; count < 11; count++, world.now++)
      await person.ok("PUT", "/push", { endpoint: `${service.url}/${count}` });
    await strict.ok("DELETE", "/push", { endpoint: `${service.url}/10` });
    expect(await browsers()).toHaveLength(10);
    await person.ok("DELETE", "/push", { endpoint: `${service.url}/10` });
    expect([(await browsers()).length, service.connections]).toEqual([9, 0]);
  });
});
