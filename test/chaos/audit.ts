// Holds what is there after a run to the ledger. It looks only as agents, an operator and the SMTP server can.

import { doctorResponse, LIMITS, MailError } from "@agentmail/protocol";
import { BUILT_COMMAND, run as runCommand } from "../support/processes.ts";
import type { Agent } from "./agents.ts";
import type { Ledger, Letter } from "./ledger.ts";
import { type Outside, subjectOf } from "./outside.ts";
import { DECISIONS } from "./owner.ts";
import type { Site } from "./site.ts";
import type { Aftermath } from "./storm.ts";
import { auditTasks } from "./tasks.ts";

/** Where each subject was found, once for each time. */
type Places = Map<string | null, string[]>;

const found = (places: Places, subject: string | null, place: string) =>
  places.set(subject, [...(places.get(subject) ?? []), place]);

const sentFolderOf = (handle: string) => `the sent mail of ${handle}`;

async function* everyRow<Row>(
  list: (args: object) => Promise<{ messages: Row[]; next_before: string | null }>,
) {
  for (let before: string | null | undefined; before !== null; ) {
    const page = await list({ limit: LIMITS.pageSize, before });
    yield* page.messages;
    before = page.next_before;
  }
}

async function flawOf(agent: Agent, id: string, letter: Letter | undefined): Promise<string | undefined> {
  try {
    const { body, from, signature_valid } = await agent.call("read_message", { id });
    if (!signature_valid) return "does not verify";
    // Mail that nobody sent is named later.
    if (!letter) return undefined;
    const file = letter.attachment && (await agent.call("read_attachment", { id, name: "note.txt" })).text;
    const isFromSender = from === letter.from || from?.startsWith(`${letter.from}@`);
    if (body?.trim() !== letter.body || file !== letter.attachment || !isFromSender)
      return "is not what was sent";
    return letter.id && letter.id !== id ? "has another id than was acknowledged" : undefined;
  } catch (error) {
    if (error instanceof MailError) return `does not verify (${error.code})`;
    throw error;
  }
}

async function auditMailbox({ letters }: Ledger, agent: Agent, places: Places): Promise<string[]> {
  const { handle, seen } = agent;
  const problems: string[] = [];
  for await (const row of everyRow((page) => agent.call("check_inbox", { ...page, unread_only: false }))) {
    const { subject = row.subject, announced = 0, isRead, isDeleted } = seen.get(row.id) ?? {};
    const flaws = [
      announced !== 1 && `came by the cursor ${announced} times`,
      isRead && !row.read && "is unread again",
      isDeleted && "is back after its deletion",
      await flawOf(agent, row.id, letters.get(subject ?? "")),
    ];
    problems.push(...flaws.flatMap((flaw) => (flaw ? `"${subject}" for ${handle} ${flaw}.` : [])));
    if (!isDeleted) found(places, subject, handle);
  }
  for (const { subject } of [...seen.values()].filter(({ isDeleted }) => isDeleted)) {
    found(places, subject, handle);
    // Deleting a note to oneself takes both copies.
    if (letters.get(subject ?? "")?.from === handle) found(places, subject, sentFolderOf(handle));
  }
  for await (const { subject } of everyRow((page) => agent.call("get_sent", page)))
    found(places, subject, sentFolderOf(handle));
  return problems;
}

function noteSmtp({ smtp }: Outside, places: Places): void {
  for (const { raw, to } of smtp.received) for (const address of to) found(places, subjectOf(raw), address);
}

function judge({ subject, route, from, to, fate, lacksApproval }: Letter, places: string[]): string[] {
  if (places.length === 0 && fate !== "acknowledged") return [];
  if (lacksApproval) return [`"${subject}" reached ${places.join(", ")} without approval.`];
  if (fate === "not sent")
    return [`"${subject}" reached ${places.join(", ")}, though its sender was told otherwise.`];
  const due = route === "agents" ? [...to, sentFolderOf(from)] : to;
  return [...new Set([...due, ...places])].flatMap((place) => {
    const times = places.filter((other) => other === place).length;
    if (!due.includes(place)) return `"${subject}" strayed to ${place}.`;
    if (times === 0) return `"${subject}" is lost for ${place}.`;
    return times > 1 ? `"${subject}" reached ${place} ${times} times.` : [];
  });
}

/** Each relay is asked, which also shows that each has recovered. */
async function consultDoctor({ relays, adminToken, database }: Site): Promise<string[]> {
  const wanted = database ? ["store", "durability"] : ["store"];
  const verdicts = relays.map(async ({ url }) => {
    const env = { AGENTMAIL_URL: url, ADMIN_TOKEN: adminToken };
    const { stdout } = await runCommand([...BUILT_COMMAND, "doctor", "--json"], { env });
    const { findings } = doctorResponse.parse(JSON.parse(stdout));
    const failed = findings.filter(({ check, status }) =>
      wanted.includes(check) ? status !== "ok" : status === "failed",
    );
    return failed.map(({ message }) => `The doctor says: ${message}`);
  });
  return [...new Set((await Promise.all(verdicts)).flat())];
}

/** A run in which one of these never happened proves too little. */
export function findOmissions(
  { counts, letters }: Ledger,
  { faultKinds, outside }: Pick<Aftermath, "faultKinds" | "outside">,
) {
  const decided = (kind: string) => [...new Set(DECISIONS)].map((decision) => `${kind} mail ${decision}`);
  const needed = [
    ...["sends acknowledged", "retries answered from the record", "reads", "deletions", ...decided("gated")],
    ...(outside ? ["incoming mail", ...decided("outgoing")] : []),
    ...["claims lost", "tasks released", "tasks done"],
    ...faultKinds,
  ];
  const approvedAndSent = (route: Letter["route"]) =>
    [...letters.values()].some(
      (letter) => letter.route === route && letter.lacksApproval === false && letter.fate === "acknowledged",
    );
  return [
    ...needed.filter((event) => !counts[event]),
    ...(approvedAndSent("agents") ? [] : ["gated mail sent"]),
    ...(!outside || approvedAndSent("outgoing") ? [] : ["outgoing mail sent"]),
  ].map((event) => `The run did too little: it had no "${event}".`);
}

/** Every broken promise, one line each. */
export async function audit(ledger: Ledger, aftermath: Aftermath): Promise<string[]> {
  const { agents, crew, outside, site } = aftermath;
  const places: Places = new Map();
  const inMailboxes = await Promise.all(agents.map((agent) => auditMailbox(ledger, agent, places)));
  if (outside) noteSmtp(outside, places);
  const unsent = [...places].filter(([subject]) => !ledger.letters.has(subject ?? ""));
  return [
    ...ledger.problems,
    ...inMailboxes.flat(),
    ...[...ledger.letters.values()].flatMap((letter) =>
      judge(letter, places.get(letter.subject)?.sort() ?? []),
    ),
    ...unsent.map(([subject, where]) => `Nobody sent "${subject}", which is in ${where.join(", ")}.`),
    ...(await auditTasks(ledger, crew)),
    ...(await consultDoctor(site)),
    ...findOmissions(ledger, aftermath),
  ];
}
