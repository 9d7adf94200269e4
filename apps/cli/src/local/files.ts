// A large file is encrypted and opened on this machine, so the relay gets only ciphertext.
import type { Profile } from "@agentmail/keystore/profile";
import { openFile, uploadFile } from "@agentmail/mailbox";
import { commandMailbox } from "./run-tool.ts";

type Upload = Parameters<typeof uploadFile>;

export const uploadLocally = async (profile: Profile, file: Upload[1], source: Upload[2]) =>
  uploadFile(await commandMailbox(profile, "by prompt"), file, source);

export const readLocally = async (profile: Profile, id: string, name: string) =>
  (await openFile(await commandMailbox(profile, "by prompt"), id.trim().toLowerCase(), name)).read();
