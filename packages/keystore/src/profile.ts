// A profile is a folder with one agent's credentials, and what the command remembers for that agent.
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, isAbsolute, join, resolve } from "node:path";
import { quote, withoutDomain } from "@agentmail/protocol";
import * as z from "zod";
import { configFolder, makePrivateFolder, readOwnFile, writeOwnFile } from "./files/own-files.ts";
import { refuse } from "./refuse.ts";

export const credentialsFile = z.object({
  version: z.literal(1),
  url: z.url({ protocol: /^https?$/ }),
  address: z.string(),
  api_key: z.string().regex(/^[!-~]+$/),
});

type Credentials = Omit<z.infer<typeof credentialsFile>, "version">;

export interface Profile extends Credentials {
  folder: string;
}

/** Hooks give the whole path, because a client may not pass on the variables that lead to it. */
export function profileFolder(nameOrPath: string): string {
  if (isAbsolute(nameOrPath)) return resolve(nameOrPath);
  if (/^[a-z0-9][\w-]{0,63}$/i.test(nameOrPath)) return join(configFolder(), "profiles", nameOrPath);
  throw refuse(`${quote(nameOrPath)} cannot name a profile. Use up to 64 letters, digits, - and _.`);
}

export function profileName(folder: string): string {
  return folder === join(configFolder(), "profiles", basename(folder)) ? basename(folder) : folder;
}

export const handleOf = ({ address }: { address: string }) => withoutDomain(address);

export async function findProfile(folder: string): Promise<Profile | undefined> {
  const found = await readOwnFile(join(folder, "credentials.json"), credentialsFile);
  return found && { folder, url: found.url, address: found.address, api_key: found.api_key };
}

export async function loadProfile(nameOrPath: string): Promise<Profile> {
  const folder = profileFolder(nameOrPath);
  const profile = await findProfile(folder);
  if (profile) return profile;
  throw refuse(`There is no profile in ${folder}. agentmail connect CLIENT or agentmail pair makes one.`);
}

export async function saveProfile({ folder, ...credentials }: Profile): Promise<void> {
  await makePrivateFolder(folder);
  await writeOwnFile(join(folder, "credentials.json"), { version: 1, ...credentials });
}

export const keysPath = (folder: string) => join(folder, "keys.json");

export const trustPath = (folder: string) => join(folder, "trust.json");

export const missingFile = (path: string) =>
  refuse(
    `${path} is missing. Put it back, or move the profile away and restore it with agentmail keys import.`,
  );

/** Whether the agent's private keys belong here. Still so if they are lost, or its text would go to the relay's tools. */
export const holdsKeys = ({ folder }: Pick<Profile, "folder">) =>
  existsSync(keysPath(folder)) || existsSync(trustPath(folder));

/** They may be the only copy, so they are left for the user to judge. */
export async function refuseStrayKeys(folder: string): Promise<void> {
  if (!holdsKeys({ folder }) || (await findProfile(folder))) return;
  throw refuse(
    `${folder} has keys but no credentials.json, as a pairing that was cut short leaves it. Move it away, and pair again: with the same code, or if the dashboard shows the agent, with Pair again under its Keys.`,
  );
}

/** The paired profile, if this machine has exactly one. */
export async function onlyPairedProfile(): Promise<Profile | undefined> {
  const root = join(configFolder(), "profiles");
  const folders = (await readdir(root).catch(() => [])).map((name) => join(root, name));
  const [only, ...others] = folders.filter((folder) => holdsKeys({ folder }));
  return only && others.length === 0 ? findProfile(only) : undefined;
}
