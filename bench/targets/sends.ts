// Sends through the built relay, against the floor in the same run.
import { randomUUID } from "node:crypto";
import { startServer } from "../../test/support/processes.ts";
import { BODY, type Client, CONNECTIONS, clientOf, inParallel } from "../load.ts";
import { median, peakMegabytes, timed } from "../measures.ts";
import { benchSettings, createAgents, startMeasuredRelay } from "../relay.ts";
import { rest, TRANSPORTS, type Transport } from "../transports.ts";
import { atLeast, atMost, type Part, rounded, slowdown } from "./figure.ts";

const AGENTS = 64;
const PEERS = 4;
const SENDS_PER_ROUND = 4_096;
const SINGLE_SENDS_PER_ROUND = 150;
const WARM_UP_ROUNDS = 2;
const ROUNDS = 7;
/** Each round, every agent meets as many of those that it has not written to. */
const NEW_PEERS = Math.floor((AGENTS - 1 - PEERS) / ROUNDS);

interface Subject {
  name: string;
  client: Client;
  transport: Transport;
  rates: number[];
  singleMs: number[];
}

/** One of the `count` agents that follow the sender, after the first `skipped`. */
const peerOf = (index: number, count = PEERS, skipped = 0) =>
  (index + 1 + skipped + (Math.floor(index / AGENTS) % count)) % AGENTS;
const subjectOf = (name: string, client: Client, transport: Transport): Subject => ({
  ...{ name, client, transport },
  ...{ rates: [], singleMs: [] },
});

/** Round by round. */
function against(base: Subject, { rates }: Subject) {
  const ratios = rates.map((rate, round) => rate / (base.rates[round] ?? Number.NaN));
  const range = `${rounded(Math.min(...ratios))} to ${rounded(Math.max(...ratios))}`;
  return [
    median(ratios),
    `${Math.round(median(rates))} against ${Math.round(median(base.rates))}; rounds ${range}`,
  ] as const;
}

export const sends: Part = async ({ url, sql, undo }) => {
  const env = benchSettings(url, undo, { DEFAULT_QUOTA_BYTES: String(2 ** 30) });
  const relay = await startMeasuredRelay(env, undo);
  const command = [process.execPath, ...process.execArgv, "bench/targets/floor-server.ts"];
  const floorServer = await startServer(command, { env }, "the floor");
  undo.push(floorServer.stop);
  const keys = await createAgents(relay.url, env, AGENTS + 1);
  const client = clientOf(relay.url, undo);
  const floor = subjectOf("floor", clientOf(floorServer.url, undo), rest);
  const ours = Object.entries(TRANSPORTS).map(([name, transport]) => subjectOf(name, client, transport));
  const [mcp = floor] = ours;
  const oneMailbox = subjectOf("into one mailbox", client, mcp.transport);
  const firstContact = subjectOf("first contact", client, mcp.transport);

  let acknowledged = 0;
  async function send(subject: Subject, index: number, to = peerOf(index)): Promise<void> {
    const mail = {
      to: `agent-${to}`,
      subject: `Message ${index}`,
      body: BODY,
      idempotency_key: randomUUID(),
    };
    const answer = await subject.client.ask(
      subject.transport(keys[index % AGENTS] ?? "", "send_message", mail),
    );
    if (!/"status\\?":\\?"stored/.test(answer)) throw new Error(`A send was refused: ${answer}`);
    if (subject !== floor) acknowledged++;
  }
  const rateOf = async (job: (index: number) => Promise<void>, count = SENDS_PER_ROUND) =>
    (count * 1000) / (await timed(() => inParallel(count, CONNECTIONS, job)));

  // Taking turns spreads the machine's noise over all subjects.
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const subject of [floor, ...ours]) {
      const rate = await rateOf((index) => send(subject, index));
      if (round < 0) continue;
      subject.rates.push(rate);
      for (let index = 0; index < SINGLE_SENDS_PER_ROUND; index++)
        subject.singleMs.push(await timed(() => send(subject, index)));
    }
    if (round < 0) continue;
    oneMailbox.rates.push(await rateOf((index) => send(oneMailbox, index, AGENTS)));
    const meet = (index: number) =>
      send(firstContact, index, peerOf(index, NEW_PEERS, PEERS + round * NEW_PEERS));
    firstContact.rates.push(await rateOf(meet, AGENTS * NEW_PEERS));
  }

  const [store] = await sql`select count(*)::int as messages from agentmail.messages`;
  if (store?.messages !== acknowledged)
    throw new Error(`${acknowledged} acknowledged, ${store?.messages} stored`);
  const peak = peakMegabytes((await relay.stop()).stdout);

  return [
    ...ours.map((subject) =>
      atLeast(0.6, `sends a second against the floor, ${subject.name}`, ...against(floor, subject)),
    ),
    atLeast(0.8, `into one mailbox, as a share of ${mcp.name}`, ...against(mcp, oneMailbox)),
    {
      ...atLeast(0, `first contact against the floor, ${mcp.name}`, ...against(floor, firstContact)),
      target: "none",
    },
    ...ours.map(({ name, singleMs }) =>
      slowdown(3, `one send against the floor, ${name}`, median(singleMs), median(floor.singleMs)),
    ),
    atMost(150, "peak memory in those sends, MB", peak, `${acknowledged} messages, all stored`),
  ];
};
