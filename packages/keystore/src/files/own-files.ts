// The command's own folder on a user's machine. It holds keys, so it is private and hidden from git.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createFile, makeFolder, replaceFile } from "@agentmail/protocol/durable-file";
import envPaths from "env-paths";
import type * as z from "zod";
import { refuse } from "../refuse.ts";
import { codeOf, readTextFile } from "./text-file.ts";

export function configFolder(): string {
  return resolve(process.env.AGENTMAIL_CONFIG_DIR?.trim() || envPaths("agentmail", { suffix: "" }).config);
}

/** People keep their whole home or ~/.config in git, so the folder ignores itself. */
export async function makePrivateFolder(path: string): Promise<void> {
  await makeFolder(path, 0o700);
  const ignore = join(path, ".gitignore");
  if (!existsSync(ignore)) await replaceFile(ignore, "*\n");
}

export async function readOwnFile<Shape>(path: string, schema: z.ZodType<Shape>): Promise<Shape | undefined> {
  const { original, text } = await readTextFile(path);
  if (!original) return undefined;
  let content: { version?: unknown } | null = null;
  try {
    content = JSON.parse(text);
  } catch {
    // The parser's message would quote the file, and so perhaps a key.
  }
  const parsed = schema.safeParse(content);
  if (parsed.success) return parsed.data;
  throw refuse(
    Number(content?.version) > 1
      ? `${path} was written by a newer agentmail. Upgrade this one.`
      : `${path} is damaged. Mend it, or move it away.`,
  );
}

export async function writeOwnFile(path: string, content: { version: 1; [field: string]: unknown }) {
  await makeFolder(dirname(path), 0o700);
  await replaceFile(path, `${JSON.stringify(content, null, 2)}\n`, 0o600);
}

/** It never replaces a file, and is on the disk when this returns. */
export async function createPrivateFile(path: string, text: string): Promise<void> {
  await createFile(path, text, 0o600).catch((error) => {
    const exists = codeOf(error) === "EEXIST";
    throw refuse(
      `${path} ${exists ? "exists, and was kept" : `cannot be written (${codeOf(error)})`}. Name another.`,
    );
  });
}
