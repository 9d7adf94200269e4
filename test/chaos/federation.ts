// Two federated relays, one on Postgres and one embedded, whose agents write to each other through kills, lost answers,
// partitions and restores.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Finding } from "@agentmail/protocol";
import postgres from "postgres";
import { layCable } from "../support/cable.ts";
import { steadyPort } from "../support/postgres-server.ts";
import { BUILT_COMMAND, launch, startRelay } from "../support/processes.ts";
import { type Caller, clientOf } from "./client.ts";
import type { Run } from "./run.ts";
import { openDatabase, SETTINGS } from "./site.ts";

const DOMAINS = ["acme.example", "globex.example"];
const HANDLES = ["alice", "bob"];
const DELIVERY = /POST \/v1\/federation\/deliver/;

async function openSide(run: Run, folder: string, domain: string, storage: Record<string, string>) {
  const port = await steadyPort();
  const url = `http://127.0.0.1:${port}`;
  // The other relay comes through it, and agents do not.
  const cable = await layCable(`${url}/`);
  run.undo.push(cable.pull);
  const ADMIN_TOKEN = randomBytes(24).toString("hex");
  const ENCRYPTION_KEY = randomBytes(32).toString("base64");
  const env = {
    ...SETTINGS,
    DATA_DIR: join(folder, domain),
    ...storage,
    ADMIN_TOKEN,
    ENCRYPTION_KEY,
    PORT: String(port),
    RELAY_DOMAIN: domain,
    FEDERATION_PEERS: "",
  };
  let server: Awaited<ReturnType<typeof startRelay>> | undefined;
  run.undo.push(() => server?.stop("SIGKILL"));
  const client = clientOf([url], run.signal);
  return {
    ...{ domain, env, cable, client },
    admin: client.person({ authorization: `Bearer ${ADMIN_TOKEN}` }),
    owner: client.person(),
    /** While true, its agents start no send. */
    isQuiet: false,
    sending: new Set<Promise<unknown>>(),
    async start() {
      server = await startRelay(env);
    },
    stop: (signal?: NodeJS.Signals) => server?.stop(signal),
    async wipe() {
      if (!storage.DATABASE_URL) return rmSync(join(env.DATA_DIR, "database"), { recursive: true });
      const sql = postgres(storage.DATABASE_URL, { onnotice() {} });
      await sql`drop schema agentmail cascade`.finally(sql.end);
    },
    async command(...args: string[]) {
      const { status, stdout, stderr } = await launch([...BUILT_COMMAND, ...args], { env }).finished;
      if (status !== 0) throw new Error(`agentmail ${args[0]} failed: ${stdout}${stderr}`);
    },
  };
}

type Side = Awaited<ReturnType<typeof openSide>>;

interface Agent extends Caller {
  side: Side;
  address: string;
  /** By recipient, the subjects that were acknowledged, in order. */
  sent: Map<string, string[]>;
}

async function openAgents(sides: Side[]): Promise<Agent[]> {
  const agents: Agent[] = [];
  for (const side of sides) {
    const { url } = await side.admin.ok<{ url: string }>("POST", "/v1/admin/login-links", {});
    await side.owner.ok("POST", "/v1/sign-in/link", { token: new URL(url).hash.slice(1) });
    for (const handle of HANDLES) {
      const { api_key } = await side.owner.ok<{ api_key: string }>("POST", "/agents", { handle });
      for (const other of sides.filter((each) => each !== side))
        await side.owner.ok("POST", `/agents/${handle}/contacts`, {
          address: `@${other.domain}`,
          contact: true,
        });
      agents.push({
        ...side.client.caller(api_key),
        side,
        address: `${handle}@${side.domain}`,
        sent: new Map(),
      });
    }
  }
  return agents;
}

async function keepWriting(run: Run, agent: Agent, others: Agent[]): Promise<void> {
  const dice = run.dice(agent.address);
  for (let number = 0; run.isStormy; number++) {
    await run.pause(dice.between(10, 120));
    if (agent.side.isQuiet) continue;
    const to = dice
      .shuffle(others)
      .slice(0, dice.between(1, 2))
      .map(({ address }) => address);
    const subject = `${agent.address} ${number}`;
    const sending = agent.call("send_message", {
      to: to.join(),
      subject,
      body: "x".repeat(dice.between(1, 3000)),
      idempotency_key: subject,
    });
    agent.side.sending.add(sending);
    await sending;
    agent.side.sending.delete(sending);
    for (const address of to) agent.sent.set(address, [...(agent.sent.get(address) ?? []), subject]);
    run.ledger.count("sends acknowledged");
  }
}

async function allOf<Tool extends "check_inbox" | "get_sent">(agent: Agent, tool: Tool) {
  const pages = [await agent.call(tool, { limit: 50 })];
  for (let before = pages[0]?.next_before; before; before = pages.at(-1)?.next_before)
    pages.push(await agent.call(tool, { limit: 50, before }));
  return pages
    .flatMap(({ messages }): { subject: string | null; status?: string; error?: string }[] => messages)
    .reverse();
}

/** Until the side's outbox is empty. */
async function drained(run: Run, { owner }: Side): Promise<void> {
  for (;;) {
    const { items } = await owner.ok<{ items: { id: string; queued: number; retry_at: string | null }[] }>(
      "GET",
      "/relay/peers",
    );
    if (items.every(({ queued }) => queued === 0)) return;
    // As an operator would, in place of a back-off of minutes.
    for (const { id, retry_at } of items) if (retry_at) await owner.ok("POST", `/relay/peers/${id}/retry`);
    await run.pause(300);
  }
}

function faultsOf(run: Run, folder: string, sides: Side[]): Record<string, (side: Side) => Promise<void>> {
  const dice = run.dice("faults");
  let backups = 0;
  return {
    async "relay killed"(side) {
      await side.stop("SIGKILL");
      await run.pause(dice.between(0, 500));
      await side.start();
    },
    async "answer lost"({ cable }) {
      await run.unlessEnded(cable.loseAnswerTo(DELIVERY));
      await cable.mend();
    },
    async partition() {
      for (const { cable } of sides) cable.pull();
      await run.pause(dice.between(500, 2_000));
      for (const { cable } of sides) await cable.mend();
    },
    /** Its own agents are quiet, because what they sent after the backup would go with the restore. */
    async "relay restored"(side) {
      const file = join(folder, `backup-${backups++}`);
      side.isQuiet = true;
      await Promise.all(side.sending);
      await side.command("backup", file);
      await run.pause(500);
      for (const each of sides) await drained(run, each);
      await side.stop();
      await side.wipe();
      await side.command("restore", file);
      await side.start();
      side.isQuiet = false;
    },
  };
}

export async function federatedStorm(run: Run) {
  const folder = mkdtempSync(join(tmpdir(), "agentmail-chaos-"));
  run.undo.push(() => rmSync(folder, { recursive: true, force: true }));
  const storages: Record<string, string>[] = [
    { DATABASE_URL: (await openDatabase(run)).cable.url },
    run.dataDir ? { DATA_DIR: run.dataDir } : {},
  ];
  const sides = await Promise.all(
    DOMAINS.map((domain, at) => openSide(run, folder, domain, storages[at] ?? {})),
  );
  for (const side of sides)
    side.env.FEDERATION_PEERS = sides.map(({ domain, cable }) => `${domain}=${cable.url}`).join();
  await Promise.all(sides.map((side) => side.start()));
  const agents = await openAgents(sides);
  const writers = Promise.all(
    agents.map((agent) =>
      keepWriting(
        run,
        agent,
        agents.filter(({ side }) => side !== agent.side),
      ),
    ),
  );
  writers.catch(run.end);

  const dice = run.dice("schedule");
  const faults = Object.entries(faultsOf(run, folder, sides));
  // Each round has every fault once, and takes the sides in turn.
  for (let round = 0; round < Math.ceil(run.seconds / 15); round++) {
    for (const [at, [kind, strike]] of dice.shuffle([...faults.entries()])) {
      const side = sides[(round + at + 1) % sides.length] as Side;
      await run.pause(dice.between(200, 1_000));
      run.tell(`${kind}: ${side.domain}`);
      await strike(side);
      run.ledger.count(kind);
    }
  }
  run.isStormy = false;
  await writers;
  run.tell("the queues drain");
  // A restored relay's greeting may bring more.
  for (const side of [...sides, ...sides]) await drained(run, side);
  return { sides, agents };
}

/** What each agent has must be what the others were told had been accepted: all of it, once, and in order. */
export async function auditFederation({
  sides,
  agents,
}: Awaited<ReturnType<typeof federatedStorm>>): Promise<string[]> {
  const problems: string[] = [];
  for (const reader of agents) {
    const inbox = await allOf(reader, "check_inbox");
    for (const writer of agents.filter(({ side }) => side !== reader.side)) {
      const due = writer.sent.get(reader.address) ?? [];
      const got = inbox.flatMap(({ subject }) => (subject?.startsWith(`${writer.address} `) ? subject : []));
      const wrong = Array.from({ length: Math.max(due.length, got.length) }).findIndex(
        (_, at) => due[at] !== got[at],
      );
      if (due.length === 0) problems.push(`${writer.address} sent nothing to ${reader.address}.`);
      if (wrong >= 0) problems.push(`${reader.address} has "${got[wrong]}" where "${due[wrong]}" is due.`);
    }
    for (const { subject, status } of await allOf(reader, "get_sent"))
      if (status !== "stored") problems.push(`"${subject}" is ${status}.`);
  }
  for (const { admin, domain } of sides) {
    const { findings } = await admin.ok<{ findings: Finding[] }>("GET", "/v1/admin/doctor");
    const store = findings.find(({ check }) => check === "store");
    if (store?.status !== "ok") problems.push(`The doctor of ${domain} says: ${store?.message}`);
  }
  return problems;
}
