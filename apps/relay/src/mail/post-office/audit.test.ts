import { revokeApiKey } from "@agentmail/db";
import { DAY, HOUR } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";
import { rotateServerKeys } from "../../owner/agents/change-keys.ts";

describeOnBothDrivers("the audit log", (driver) => {
  const world = useRelay(driver);
  const entriesOf = ({ handle }) =>
    world.query(sql`select action, actor, target, peers from agentmail.audit_log
      where account_id = (select account_id from agentmail.agents where handle = ${handle}) order by id`);

  it("records every write under its account, with who made it", async () => {
    const alice = await world.agent("alice");
    const bob = await world.agent("bob", { passphrase: "a passphrase" });
    const { id } = await alice.send(bob);
    await bob.ok("unlock_keychain", { passphrase: "a passphrase" });
    await bob.ok("read_message", { id });
    await bob.ok("read_message", { id });
    await bob.ok("delete_message", { id });
    await rotateServerKeys(world.relay, "admin", alice.handle);
    await revokeApiKey(world.db, { actor: "admin", now: world.now }, alice.handle, alice.apiKeyId);
    await world.runFor(61 * DAY);
    await purge(world.relay, { actor: "relay" });

    const made = ["account.create", "agent.create", "api_key.create"].map((action) => ({
      action,
      actor: "admin",
    }));
    expect(await entriesOf(alice)).toMatchObject([
      ...made,
      { action: "message.send", actor: `key:${alice.apiKeyId}`, target: id, peers: [bob.handle] },
      { action: "key.pin", peers: [bob.handle] },
      { action: "agent.rotate_keys" },
      { action: "api_key.revoke", target: alice.apiKeyId },
      { action: "message.expire", actor: "relay", target: id },
    ]);
    expect(await entriesOf(bob)).toMatchObject([
      ...made,
      { action: "keychain.attempt" },
      { action: "keychain.unlock" },
      { action: "key.pin", peers: [alice.handle] },
      { action: "message.read", actor: `key:${bob.apiKeyId}`, target: id },
      { action: "message.delete", target: id },
    ]);
  });

  it("records twenty unlockings of a keychain an hour, however many there are", async () => {
    const bob = await world.agent("bob", { passphrase: "a passphrase" });
    const unlockings = async () =>
      (await entriesOf(bob)).filter(({ action }) => action === "keychain.unlock");
    for (let count = 0; count < 25; count++) await bob.ok("unlock_keychain", { passphrase: "a passphrase" });
    expect(await unlockings()).toHaveLength(20);
    world.now += HOUR + 1;
    await bob.ok("unlock_keychain", { passphrase: "a passphrase" });
    expect(await unlockings()).toHaveLength(21);
  });

  it("forgets single messages after AUDIT_TTL_DAYS, however many, and nothing else", async () => {
    const { relay } = await world.instance({ AUDIT_TTL_DAYS: "10" });
    const [alice, bob] = await world.agents("alice", "bob");
    const old = await alice.send(bob);
    await world.query(sql`insert into agentmail.audit_events (at, source, account_tag, message_id)
      select at, source, account_tag, message_id from agentmail.audit_events, generate_series(1, 9000)
      where message_id = ${old.id}`);
    await world.runFor(6 * DAY);
    const { id } = await alice.send(bob);
    const before = await entriesOf(alice);
    await world.runFor(5 * DAY);
    await purge(world.relay, { actor: "relay" });
    expect(await entriesOf(alice)).toHaveLength(before.length);

    await purge(relay, { actor: "relay" });
    expect(await entriesOf(alice)).toEqual(
      before.filter(({ action, target }) => action !== "message.send" || target === id),
    );
  });

  it.each([
    "update agentmail.audit_log set actor = 'x'",
    "delete from agentmail.audit_log",
    "update agentmail.audit_events set at = now()",
    "delete from agentmail.audit_events",
    "truncate agentmail.audit_events",
    "update agentmail.audit_sources set actor = 'x'",
    "delete from agentmail.audit_sources",
  ])("refuses: %s", async (statement) => {
    await expect(world.query(sql.raw(statement))).rejects.toMatchObject({
      cause: { message: "the audit log is append-only" },
    });
  });
});
