// The faults. Each waits for its moment, breaks something, and mends it.
import type { Cable } from "../support/cable.ts";
import type { Dice } from "./dice.ts";
import type { Outside } from "./outside.ts";
import type { Power } from "./power.ts";
import type { Run } from "./run.ts";
import type { Site } from "./site.ts";

/** It throws its dice before it waits for anything. `name` is unique in the run. */
type Fault = (dice: Dice, name: string) => Promise<void>;

/** The faults of one lane take turns, and those of different lanes overlap. */
export interface Lane {
  faults: Record<string, Fault>;
  mostRounds?: number;
}

/** The send is stored, so its retry has to be answered from the record. */
const loseAcknowledgement = (cable: Cable) =>
  cable.loseAnswerTo(/"idempotency_key":"Note /, /^HTTP\/1.1 200/);
const outageMs = (dice: Dice) => dice.between(50, 700);

async function cut(run: Run, cables: Cable[], ms: number): Promise<void> {
  for (const cable of cables) cable.pull();
  await run.pause(ms);
  for (const cable of cables) await cable.mend();
}

function relayLane(run: Run, site: Site): Lane {
  const anyRelay = (dice: Dice) => dice.shuffle(site.relays)[0] ?? site.first;
  return {
    faults: {
      // Just as it answers one send, and so at any stage of the others.
      async "relay killed"(dice) {
        const [relay, ms] = [anyRelay(dice), outageMs(dice)];
        await run.unlessEnded(loseAcknowledgement(relay.cable));
        await relay.kill();
        await run.pause(ms);
        await relay.start();
      },
      async "relay killed, and again as it starts"(dice) {
        const [relay, ms] = [anyRelay(dice), dice.between(200, 1_200)];
        await relay.kill();
        await relay.startAndKill(ms);
        await relay.start();
      },
      async "clients cut off"(dice) {
        const [{ cable }, ms] = [anyRelay(dice), outageMs(dice)];
        await run.unlessEnded(Promise.all([1, 2, 3].map(() => loseAcknowledgement(cable))));
        await cut(run, [cable], ms);
      },
    },
  };
}

const CHECKPOINT_TIMEOUT_MS = 60_000;

function powerLane(run: Run, { first: relay }: Site, power: Power): Lane {
  async function cutAndStart(afterAnotherSync: boolean): Promise<void> {
    await relay.kill();
    power.cut({ afterAnotherSync });
    await relay.start();
  }
  return {
    faults: {
      async "power cut under load"(dice) {
        const afterAnotherSync = dice.chance(0.5);
        await run.unlessEnded(loseAcknowledgement(relay.cable));
        await cutAndStart(afterAnotherSync);
      },
      async "power cut in a checkpoint"(dice) {
        power.dieInCheckpoint(dice.between(0, 15));
        if (!(await Promise.race([relay.whenDead(), run.pause(CHECKPOINT_TIMEOUT_MS)])))
          run.ledger.problems.push("No checkpoint synced the tables.");
        await cutAndStart(dice.chance(0.5));
      },
    },
  };
}

function databaseLane(run: Run, { server, cable }: NonNullable<Site["database"]>): Lane {
  const crash = (how: "immediate" | "SIGKILL") => async (dice: Dice) => {
    const ms = outageMs(dice);
    await server.crash(how);
    // Even in a run that has ended, so that Postgres frees its shared memory.
    await run.pause(ms).finally(server.restart);
  };
  return {
    faults: {
      "Postgres stopped at once": crash("immediate"),
      "Postgres killed": crash("SIGKILL"),
      async "database cut off"(dice) {
        const ms = outageMs(dice);
        // A delivery's parameters hold the envelope's header, and so its sender's handle, beside its actor.
        await run.unlessEnded(cable.loseAnswerTo(/key:.*writer-/s));
        await cut(run, [cable], ms);
      },
    },
  };
}

function bridgeLane(run: Run, outside: Outside): Lane {
  const { imap, smtp, relay } = outside.cables;

  /** Mail comes in, and the bridge waits for the answer to `request`, when `strike` is called. */
  async function inMidSync(
    dice: Dice,
    name: string,
    [cable, request]: [Cable, RegExp],
    strike: () => Promise<void>,
  ) {
    const [before, after] = [dice.between(0, 5), dice.between(2, 8)];
    for (let count = 0; count < before; count++) await outside.receive(dice, `Early ${count} of ${name}`);
    const struck = run.unlessEnded(cable.loseAnswerTo(request)).then(strike);
    const burst = async () => {
      for (let count = 0; count < after; count++) await outside.receive(dice, `Late ${count} of ${name}`);
    };
    await Promise.all([struck, burst()]);
  }

  /** The same, for approved mail on its way out. */
  async function inMidSend(dice: Dice, name: string, request: RegExp, strike: () => Promise<void>) {
    const caught = run.unlessEnded(smtp.loseAnswerTo(request)).then(() => true);
    // Another lane's fault may fail a send before it gets that far.
    for (let count = 0; ; count++) {
      const sending = outside.send(dice, `Send ${count} of ${name}`, "approved").catch(run.end);
      run.stragglers.push(sending);
      if (await Promise.race([caught, sending])) return strike();
    }
  }

  async function restart(): Promise<void> {
    await outside.killBridge();
    await outside.startBridge();
  }
  const fetching: [Cable, RegExp] = [imap, /UID FETCH/];
  const delivering: [Cable, RegExp] = [relay, /POST \/v1\/bridge\/deliver/];
  const WHOLE_MESSAGE = /(^|\r\n)\.\r\n$/;

  return {
    // Their mail has to fit the hour's requests, and an agent's copies of outside mail.
    mostRounds: 12,
    faults: {
      "bridge killed in mid-sync": (dice, name) =>
        inMidSync(dice, name, dice.chance(0.7) ? delivering : fetching, restart),
      "bridge killed in mid-send": (dice, name) =>
        inMidSend(dice, name, dice.chance(0.7) ? WHOLE_MESSAGE : /RCPT TO:/, restart),
      "IMAP cut off in mid-sync"(dice, name) {
        const ms = outageMs(dice);
        return inMidSync(dice, name, fetching, () => cut(run, [imap], ms));
      },
      "SMTP cut off in mid-send"(dice, name) {
        const ms = outageMs(dice);
        return inMidSend(dice, name, WHOLE_MESSAGE, () => cut(run, [smtp], ms));
      },
    },
  };
}

export const lanesOf = (run: Run, site: Site, outside?: Outside): Lane[] => [
  site.power ? powerLane(run, site, site.power) : relayLane(run, site),
  ...(site.database ? [databaseLane(run, site.database)] : []),
  ...(outside ? [bridgeLane(run, outside)] : []),
];
