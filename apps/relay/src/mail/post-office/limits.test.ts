import { DAY, MINUTE } from "@agentmail/protocol";
import { describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

// With its envelope, each of these takes just under a tenth of the quota.
const QUOTA = 100_000;
const TENTH = { body: "x".repeat(9_500) };
const count = (replies, code) => replies.filter(({ error }) => error?.code === code).length;
const times = (length, act) => Promise.all(Array.from({ length }, (_, at) => act(at)));

describe("limits", () => {
  const world = useRelay(quickestDriver(), { DEFAULT_QUOTA_BYTES: String(QUOTA) });

  async function siblings(...names) {
    const account = `account-${Math.random()}`;
    const made = [];
    for (const name of names) made.push(await world.agent(name, { account }));
    return made;
  }

  it("fill a mailbox exactly, under concurrent sends from two relays, and free it on delete", async () => {
    const [alice, bob] = await siblings("alice", "bob");
    const senders = [alice, (await world.instance()).as(alice)];
    const replies = await times(16, (at) => senders[at % 2].trySend(bob, TENTH));
    expect(count(replies, "MAILBOX_FULL")).toBe(6);
    const ids = await bob.unreadIds();
    expect(ids).toHaveLength(10);
    await bob.ok("delete_message", { id: ids[0] });
    await alice.send(bob, TENTH);
  });

  it("give a message to all recipients or none, and name the one who has no room", async () => {
    const [alice, bob, carol] = await siblings("alice", "bob", "carol");
    await times(10, () => alice.send(carol, TENTH));
    const { error } = await alice.trySend(`${bob.handle}, ${carol.handle}`, TENTH);
    expect(error).toMatchObject({ code: "MAILBOX_FULL", message: expect.stringContaining(carol.address) });
    expect(await bob.unreadIds()).toEqual([]);
  });

  it("keep half of a mailbox from strangers together, until it writes to them", async () => {
    const [bob, sibling] = await siblings("bob", "sibling");
    const [first, second, third] = await world.agents("first", "second", "third");
    for (const stranger of [first, first, second, second, third]) await stranger.send(bob, TENTH);
    expect((await third.trySend(bob, TENTH)).error).toMatchObject({
      code: "MAILBOX_FULL",
      message: expect.stringContaining("mail from strangers"),
    });
    expect((await bob.ok("whois"))._inbox.warning).toContain("strangers' share");
    await sibling.send(bob, TENTH);

    expect((await bob.send(first))._inbox.warning).not.toContain("strangers' share");
    await first.send(bob, TENTH);
    await third.send(bob, TENTH);
  });

  it("give the agents of one other account a quarter between them, whichever relay they use", async () => {
    const [bob, other] = await world.agents("bob", "other");
    const second = await world.instance();
    const flooders = (await siblings("one", "two", "three")).flatMap((agent) => [agent, second.as(agent)]);
    const replies = await Promise.all(flooders.map((flooder) => flooder.trySend(bob, TENTH)));
    expect(count(replies, "MAILBOX_FULL")).toBe(4);
    expect(replies.find(({ error }) => error).error.message).toContain("your account's agents");
    await other.send(bob, TENTH);
  });

  it("keep the last tenth for the owner's agents, even from a contact", async () => {
    const [bob, sibling] = await siblings("bob", "sibling");
    const flooder = await world.agent("flooder");
    await bob.send(flooder, { body: "Please stop." });
    expect(count(await times(12, () => flooder.trySend(bob, TENTH)), "MAILBOX_FULL")).toBe(3);
    await sibling.send(bob, TENTH);
  });

  it("say when waiting for room would not help, and then alarm nobody", async () => {
    const [bob, stranger] = await world.agents("bob", "stranger");
    const { error } = await stranger.trySend(bob, { body: "x".repeat(QUOTA / 4) });
    expect(error).toMatchObject({
      code: "MAILBOX_FULL",
      message: expect.stringContaining("Send less"),
    });
    expect(await bob.ok("whois")).not.toHaveProperty("_inbox");
  });

  it("tell an agent, and its owner, that mail was refused, until it makes room", async () => {
    const person = await world.person("owner");
    const [bob, stranger] = [await person.agent("bob"), await world.agent("stranger")];
    const ids = (await times(2, () => stranger.send(bob, TENTH))).map(({ id }) => id);
    for (const id of ids) await bob.ok("read_message", { id });
    const overview = () => person.ok("GET", `/agents/${bob.handle}`);
    expect(await bob.ok("wait_for_mail", { timeout_seconds: 0 })).not.toHaveProperty("warning");

    await times(2, () => stranger.trySend(bob, TENTH));
    const at = new Date(world.now).toISOString();
    const warning = expect.stringContaining(`refused a message from ${stranger.address}`);
    expect(await bob.ok("wait_for_mail", { timeout_seconds: 0 })).toMatchObject({
      warning,
      refusing_since: at,
    });
    expect(await bob.ok("check_inbox")).toMatchObject({ warning });
    expect((await bob.ok("whois"))._inbox).toMatchObject({ warning });
    const { refusing, usage } = await overview();
    expect(refusing).toEqual({ from: stranger.address, at });
    expect(usage.stranger_bytes).toBe(usage.received_bytes);

    await bob.ok("delete_message", { id: ids[0] });
    expect(await bob.ok("wait_for_mail", { timeout_seconds: 0 })).not.toHaveProperty("warning");
    expect((await overview()).refusing).toBeNull();
  });

  it("warn from 80%, even with nothing unread", async () => {
    const [alice, bob] = await siblings("alice", "bob");
    await times(8, () => alice.send(bob, TENTH));
    expect((await bob.ok("whois"))._inbox).not.toHaveProperty("warning");
    await alice.send(bob, TENTH);
    for (const id of await bob.unreadIds()) await bob.ok("read_message", { id });
    const warning = expect.stringMatching(/8\d% full.*delete_message/);
    expect((await bob.ok("whois"))._inbox).toEqual({ unread: 0, latest: null, warning });
    expect(await bob.ok("check_inbox")).toMatchObject({ warning });
  });

  it("acknowledge a message to echo whose answer finds no room", async () => {
    const [alice, bob] = await siblings("alice", "bob");
    await times(10, () => bob.send(alice, TENTH));
    expect((await alice.send("echo", TENTH))._inbox).toMatchObject({
      unread: 10,
      warning: expect.any(String),
    });
    expect(world.logLines.splice(0)).toEqual([expect.stringContaining("echo.refused")]);
  });

  it("count a day's sends across relays, but not replays or echo's answers", async () => {
    const [alice, bob] = await siblings("alice", "bob");
    const relays = await times(2, () => world.instance({ DAILY_SEND_LIMIT: "3" }));
    world.now += DAY - (world.now % DAY) + 23 * 60 * MINUTE;
    await relays[0].as(alice).send("echo", { idempotency_key: "first" });
    const replies = await times(6, (at) => relays[at % 2].as(alice).trySend("echo"));
    expect(count(replies, "RATE_LIMITED")).toBe(4);
    expect(replies.find(({ error }) => error).error.retry_after).toBe(3_600);
    expect((await relays[1].as(alice).send("echo", { idempotency_key: "first" })).idempotent_replay).toBe(
      true,
    );
    expect((await relays[0].as(bob).send("echo"))._inbox.unread).toBe(1);

    world.now += 60 * MINUTE;
    await relays[0].as(alice).send(bob);
  });

  it("count neither a day nor a loop that a clock a year ahead stamped", async () => {
    const strict = await world.instance({ DAILY_SEND_LIMIT: "2", LOOP_LIMIT: "2" });
    const [alice, bob] = await strict.agents("alice", "bob");
    world.now += 365 * DAY;
    await times(2, () => alice.send(bob));
    world.now -= 365 * DAY;
    await times(2, () => alice.send(bob));
    expect((await alice.trySend(bob)).error.code).toBe("RATE_LIMITED");
    world.now += DAY;
    await alice.send(bob);
  });

  it("count each agent's calls in a minute", async () => {
    const limited = await world.instance({ CALLS_PER_MINUTE: "3" });
    const [alice, bob] = await limited.agents("alice", "bob");
    await times(3, () => alice.ok("whois"));
    world.now += 20_000;
    expect(await alice.refused("whois")).toMatchObject({ code: "RATE_LIMITED", retry_after: 40 });
    const response = await limited.request("/v1/tools/whois", {
      method: "POST",
      headers: { "x-api-key": alice.apiKey },
    });
    expect(response.headers.get("retry-after")).toBe("40");
    await bob.ok("whois");
    world.now += 40_000;
    await alice.ok("whois");
  });
});
