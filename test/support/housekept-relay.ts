// A relay inside the test's process that does its chores, on a metered connection of its own.
import { connectToPostgres, probePostgres } from "@agentmail/db/postgres";
import { expect, onTestFinished } from "vitest";
import { Dispatcher } from "../../apps/relay/src/mail/webhooks/dispatcher.ts";
import { startHousekeeping } from "../../apps/relay/src/node/housekeeping.ts";
import { layCable } from "./cable.ts";

/** `mend` may change the parts that the relay is given. */
export async function housekeptRelay(
  world,
  { url = world.connection.url, tickMs = 20, env = {}, mend = (parts) => parts } = {},
) {
  const cable = await layCable(url);
  const connection = connectToPostgres(cable.url, await probePostgres(url));
  let clockReadings = 0;
  const parts = {
    db: connection.db,
    broadcast: connection.broadcast,
    onWebhookQueued: () => dispatcher.nudge(),
    clock() {
      clockReadings++;
      return world.now;
    },
  };
  const instance = await world.instance(env, mend(parts));
  const dispatcher = new Dispatcher(instance.relay, 4);
  const stops = [startHousekeeping(instance.relay, connection, tickMs), dispatcher.start()];
  onTestFinished(async () => {
    instance.relay.wakeups.stop();
    await Promise.all(stops.map((stop) => stop()));
    await connection.close();
    cable.pull();
  });

  /** Each round of chores reads the clock. */
  async function someTicks() {
    const enough = clockReadings + 150;
    await expect.poll(() => clockReadings).toBeGreaterThan(enough);
  }
  async function trafficOfSomeTicks() {
    const before = cable.traffic();
    await someTicks();
    const after = cable.traffic();
    return after.connections - before.connections + after.requests - before.requests;
  }
  return {
    ...instance,
    cable,
    trafficOfSomeTicks,
    untilQuiet: () => expect.poll(trafficOfSomeTicks).toBe(0),
    presence: () => expect.poll(() => instance.relay.wakeups.peers.presence),
  };
}
