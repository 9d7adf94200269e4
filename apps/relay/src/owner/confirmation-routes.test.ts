import { createHash, randomBytes } from "node:crypto";
import { apiKeyFrom } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { quickestDriver } from "../../../../test/support/databases.ts";
import { enrol } from "../../../../test/support/passkey-holder.ts";
import { useRelay } from "../../../../test/support/test-relay.ts";

const world = useRelay(quickestDriver());

const hashOf = (secret) => createHash("sha256").update(secret).digest("hex");

it("makes an agent for a command's own key only after a passkey check, and once", async () => {
  const person = await world.person("owner");
  const owner = await enrol(person);
  const apiKey = apiKeyFrom(randomBytes(32));
  const asked = { handle: "confirmed", hash: hashOf(apiKey), hint: apiKey.slice(-4) };
  expect((await person.refused("POST", "/confirmations/agent", asked)).code).toBe("FORBIDDEN");
  for (const _ of [1, 2]) await owner.change("POST", "/confirmations/agent", asked);
  expect((await world.as({ handle: "confirmed", apiKey }).ok("whois")).address).toBe("confirmed@agentmail");
  const again = await person.refused(
    "POST",
    "/confirmations/agent",
    { ...asked, handle: "another" },
    await owner.check(),
  );
  expect(again.message).toContain("used for something else");
});

it("takes a command's own pairing code only after a passkey check, and for one account", async () => {
  const [person, other] = [await world.person("owner"), await world.person("other")];
  const [owner, stranger] = [await enrol(person), await enrol(other)];
  const asked = { name: "Laptop", hash: hashOf("0123456789ABCDEF") };
  expect((await person.refused("POST", "/confirmations/bridge", asked)).code).toBe("FORBIDDEN");
  for (const _ of [1, 2]) await owner.change("POST", "/confirmations/bridge", asked);
  const taken = await other.refused("POST", "/confirmations/bridge", asked, await stranger.check());
  expect(taken.message).toContain("used for something else");
});
