// Agents that write to each other, follow their mail, read it and delete it.
import { MailError, type NewAgentResponse } from "@agentmail/protocol";
import { type Caller, isDoubtful } from "./client.ts";
import type { Dice } from "./dice.ts";
import type { Letter, Sighting } from "./ledger.ts";
import type { Run } from "./run.ts";
import type { Site } from "./site.ts";

const MOST_STEPS = 10_000;
const WORDS = "the crates leave on monday and nobody has counted them since spring".split(" ");

export interface Agent extends Caller {
  handle: string;
  cursor: string;
  /** By the message's id. */
  seen: Map<string, Sighting>;
}

export async function makeAgent(
  { admin, client }: Site,
  order: { handle: string; account: string; send_policy?: string },
): Promise<Agent> {
  const { api_key } = await admin.ok<NewAgentResponse>("POST", "/v1/admin/agents", order);
  return { handle: order.handle, cursor: "c1_0", seen: new Map(), ...client.caller(api_key) };
}

/** Enters it in the ledger before anything is sent. */
export function writeLetter({ ledger }: Run, dice: Dice, head: Omit<Letter, "body">): Letter {
  const words = dice.shuffle(WORDS).join(" ");
  const letter = { ...head, body: `${head.subject}:${` ${words}`.repeat(dice.between(1, 60))}` };
  ledger.letters.set(letter.subject, letter);
  return letter;
}

export const someOf = (dice: Dice, agents: Agent[]) =>
  dice
    .shuffle(agents)
    .slice(0, dice.chance(0.3) ? dice.between(2, 4) : 1)
    .map(({ handle }) => handle);

export const argumentsOf = ({ to, subject, body, attachment }: Letter) => ({
  to: to.join(", "),
  subject,
  body,
  idempotency_key: subject,
  attachments: attachment ? [{ name: "note.txt", text: attachment }] : [],
});

async function send(run: Run, dice: Dice, agent: Agent, name: string, peers: Agent[]): Promise<void> {
  const givesUp = dice.chance(0.1);
  // The faults withhold the answers to notes, so that a retry is sure to follow.
  const subject = `${givesUp ? "Aside" : "Note"} ${name}`;
  const letter = writeLetter(run, dice, {
    ...{ subject, route: "agents", from: agent.handle, to: someOf(dice, peers), fate: "in doubt" },
    attachment: dice.chance(0.1) ? `Enclosed with ${subject}` : undefined,
  });
  try {
    const sent = await (givesUp ? agent.once : agent.call)("send_message", argumentsOf(letter));
    if (sent.status !== "stored") throw new Error(`"${subject}" is ${sent.status}.`);
    Object.assign(letter, { fate: "acknowledged", id: sent.id });
    run.ledger.count("sends acknowledged");
    if (sent.idempotent_replay) run.ledger.count("retries answered from the record");
  } catch (error) {
    if (!isDoubtful(error)) throw error;
    run.ledger.count("sends left in doubt");
  }
}

/** Takes in all that has come since its cursor. */
export async function catchUp({ ledger }: Run, agent: Agent): Promise<void> {
  for (let hasMore = true; hasMore; ) {
    const page = await agent
      .call("wait_for_mail", { after: agent.cursor, timeout_seconds: 0 })
      .catch((error) => {
        if (/ahead of your mailbox/.test(error.message))
          ledger.problems.push(
            `Mail that ${agent.handle} had seen is lost: its cursor is ahead of its mailbox.`,
          );
        throw error;
      });
    for (const { id, subject } of page.messages) {
      const sighting = agent.seen.get(id) ?? { subject, announced: 0 };
      agent.seen.set(id, { ...sighting, announced: sighting.announced + 1 });
      if (ledger.letters.get(subject ?? "")?.lacksApproval)
        ledger.problems.push(`"${subject}" reached ${agent.handle} before any approval.`);
    }
    agent.cursor = page.cursor;
    hasMore = page.has_more;
  }
}

function ignoreNotFound(error: unknown): undefined {
  if (!(error instanceof MailError && error.code === "NOT_FOUND")) throw error;
}

/** Reads one message, and may delete it. */
export async function attendToMail(run: Run, dice: Dice, agent: Agent): Promise<void> {
  const [place, deletes] = [dice.fraction(), dice.chance(0.4)];
  await catchUp(run, agent);
  const kept = [...agent.seen].filter(([, { isDeleted }]) => !isDeleted);
  const [id, sighting] = kept[Math.floor(place * kept.length)] ?? [];
  if (!sighting) return;
  const message = await agent.call("read_message", { id }).catch(ignoreNotFound);
  if (!message)
    return void run.ledger.problems.push(`"${sighting.subject}" is gone, after ${agent.handle} saw it.`);
  if (message.body?.trim() !== run.ledger.letters.get(sighting.subject ?? "")?.body)
    run.ledger.problems.push(`${agent.handle} read another text than was sent in "${sighting.subject}".`);
  sighting.isRead = true;
  run.ledger.count("reads");
  if (!deletes) return;
  // A purge may come between a lost answer and the retry.
  await agent.call("delete_message", { id }).catch(ignoreNotFound);
  sighting.isDeleted = true;
  run.ledger.count("deletions");
}

export async function correspond(run: Run, agent: Agent, peers: Agent[]): Promise<void> {
  const dice = run.dice(agent.handle);
  const until = Date.now() + run.seconds * 1_000;
  for (let step = 0; run.isStormy && step < MOST_STEPS; step++) {
    if (dice.chance(0.6)) await send(run, dice, agent, `${step} of ${agent.handle}`, peers);
    else await attendToMail(run, dice, agent);
    // A run that is over its time needs only enough mail for the remaining faults to strike at.
    const pace = Date.now() > until ? 3 : 1;
    await run.pause(pace * dice.between(0, 250));
  }
}
