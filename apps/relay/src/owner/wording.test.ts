import { expect, it } from "vitest";
import { quickestDriver } from "../../../../test/support/databases.ts";
import { enrol } from "../../../../test/support/passkey-holder.ts";
import { useRelay } from "../../../../test/support/test-relay.ts";

const world = useRelay(quickestDriver(), { LOOP_LIMIT: "1" });
const NO_ID = "00000000-0000-4000-8000-000000000000";

it("gives a person and an agent the same code, and each a next step of their own", async () => {
  const person = await world.person("writer");
  const [agent, peer] = [await person.agent("own"), await world.agent("peer")];
  const path = `/agents/${agent.handle}`;
  await agent.send(peer);
  await peer.send(agent);
  const mail = { to: peer.handle, subject: "Again", body: "Again" };
  for (const [tool, args, toAgent, toPerson] of [
    [
      "send_message",
      mail,
      "ask your human (write to human) how to go on.",
      "“Let it go on” on the agent's page, or wait.",
    ],
    ["reply", { id: NO_ID, body: "Hi" }, "from check_inbox or get_sent.", "deleted or have expired."],
    ["reply", { id: "half", body: "Hi" }, "from check_inbox or get_sent.", "all of it was copied."],
    ["send_message", { ...mail, body: "a\0" }, "as base64.", "not text. Remove it."],
  ]) {
    const persons = await person.refused("POST", `${path}/tools/${tool}`, args);
    expect(persons.message.slice(-toPerson.length)).toBe(toPerson);
    expect(await agent.refused(tool, args)).toEqual({
      code: persons.code,
      retry_after: persons.retry_after,
      message: expect.stringContaining(toAgent),
    });
  }
  expect((await person.refused("GET", `/approvals/${NO_ID}`)).message).not.toContain("approval_required");
});

it("tells a locked agent of the dashboard's Unlock, and its owner of neither tool nor user", async () => {
  const person = await world.person("keeper");
  const agent = await person.agent("locked", { passphrase: "a passphrase of some length" });
  const mail = { to: "echo", subject: "Hi", body: "Hi" };
  const unlock = "Unlock in the dashboard, on your page under Keys";
  expect((await agent.refused("send_message", mail)).message).toMatch(
    new RegExp(`${unlock}.*unlock_keychain`),
  );
  expect((await agent.refused("unlock_keychain", { passphrase: "a guess" })).message).toContain(unlock);
  expect((await person.refused("POST", `/agents/${agent.handle}/tools/send_message`, mail)).message).toBe(
    "This agent's mail is closed. Enter its passphrase to open it.",
  );
});

it("tells the owner why an approved message failed, without the agent's next step", async () => {
  const [person, other] = [await world.person("approver"), await world.person("refuser")];
  const [agent, peer] = [await person.agent("gated", { sendPolicy: "always" }), await other.agent("shut")];
  const owner = await enrol(person);
  const { request_id } = await agent.send(peer);
  await other.ok("PATCH", `/agents/${peer.handle}`, { accepts: "contacts" });
  await owner.approve(request_id);
  expect((await agent.refused("send_message", { request_id })).message).toContain("have your user ask");
  expect((await person.ok("GET", `/approvals/${request_id}`)).failure).toMatch(
    /does not accept mail from this agent.*or ask its owner\.$/,
  );
});
