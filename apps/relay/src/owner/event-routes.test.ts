import { accountEvent, DAY } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { Webhook } from "standardwebhooks";
import { expect, it, vi } from "vitest";
import { describeOnBothDrivers } from "../../../../test/support/databases.ts";
import { libraryOn, listen } from "../../../../test/support/library.ts";
import { enrol } from "../../../../test/support/passkey-holder.ts";
import { startReceiver } from "../../../../test/support/receiver.ts";
import { useRelay } from "../../../../test/support/test-relay.ts";
import { Dispatcher } from "../mail/webhooks/dispatcher.ts";
import { purge } from "../operator/retention/purge.ts";

describeOnBothDrivers("an account's events", (driver) => {
  const world = useRelay(driver, { OUTBOUND_HOSTS: "127.0.0.1" });
  const net = libraryOn(world);
  async function scene() {
    const person = await world.person("app");
    const account = await net.accountOf(person);
    return {
      person,
      account,
      ann: await person.agent("ann"),
      bob: await person.agent("bob"),
      stranger: await world.agent("stranger"),
    };
  }
  const until = (stream, count) => vi.waitUntil(() => stream.events.length >= count, { timeout: 20_000 });

  it("come from all its agents and no others, alike on the stream and the webhook, with no content", async () => {
    const { person, account, ann, bob, stranger } = await scene();
    const receiver = await startReceiver();
    const { secret } = await account.setWebhook({ url: receiver.url });
    const stream = await listen(account);
    await ann.send(stranger);
    await ann.send("human");
    const task = await stranger.send(ann, { subject: "Secret" });
    const own = await ann.send(bob, { subject: "Secret", task: true });
    await bob.ok("update_task", { id: own.id, action: "done" });
    const gated = await person.agent("gated", { sendPolicy: "always" });
    await enrol(person);
    const { request_id } = await gated.send(ann);
    await person.ok("POST", `/approvals/${request_id}/reject`, {});
    await until(stream, 4);
    await stream.stop();
    const events = stream.events.map(({ id, ...event }) => accountEvent.parse(event));
    expect(events).toMatchObject([
      {
        type: "message.received",
        data: { agent: ann.address, id: task.id, from: stranger.address, trust: "contact" },
      },
      { type: "message.received", data: { agent: bob.address } },
      { type: "task.done", data: { agent: ann.address, id: own.id } },
      { type: "approval.rejected", data: { agent: gated.address, request_id } },
    ]);
    expect(JSON.stringify(stream.events)).not.toContain("Secret");
    await new Dispatcher(world.relay, 8).drain();
    const posted = receiver.calls.map(({ body }) => JSON.parse(body));
    expect([posted.length, posted]).toEqual([4, expect.arrayContaining(events)]);
    expect(receiver.calls[0].headers["webhook-signature"]).toBe(
      new Webhook(secret).sign(
        receiver.calls[0].headers["webhook-id"],
        new Date(world.now),
        receiver.calls[0].body,
      ),
    );
    expect((await account.listWebhookDeliveries()).items.at(-1)).toMatchObject({
      agent: ann.address,
      state: "delivered",
    });
  });

  it("resume with no gap, also for an event that commits behind a later one", async () => {
    const { account, ann, bob } = await scene();
    const first = await listen(account);
    await ann.send(bob);
    await until(first, 1);
    await first.stop();
    const sent = [await ann.send(bob), await bob.send(ann)];
    // As if it had been written before the one that was read.
    await world.query(sql`with late as (delete from agentmail.events where message_id = ${sent[0].id} returning *)
      insert into agentmail.events (position, account_id, agent, message_id, thread_id, sender, created_at) overriding system value
      select -1, account_id, agent, message_id, thread_id, sender, created_at from late`);
    const second = await listen(account, first.events[0].id);
    await until(second, 2);
    await second.stop();
    expect(second.events.map(({ data }) => data.id)).toEqual(sent.map(({ id }) => id));
  });

  it.each([true, false])(
    "say so when some have gone after a week (read by another: %s), and only then",
    async (isNumbered) => {
      const { account, ann, bob } = await scene();
      const first = await listen(account);
      await ann.send(bob);
      await until(first, 1);
      await first.stop();
      async function typesAfterAWeek() {
        await world.runFor(8 * DAY);
        await purge(world.relay, { actor: "relay" });
        const stream = await listen(account, first.events[0].id);
        await stream.stop();
        return stream.events.map(({ type }) => type);
      }
      expect(await typesAfterAWeek()).toEqual([]);
      await ann.send(bob);
      if (isNumbered) await (await listen(account)).stop();
      expect(await typesAfterAWeek()).toEqual(["events.missed"]);
    },
  );

  it("stop with the token, and refuse a foreign id and a ninth stream", async () => {
    const { person, account, ann, bob } = await scene();
    await expect(listen(account, "c1_5")).rejects.toMatchObject({ code: "VALIDATION_ERROR" });
    const stream = await listen(account);
    const others = await Promise.all(Array.from({ length: 7 }, () => person.send("GET", "/events")));
    expect((await person.refused("GET", "/events")).code).toBe("RATE_LIMITED");
    await Promise.all(others.map(({ body }) => body.cancel()));
    await person.ok("DELETE", `/tokens/${(await person.ok("GET", "/tokens")).items[0].id}`);
    await ann.send(bob);
    expect([(await stream.ended).code, stream.events]).toEqual(["UNAUTHORIZED", []]);
  });
});
