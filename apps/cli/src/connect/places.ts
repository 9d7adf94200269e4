// Which profile each place uses. A place is a project's path, or a client's name for its user-wide set-up.
// A linked worktree with an agent of its own is a place too, and so is each client that is connected in it.
import { join } from "node:path";
import { configFolder, readOwnFile, writeOwnFile } from "@agentmail/keystore/own-files";
import { findProfile, onlyPairedProfile, type Profile, profileFolder } from "@agentmail/keystore/profile";
import { withLock } from "@agentmail/keystore/with-lock";
import * as z from "zod";
import { currentProject, lastingNameOf, mainWorktreeOf } from "./git.ts";

export type Places = Record<string, string>;

const placesFile = z.object({ version: z.literal(1), places: z.record(z.string(), z.string()) });
export const placesPath = (folder = configFolder()) => join(folder, "places.json");

export async function readPlaces(path = placesPath()): Promise<Places> {
  return (await readOwnFile(path, placesFile))?.places ?? {};
}

export async function profileAt(place: string): Promise<Profile | undefined> {
  const name = (await readPlaces())[lastingNameOf(place)];
  return name === undefined ? undefined : findProfile(profileFolder(name));
}

export async function defaultProfile(): Promise<Profile | undefined> {
  const project = await currentProject();
  return (await profileAt(project)) ?? (await profileAt(mainWorktreeOf(project))) ?? onlyPairedProfile();
}

export function changePlaces(change: (places: Places) => void): Promise<void> {
  return withLock(placesPath(), async () => {
    const places = await readPlaces();
    change(places);
    await writeOwnFile(placesPath(), { version: 1, places });
  });
}
