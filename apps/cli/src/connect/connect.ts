import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { handleOf, type Profile, profileName, saveProfile } from "@agentmail/keystore/profile";
import { refuse } from "@agentmail/keystore/refuse";
import { MailError, serverNameOf } from "@agentmail/protocol";
import { parseSeconds } from "../input/numbers.ts";
import { apply, checkWritable, type Outcome, preview } from "./apply.ts";
import { type AgentOptions, type Choice, chooseAgent, knownProfile } from "./choose-agent.ts";
import { type ClientName, isWokenWhenIdle, TOLD_AT_TURN_END } from "./client-names.ts";
import { CLIENTS } from "./clients.ts";
import { currentProject, gitCanSee, mainWorktreeOf } from "./git.ts";
import { changePlaces, profileAt } from "./places.ts";
import { type FilePlan, type Order, planFiles } from "./plan.ts";
import { connectedAgent, noteWorktree } from "./worktrees.ts";

const LONGEST_LINGER_SECONDS = 3600;
const DRY_VERBS = { created: "create", changed: "change", removed: "remove", unchanged: "keep" };
const VERBS = { created: "Created", changed: "Changed", removed: "Removed", unchanged: "Kept" };

export interface ConnectOptions extends AgentOptions {
  project?: boolean;
  wake?: boolean;
  linger?: string;
  stdio?: boolean;
  remove?: boolean;
  dryRun?: boolean;
}

async function orderOf(client: ClientName, options: ConnectOptions): Promise<Order> {
  const { title, hook, hasProjects } = CLIENTS[client];
  const linger = parseSeconds("--linger", options.linger, LONGEST_LINGER_SECONDS);
  const wake = options.wake || linger !== undefined;
  if (wake && typeof hook === "string") {
    throw refuse(
      `${title} cannot be woken: ${hook}. Leave out --wake, and ask the agent to call wait_for_mail.`,
    );
  }
  if (linger !== undefined && isWokenWhenIdle(client)) {
    throw refuse(
      `${title} is woken while idle, so --wake is enough. --linger is for ${TOLD_AT_TURN_END.join(", ")}.`,
    );
  }
  if (options.project && !hasProjects)
    throw refuse(`${title} has no settings for one project. Leave out --project.`);
  const project = options.project ? await currentProject() : undefined;
  if (project && project === (await realpath(homedir()).catch(() => undefined))) {
    throw refuse(
      "The project here would be your home folder. Run this in a repository, or leave out --project.",
    );
  }
  const repository = project && mainWorktreeOf(project);
  return { client, project, repository, wake, linger, stdio: options.stdio, remove: options.remove };
}

const worktreeOf = ({ project, repository }: Order) => (project === repository ? undefined : project);

/** A linked worktree shares its repository's agent, until one is named for it. */
async function placeOf(order: Order, { handle, profile, keyStdin }: AgentOptions): Promise<string> {
  const worktree = worktreeOf(order);
  if (worktree && (handle || profile || keyStdin || (await profileAt(worktree)))) return worktree;
  return order.repository ?? order.client;
}

/** Naming the main checkout's agent in a worktree goes back to sharing it. */
async function withOwnership(order: Order, place: string, { folder }: Profile): Promise<Order> {
  if (!order.repository || place !== worktreeOf(order)) return order;
  const main = await profileAt(order.repository);
  const earlier = (await connectedAgent(order.client, place)) ?? main;
  const replaces = order.remove || earlier?.folder === folder ? undefined : earlier;
  return { ...order, isOwn: folder !== main?.folder, replaces };
}

async function remember(order: Order, place: string, profile: Profile): Promise<void> {
  const { client, isOwn, remove } = order;
  if (place !== worktreeOf(order)) {
    if (!remove)
      await changePlaces((places) => Object.assign(places, { [place]: profileName(profile.folder) }));
  } else if (!remove || (await connectedAgent(client, place))?.folder === profile.folder) {
    await changePlaces((places) =>
      noteWorktree(places, client, place, isOwn && !remove ? profile : undefined),
    );
  }
}

async function agentToRemove(place: string, options: ConnectOptions): Promise<Choice> {
  const profile = await knownProfile(place, options);
  if (profile) return { profile };
  throw refuse(`No such agent was connected for ${place}. Name its profile with --profile NAME.`);
}

const causeOf = (error: unknown) => (error as Error).message;

/** The relay shows a key only once, so it is stored before anything else can fail. */
async function keep({ profile: given, make }: Choice): Promise<Profile> {
  const profile = (await make?.()) ?? given;
  await saveProfile(profile).catch((error) => {
    const key = make
      ? ` ${profile.address} was made, and its key is shown only this once: ${profile.api_key}`
      : "";
    throw new MailError("UNAVAILABLE", `The profile cannot be saved (${causeOf(error)}).${key}`);
  });
  return profile;
}

function notesOn(order: Order, plans: FilePlan[], profile: Profile): string[] {
  const { title, afterwards, hook } = CLIENTS[order.client];
  if (order.remove)
    return [`The agent remains, and so does its key in ${profile.folder}. The dashboard can revoke it.`];
  const notes = plans
    .filter(({ path }) => gitCanSee(path))
    .map(({ path }) => `Git sees ${path}. It got no key, but it names paths on this machine.`);
  if (order.isOwn) notes.push(`This agent is the worktree's own. ${order.repository} does not act as it.`);
  else if (worktreeOf(order))
    notes.push(`This worktree shares the agent of ${order.repository}. --handle gives it one of its own.`);
  notes.push(afterwards);
  if (typeof hook === "string" || !order.wake) return notes;
  if (hook.afterwards) notes.push(hook.afterwards);
  if (!isWokenWhenIdle(order.client)) {
    notes.push(`${title} hears of new mail when a turn ends. Nothing can wake it after that.`);
  }
  return notes;
}

/** A file that never was is not worth a line. */
const concerns = ({ action, path }: Outcome) => action !== "unchanged" || existsSync(path);

async function carryOut(order: Order, place: string, choice: Choice) {
  const profile = order.remove ? choice.profile : await keep(choice);
  const files: Outcome[] = [];
  try {
    await remember(order, place, profile);
    const plans = await planFiles(order, profile);
    for (const plan of plans) files.push(await apply(plan));
    return { profile, files: files.filter(concerns), notes: notesOn(order, plans, profile) };
  } catch (error) {
    const done = files.map(({ action, path }) => ` ${VERBS[action]} ${path}.`).join("");
    throw new MailError(
      "UNAVAILABLE",
      `The set-up stopped (${causeOf(error)}).${done} The key of ${profile.address} is safe: mend the cause, and run this again with --profile ${profileName(profile.folder)}.`,
    );
  }
}

/** Shows only what is set, never the lines around it, which may hold other servers' secrets. */
function rehearsal(previews: Awaited<ReturnType<typeof preview>>[], { api_key }: Profile) {
  const masked = (value: unknown) => JSON.parse(JSON.stringify(value).replaceAll(api_key, "KEY"));
  return previews.map(({ changes, ...file }) => ({
    ...file,
    changes: changes.map(({ path, value }) => ({ path, value: value === undefined ? value : masked(value) })),
  }));
}

export async function connect(client: ClientName, options: ConnectOptions) {
  const given = await orderOf(client, options);
  const place = await placeOf(given, options);
  const choice = await (given.remove ? agentToRemove : chooseAgent)(place, options);
  const order = await withOwnership(given, place, choice.profile);
  // Every file is checked before an agent is made, because a handle is never given out twice.
  const previews = await Promise.all((await planFiles(order, choice.profile)).map(preview));
  await checkWritable(choice.profile.folder);

  const summaryOf = (profile: Profile) => ({
    client,
    address: profile.address,
    new_agent: choice.make !== undefined,
    profile: profileName(profile.folder),
    server: order.isOwn && CLIENTS[client].shares === "servers" ? null : serverNameOf(handleOf(profile)),
    project: order.project ?? null,
    dry_run: options.dryRun === true,
  });

  if (options.dryRun) {
    const files = rehearsal(previews.filter(concerns), choice.profile);
    const { address, url } = choice.profile;
    const lines = [
      choice.make
        ? `Would make the agent ${address} at ${url}, if that handle is free.`
        : `The agent is ${address}.`,
      ...files.flatMap(({ action, path, changes }) => [
        `Would ${DRY_VERBS[action]} ${path}`,
        ...changes.map(({ path, value }) => `  ${path.join(".")}: ${JSON.stringify(value) ?? "(removed)"}`),
      ]),
    ];
    return { result: { ...summaryOf(choice.profile), files }, lines };
  }

  const { profile, files, notes } = await carryOut(order, place, choice);
  const where = `${CLIENTS[client].title}${order.project ? ` in ${order.project}` : ""}`;
  const lines = [
    ...(choice.make ? [`Made ${profile.address}.`] : []),
    ...files.map(
      ({ action, path, backup }) => `${VERBS[action]} ${path}${backup ? ` (backup: ${backup})` : ""}`,
    ),
    order.remove
      ? `${where} is not connected as ${profile.address} now.`
      : `${where} is connected as ${profile.address}, with the profile ${profileName(profile.folder)}.`,
    ...notes,
  ];
  return { result: { ...summaryOf(profile), files, notes }, lines };
}
