import { MINUTE } from "@agentmail/protocol";
import { describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { softAuthenticator } from "../../../../../test/support/soft-authenticator.ts";
import { ORIGIN, useRelay } from "../../../../../test/support/test-relay.ts";

describe("passkeys", () => {
  const world = useRelay(quickestDriver());
  const challenge = () => world.visitor().ok("POST", "/v1/sign-in/passkey/options");

  async function enrolled(person, faults) {
    const key = softAuthenticator(ORIGIN);
    const credential = key.create(await person.ok("POST", "/passkeys/options"), faults);
    return { key, ...(await person.ok("POST", "/passkeys", { name: "laptop", credential })) };
  }

  async function signsIn(credential, on = world) {
    const visitor = on.visitor();
    const { status } = await visitor.send("POST", "/v1/sign-in/passkey", { credential });
    expect([200, 401]).toContain(status);
    return visitor.whoAmI();
  }

  it("sign in on any relay, and no longer once removed", async () => {
    const person = await world.person("holder");
    const { key } = await enrolled(person);
    expect(await signsIn(key.get(await challenge()), await world.instance())).toBe(person.name);

    const [passkey] = (await person.ok("GET", "/sign-in-methods")).passkeys;
    expect(passkey).toMatchObject({ name: "laptop", host: "localhost", last_used_at: expect.any(String) });
    expect((await (await world.person("other")).refused("DELETE", `/passkeys/${passkey.id}`)).code).toBe(
      "NOT_FOUND",
    );
    await person.ok("DELETE", `/passkeys/${passkey.id}`);
    expect(await signsIn(key.get(await challenge()))).toBeNull();
  });

  it("refuse a replay, even from a passkey that keeps no counter", async () => {
    const person = await world.person("synced");
    const { key } = await enrolled(person, { counter: 0 });
    const answer = key.get(await challenge(), { counter: 0 });
    expect([await signsIn(answer), await signsIn(answer)]).toEqual([person.name, null]);
  });

  it("refuse an answer that is unverified, foreign, cloned, late, or to another challenge", async () => {
    const person = await world.person("careful");
    const { key } = await enrolled(person, { counter: 0 });
    expect(await signsIn(key.get(await challenge()))).toBe(person.name);
    const late = await challenge();
    world.now += 5 * MINUTE;
    const impostor = softAuthenticator(ORIGIN).get(await challenge(), { counter: 99 });
    const own = key.get(await challenge());
    const answers = [
      key.get(await challenge(), { verified: false }),
      key.get(await challenge(), { origin: "http://localhost:8080" }),
      key.get(await challenge(), { counter: 1 }),
      key.get(late),
      key.get(await person.ok("POST", "/passkeys/options")),
      key.get({ challenge: "bWFkZSB1cA" }),
      key.get({ challenge: "not base64!" }),
      { ...impostor, id: own.id, rawId: own.id },
      { ...own, response: { ...own.response, authenticatorData: "" } },
    ];
    for (const answer of answers) expect(await signsIn(answer)).toBeNull();
  });

  it("are enrolled only verified, once, and on the account that asked", async () => {
    const [person, other] = [await world.person("asker"), await world.person("other")];
    const options = await person.ok("POST", "/passkeys/options");
    const key = softAuthenticator(ORIGIN);
    const refusal = async (by, credential) =>
      (await by.refused("POST", "/passkeys", { name: "x", credential })).code;
    expect(await refusal(other, key.create(options))).toBe("VALIDATION_ERROR");
    expect(await refusal(person, key.create(options, { verified: false }))).toBe("VALIDATION_ERROR");
    await person.ok("POST", "/passkeys", { name: "x", credential: key.create(options) });
    expect(await refusal(person, softAuthenticator(ORIGIN).create(options))).toBe("VALIDATION_ERROR");
    expect(await refusal(other, key.create(await other.ok("POST", "/passkeys/options")))).toBe(
      "VALIDATION_ERROR",
    );
  });

  it("are taken without a look at their maker's certificates", async () => {
    const statement = new Map([["x5c", [Buffer.from("not a certificate")]]]);
    const { recovery_codes } = await enrolled(await world.person("attested"), {
      format: "android-key",
      statement,
    });
    expect(recovery_codes).toHaveLength(8);
  });

  it("let a recovery code be used while the codes are being replaced", async () => {
    const person = await world.person("hurried");
    let { recovery_codes } = await enrolled(person);
    for (let round = 0; round < 12; round++) {
      const using = world.visitor().send("POST", "/v1/sign-in/recovery-code", { code: recovery_codes[0] });
      ({ recovery_codes } = await person.ok("POST", "/recovery-codes"));
      expect([200, 401]).toContain((await using).status);
    }
  });

  it("bring recovery codes, which work once and however they were copied", async () => {
    const person = await world.person("forgetful");
    const { recovery_codes: codes } = await enrolled(person);
    expect((await enrolled(person)).recovery_codes).toBeNull();
    async function recovers(code) {
      const visitor = world.visitor();
      await visitor.send("POST", "/v1/sign-in/recovery-code", { code });
      return visitor.whoAmI();
    }
    const sloppy = ` ${codes[0].toLowerCase().replaceAll("-", " – ").replaceAll("0", "O").replaceAll("1", "l")} `;
    expect([await recovers(sloppy), await recovers(codes[0])]).toEqual([person.name, null]);
    expect((await person.ok("GET", "/sign-in-methods")).recovery_codes_left).toBe(7);

    const [fresh] = (await person.ok("POST", "/recovery-codes")).recovery_codes;
    expect([await recovers(codes[1]), await recovers(fresh)]).toEqual([null, person.name]);
  });
});
