import { DAY } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../test/support/databases.ts";
import { useRelay } from "../../../../test/support/test-relay.ts";

const MIB = 2 ** 20;

describeOnBothDrivers("the default limits", (driver) => {
  const world = useRelay(driver, { DAILY_SEND_LIMIT: undefined });
  const usageOf = async (person, { handle }) => (await person.ok("GET", `/agents/${handle}`)).usage;

  it("are roomier for the owner's agents, also one that was made before any sign-in", async () => {
    const early = await world.agent("early", { account: "owner" });
    const [owner, guest] = [await world.person(), await world.person("guest")];
    const mine = await owner.agent("mine");
    const theirs = await guest.agent("theirs");
    expect(await usageOf(owner, early)).toMatchObject({ quota_bytes: 1024 * MIB, daily_limit: 5_000 });
    expect(await usageOf(guest, theirs)).toMatchObject({ quota_bytes: 5 * MIB, daily_limit: 100 });
    const { items } = await owner.ok("GET", `/relay/accounts/${owner.id}/agents`);
    expect(items[0].default_limits).toEqual({ quota_bytes: 1024 * MIB, daily_limit: 5_000 });

    const file = { attachments: [{ name: "a.txt", text: "x".repeat(MIB) }] };
    for (let count = 0; count < 6; count++) await early.send(mine, file);
    expect((await mine.ok("whois"))._inbox.warning).toBeUndefined();
    for (let count = 0; count < 4; count++) await theirs.send(theirs, file);
    expect((await theirs.trySend(theirs, file)).error.code).toBe("MAILBOX_FULL");

    await world.query(sql`update agentmail.mailboxes set sends = 100 where sends > 0`);
    expect((await early.send(mine))._inbox).toBeUndefined();
    expect((await theirs.trySend(theirs)).error.code).toBe("RATE_LIMITED");
  });

  it("give way to a setting, for every account", async () => {
    const strict = await world.instance({ DAILY_SEND_LIMIT: "1", DEFAULT_QUOTA_BYTES: "9000" });
    const owner = await strict.person();
    const [alice, bob] = [await owner.agent("alice"), await owner.agent("bob")];
    expect(await usageOf(owner, alice)).toMatchObject({ quota_bytes: 9_000, daily_limit: 1 });
    expect((await alice.trySend(bob, { body: "x".repeat(9_000) })).error.code).toBe("MAILBOX_FULL");
    await alice.send(bob);
    expect((await alice.trySend(bob)).error.code).toBe("RATE_LIMITED");
  });

  it("are announced in the badge from 80% of the day's messages, until the next day", async () => {
    const [alice, bob] = await (await world.instance({ DAILY_SEND_LIMIT: "5" })).agents("alice", "bob");
    for (let count = 0; count < 3; count++) expect((await alice.send(bob))._inbox).toBeUndefined();
    expect((await alice.send(bob))._inbox.warning).toContain("4 of today's 5 messages");
    expect((await alice.ok("whois"))._inbox.warning).toContain("4 of today's 5 messages");
    world.now += DAY;
    expect((await alice.ok("whois"))._inbox).toBeUndefined();
  });
});
