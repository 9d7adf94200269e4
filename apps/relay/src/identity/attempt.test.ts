import { ATTEMPT_HEADER } from "@agentmail/protocol";
import { describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../test/support/databases.ts";
import { enrol } from "../../../../test/support/passkey-holder.ts";
import { softAuthenticator } from "../../../../test/support/soft-authenticator.ts";
import { useRelay } from "../../../../test/support/test-relay.ts";

const newAttempt = () => ({ [ATTEMPT_HEADER]: crypto.randomUUID() });

describe("a repeated request for a secret", () => {
  const world = useRelay(quickestDriver(), { OUTBOUND_HOSTS: "localhost" });

  /** Twice at once, as when the first is only slow, and then once more. */
  async function repeat(person, method, path, body, headers) {
    const attempt = { ...newAttempt(), ...headers };
    const send = () => person.ok(method, path, body, attempt);
    const [first, second] = await Promise.all([send(), send()]);
    expect([second, await send()]).toEqual([first, first]);
    return first;
  }
  const statusWith = async ({ api_key }) =>
    (await world.request("/v1/tools/whois", { method: "POST", headers: { "x-api-key": api_key } })).status;

  it("makes one agent and one key, and rotates once", async () => {
    const person = await world.person("repeater");
    const first = await repeat(person, "POST", "/agents", { handle: "repeated" });
    const path = "/agents/repeated/api-keys";
    const laptop = await repeat(person, "POST", path, { name: "laptop" });
    const rotated = await repeat(person, "POST", `${path}/${laptop.id}/rotate`);
    expect((await person.ok("GET", path)).items.map(({ id }) => id).sort()).toEqual(
      [first.id, rotated.id].sort(),
    );
    expect(await Promise.all([first, laptop, rotated].map(statusWith))).toEqual([200, 401, 200]);

    const again = await person.refused("POST", "/agents", { handle: "Repeated" }, newAttempt());
    expect(again).toMatchObject({ code: "HANDLE_TAKEN", message: expect.stringContaining("agent of yours") });
    const stranger = await world.person("stranger");
    expect((await stranger.ok("GET", "/free-handle?handle=repeated")).problem).not.toContain("yours");
  });

  it("gives a key again only to that session and attempt, and only while it works", async () => {
    const person = await world.person();
    await person.ok("POST", "/agents", { handle: "careful" });
    const [call, attempt] = [["POST", "/agents/careful/api-keys", { name: "laptop" }], newAttempt()];
    const { id } = await person.ok(...call, attempt);
    const elsewhere = await world.person();
    expect(elsewhere.id).toBe(person.id);
    expect((await elsewhere.refused(...call, attempt)).field).toBe("name");
    for (const other of [newAttempt(), {}]) expect((await person.refused(...call, other)).field).toBe("name");
    expect((await person.refused(...call, { [ATTEMPT_HEADER]: "1" })).message).toContain(ATTEMPT_HEADER);
    await person.ok("DELETE", `/agents/careful/api-keys/${id}`);
    expect((await person.refused(...call, attempt)).message).toContain("revoked");
  });

  it("gives the same webhook secret, pairing code, sign-in link and invitation", async () => {
    const owner = await world.person();
    await owner.ok("POST", "/agents", { handle: "hooked" });
    const saving = ["PUT", "/agents/hooked/webhook", { url: "http://localhost/mail" }];
    const saved = await repeat(owner, ...saving);
    const rotated = await repeat(owner, "POST", "/agents/hooked/webhook/rotate");
    for (const { secret } of [saved, rotated]) expect(secret).toMatch(/^whsec_/);
    expect(rotated.secret).not.toBe(saved.secret);
    expect((await owner.ok(...saving, newAttempt())).secret).toBeNull();

    const pairing = await repeat(owner, "POST", "/pairings", { handle: "on-a-laptop" });
    expect(await owner.ok("GET", `/pairings/${pairing.id}`)).toEqual({ fingerprint: null });
    const link = await repeat(owner, "POST", `/relay/accounts/${owner.id}/login-links`);
    await world.visitor().ok("POST", "/v1/sign-in/link", { token: link.url.split("#")[1] });
    const { url } = await repeat(owner, "POST", "/relay/invitations", {});
    expect((await owner.ok("GET", "/relay/invitations")).items).toHaveLength(1);
    await world.visitor().ok("POST", "/v1/sign-in/join", { name: "invited", invitation: url.split("#")[1] });
  });

  it("gives a first passkey's codes again, but no proof of a check", async () => {
    const person = await world.person("enrolling");
    const authenticator = softAuthenticator(world.relay.settings.publicUrl);
    const credential = authenticator.create(await person.ok("POST", "/passkeys/options"));
    const [call, attempt] = [["POST", "/passkeys", { name: "Mine", credential }], newAttempt()];
    const { recovery_codes } = await person.ok(...call, attempt);
    expect(await person.ok(...call, attempt)).toEqual({ recovery_codes });
    expect(await person.ok(...call, newAttempt())).toEqual({ recovery_codes: null });
    await world.visitor().ok("POST", "/v1/sign-in/recovery-code", { code: recovery_codes[0] });
  });

  it("does not bring a used recovery code back", async () => {
    const person = await world.person("renewing");
    await enrol(person);
    const attempt = newAttempt();
    const { recovery_codes } = await repeat(person, "POST", "/recovery-codes", undefined, attempt);
    expect(new Set(recovery_codes).size).toBe(8);
    await world.visitor().ok("POST", "/v1/sign-in/recovery-code", { code: recovery_codes[0] });
    await person.ok("POST", "/recovery-codes", undefined, attempt);
    expect((await person.ok("GET", "/sign-in-methods")).recovery_codes_left).toBe(7);
  });
});
