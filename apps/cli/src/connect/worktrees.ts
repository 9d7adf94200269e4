// A linked worktree's own agent. Claude Code gives every worktree the main checkout's servers and hooks, and Codex its
// hooks, so those find out when they start which checkout they serve.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { findProfile, loadProfile, type Profile, profileName } from "@agentmail/keystore/profile";
import { CLIENT_NAMES, type ClientName } from "./client-names.ts";
import { lastingNameOf, mainWorktreeOf, projectAround } from "./git.ts";
import { type Places, placesPath, readPlaces } from "./places.ts";

const placeOf = (client: ClientName, worktree: string) => `${client} ${lastingNameOf(worktree)}`;

/** Without a profile, the client is disconnected. With its last client, the worktree gives up its agent. */
export function noteWorktree(places: Places, client: ClientName, worktree: string, profile?: Profile): void {
  if (profile) {
    places[lastingNameOf(worktree)] = profileName(profile.folder);
    places[placeOf(client, worktree)] = profileName(profile.folder);
    return;
  }
  delete places[placeOf(client, worktree)];
  if (!CLIENT_NAMES.some((other) => placeOf(other, worktree) in places))
    delete places[lastingNameOf(worktree)];
}

/** The repository's worktrees in which the client is connected as an agent of their own. */
export async function worktreesWithAgents(client: ClientName, repository: string): Promise<string[]> {
  const prefix = placeOf(client, "");
  return Object.keys(await readPlaces())
    .filter((place) => place.startsWith(prefix))
    .map((place) => place.slice(prefix.length))
    .filter((folder) => dirname(folder) === join(repository, ".git", "worktrees") && existsSync(folder));
}

/** Claude Code names the folder that its session began in, to which its servers stay bound wherever it goes later. */
const sessionCheckout = (client: ClientName) =>
  projectAround((client === "claude-code" && process.env.CLAUDE_PROJECT_DIR) || process.cwd());

/** By the file's path, because a client may not pass on the variables that lead to the command's folder. */
async function folderAt(path: string, place: string): Promise<string | undefined> {
  const name = (await readPlaces(path))[place];
  return name && resolve(dirname(path), "profiles", name);
}

export async function connectedAgent(client: ClientName, worktree: string): Promise<Profile | undefined> {
  const folder = await folderAt(placesPath(), placeOf(client, worktree));
  return folder ? findProfile(folder) : undefined;
}

/** The agent that Claude Code's session has of its own, by the places in that file. */
export async function sessionAgent(path: string): Promise<Profile | undefined> {
  const folder = await folderAt(path, placeOf("claude-code", await sessionCheckout("claude-code")));
  return folder ? loadProfile(folder) : undefined;
}

/** Whether a hook was started in a checkout of its repository that has another agent. */
export async function isElsewhere(client: ClientName, { folder }: Profile, isWorktreesOwn: boolean) {
  const beside = placesPath(dirname(dirname(folder)));
  const path = existsSync(beside) ? beside : placesPath();
  const checkout = await sessionCheckout(client);
  const own = await folderAt(path, placeOf(client, checkout));
  if (own === folder) return false;
  return isWorktreesOwn || (own !== undefined && folder === (await folderAt(path, mainWorktreeOf(checkout))));
}
