// A backup is lines of JSON, gzipped, in an age file. docs/reference/operation.md gives the format.
import { backupSecret } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { bech32 } from "@scure/base";
import * as z from "zod";

export const FORMAT = "agentmail-backup";
export const VERSION = 1;
/** Of a backup with `damage`, so that no release takes it for a whole one. */
export const SALVAGE_VERSION = 2;

/** How a running relay tells the command of `damage`, percent-encoded. */
export const DAMAGE_HEADER = "x-agentmail-damage";

export const backupHeader = z.object({
  format: z.literal(FORMAT),
  version: z.int(),
  created_at: z.string(),
  migrations: z.int().positive(),
  keys: z.object({ current: z.string(), retiring: z.array(z.string()) }),
  /** What was wrong with the store that it was made from. */
  damage: z.string().optional(),
});
export type BackupHeader = z.infer<typeof backupHeader>;

/** Any line that is not a row. */
export const backupMark = z.union([
  z.tuple([z.literal("table"), z.string()]),
  z.tuple([z.literal("end"), z.int()]),
]);

export const ageRecipient = (backupKey: Uint8Array) => bech32.encodeFromBytes("age", backupKey);

export const ageIdentity = (encryptionKey: Uint8Array) =>
  bech32.encodeFromBytes("age-secret-key-", backupSecret(nodePrimitives, encryptionKey)).toUpperCase();
