// A backup is encrypted to a public key, so each of its layers can be anything.
import { gzipSync } from "node:zlib";
import { readBackup } from "../../../apps/relay/src/node/backup/read.ts";
import { StartupError } from "../../../apps/relay/src/platform/environment.ts";
import { BACKUP_KEY, backupFile, backupLines, encryptBackup } from "../../support/backup-layers.ts";
import type { Dice } from "../dice.ts";
import { asBytes, asText, mutate, mutateJson, mutateOne } from "../mutate.ts";
import type { Target } from "../target.ts";

const refuses = (error: unknown) => error instanceof StartupError;

async function read(bytes: Uint8Array): Promise<void> {
  const file = {
    read: async ({ buffer, position }) => ({
      buffer,
      bytesRead: Buffer.from(bytes.subarray(position, position + buffer.length)).copy(buffer),
    }),
  };
  const { batches } = await readBackup(file, [BACKUP_KEY], () => {});
  // As the database will read them.
  for await (const { rows } of batches) JSON.parse(`[${rows.join(",")}]`);
}

function shortBackup(dice: Dice): string[] {
  const start = 1 + dice.below(backupLines.length - 1);
  const middle = backupLines.slice(start, -1).slice(0, 5);
  const rows = middle.filter((line) => line.startsWith("{")).length;
  return [backupLines[0], '["table","accounts"]', ...middle, `["end",${rows}]`].map((line) => `${line}\n`);
}

function damagedLines(dice: Dice): string {
  const lines = shortBackup(dice);
  if (dice.oneIn(2)) return mutateOne(dice, lines).join("");
  const at = dice.oneIn(2) ? 0 : dice.below(lines.length);
  return lines.with(at, `${JSON.stringify(mutateJson(dice, JSON.parse(lines[at])))}\n`).join("");
}

export const targets: Record<string, Target> = {
  "backup-file": {
    make: (dice) =>
      mutateOne(dice, [backupFile.subarray(0, 200), backupFile.subarray(200)].map(asText)).join(""),
    run: (text: string) => read(asBytes(text)),
    refuses,
  },
  "backup-gzip": {
    make: (dice) => mutate(dice, asText(gzipSync(shortBackup(dice).join("")))),
    run: async (text: string) => read(await encryptBackup(asBytes(text))),
    refuses,
  },
  "backup-lines": {
    make: damagedLines,
    run: async (text: string) => read(await encryptBackup(gzipSync(asBytes(text)))),
    refuses,
  },
};
