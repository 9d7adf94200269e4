// A short run of each mode. Then damage is planted in what the run left, and the audit has to name it.

import { connectToPostgres } from "@agentmail/db/postgres";
import { sql } from "drizzle-orm";
import { createTransport } from "nodemailer";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { relayEnvironment } from "../support/built-relay.ts";
import { describeNeeding } from "../support/databases.ts";
import { findDovecot, INSTALL_DOVECOT } from "../support/dovecot.ts";
import { findPostgres, INSTALL_POSTGRES } from "../support/postgres-server.ts";
import { canMount } from "../support/small-disk.ts";
import { argumentsOf, catchUp, writeLetter } from "./agents.ts";
import { audit, findOmissions } from "./audit.ts";
import { openLedger } from "./ledger.ts";
import { POWER_NEEDS } from "./power.ts";
import { newRun } from "./run.ts";
import { scheduleOf } from "./schedule.ts";
import { storm } from "./storm.ts";
import { workOn } from "./tasks.ts";

const SHORT = { seed: 1, seconds: 5 };
/** A stuck run ends itself sooner, and says where. */
const HANG_MS = 400_000;

const needs = findPostgres()
  ? { found: findDovecot(), install: INSTALL_DOVECOT }
  : { found: false, install: INSTALL_POSTGRES };

describeNeeding(needs, "chaos on Postgres and Dovecot", () => {
  const run = newRun({ ...SHORT, mode: "postgres" });
  const { ledger } = run;
  let aftermath = null;
  beforeAll(async () => {
    aftermath = await storm(run);
  }, HANG_MS);
  afterAll(run.close);

  it("breaks no promise", async () => {
    expect(await audit(ledger, aftermath)).toEqual([]);
  });

  it("names each fault that is planted afterwards, and nothing else", async () => {
    const { agents, crew, site, outside } = aftermath;
    const { db, close } = connectToPostgres(site.database.cable.target);
    onTestFinished(close);
    const agentOf = (name) => agents.find(({ handle }) => handle === name);
    const letters = [...ledger.letters.values()];
    const [lost, doubled, corrupted] = letters.filter(
      ({ subject, id, from, to }) =>
        subject.startsWith("Note") &&
        id &&
        to.length === 1 &&
        to[0] !== from &&
        !agentOf(to[0]).seen.get(id).isDeleted,
    );
    const sentOut = letters.find(({ route, fate }) => route === "outgoing" && fate === "acknowledged");
    const refusedOut = letters.find(({ route, lacksApproval }) => route === "outgoing" && lacksApproval);
    const refusedIn = letters.find(({ route, lacksApproval }) => route === "agents" && lacksApproval);

    // With its counters kept right, so that only the ledger can tell.
    await db.execute(
      sql`select agentmail.discard_copies('test', now(), 'test', ${lost.to[0]}, array[${lost.id}::uuid], false, null)`,
    );
    await db.execute(sql`delete from agentmail.idempotency_records where handle = ${doubled.from}`);
    await agentOf(doubled.from).call("send_message", argumentsOf(doubled));
    await db.execute(
      sql`update agentmail.messages set body = set_byte(body, 20, get_byte(body, 20) # 1) where id = ${corrupted.id}`,
    );
    await db.execute(
      sql`update agentmail.mailboxes set received_bytes = received_bytes + 1 where handle = 'writer-0'`,
    );
    await db.execute(sql`update agentmail.agents set send_policy = 'free' where handle = ${refusedIn.from}`);
    await agentOf(refusedIn.from).call("send_message", { ...argumentsOf(refusedIn), to: "writer-0" });
    const smtp = createTransport({ host: "127.0.0.1", port: outside.smtp.port });
    for (const { subject, to } of [sentOut, refusedOut])
      await smtp.sendMail({ from: "planter@example.net", to: to[0], subject, text: "Planted" });
    await db.execute(sql`create or replace function agentmail.judge_task(p_id uuid, p_handle text, p_action text, p_others text[])
      returns text language sql as $$ select 'allowed' $$`);
    await workOn(run, crew, "Unjudged");
    for (const agent of agents) await catchUp(run, agent);

    expect((await audit(ledger, aftermath)).sort()).toEqual(
      [
        `"${lost.subject}" is lost for ${lost.to[0]}.`,
        `"${doubled.subject}" reached ${doubled.to[0]} 2 times.`,
        `"${doubled.subject}" reached the sent mail of ${doubled.from} 2 times.`,
        `"${doubled.subject}" for ${doubled.to[0]} has another id than was acknowledged.`,
        `"${corrupted.subject}" for ${corrupted.to[0]} does not verify (SIGNATURE_INVALID).`,
        `The doctor says: The store is damaged: the text of the message ${corrupted.id} is not what was signed; the counters of writer-0 differ from its copies. Check the disk. Run agentmail backup to save what is left, and restore that or an earlier backup into a new database.`,
        `"${refusedIn.subject}" reached writer-0 before any approval.`,
        `"${refusedIn.subject}" reached the sent mail of ${refusedIn.from}, writer-0 without approval.`,
        `"${sentOut.subject}" reached ${sentOut.to[0]} 2 times.`,
        `"${refusedOut.subject}" reached SMTP before any approval.`,
        `"${refusedOut.subject}" reached ${refusedOut.to[0]} without approval.`,
        '"Unjudged" had 3 holders at once: worker-0, worker-1, worker-2.',
      ].sort(),
    );
  });
});

describe.runIf(canMount())(`chaos with power cuts (needs ${POWER_NEEDS})`, () => {
  const run = newRun({ ...SHORT, mode: "power" });
  let aftermath = null;
  beforeAll(async () => {
    aftermath = await storm(run);
  }, HANG_MS);
  afterAll(run.close);

  it("breaks no promise", async () => {
    expect(await audit(run.ledger, aftermath)).toEqual([]);
  });

  it("names the mail that is lost when nothing syncs", async () => {
    const { agents, site } = aftermath;
    const head = { subject: "Unsynced", route: "agents", from: "writer-0", to: ["writer-1"] };
    const letter = writeLetter(run, run.dice("unsynced"), { ...head, fate: "acknowledged" });
    site.power.ignoreSyncs();
    await agents[0].call("send_message", argumentsOf(letter));
    await site.first.kill();
    site.power.cut();
    await site.first.start();
    expect(await audit(run.ledger, aftermath)).toEqual([
      '"Unsynced" is lost for writer-1.',
      '"Unsynced" is lost for the sent mail of writer-0.',
    ]);
  });
});

describe("chaos", () => {
  it(
    "breaks no promise of the embedded relay",
    async () => {
      const run = newRun({
        ...SHORT,
        mode: "embedded",
        dataDir: (await relayEnvironment("pglite")).DATA_DIR,
      });
      onTestFinished(run.close);
      expect(await audit(run.ledger, await storm(run))).toEqual([]);
    },
    HANG_MS,
  );

  it("fails a run that sent nothing, or in which a fault never fired", () => {
    const ledger = openLedger();
    ledger.count("relay killed");
    const omissions = findOmissions(ledger, { faultKinds: ["relay killed", "Postgres killed"] }).join();
    expect(omissions).toContain('no "sends acknowledged"');
    expect(omissions).toContain('no "Postgres killed"');
    expect(omissions).not.toContain('no "relay killed"');
  });

  it("takes its schedule from the seed", () => {
    const lane = { faults: { first() {}, second() {}, third() {} } };
    const schedule = (seed) => scheduleOf({ seed, seconds: 60 }, lane);
    expect(schedule(7)).toEqual(schedule(7));
    expect(schedule(7)).not.toEqual(schedule(8));
    expect(schedule(7).filter(({ kind }) => kind === "third")).toHaveLength(5);
  });
});
