// An encrypted file's content: bytes under AES-256-GCM, and where the key comes from.
import { label, NONCE_BYTES } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { base64Bytes, MailError } from "@agentmail/protocol";
import * as z from "zod";
import { createPrivateFile } from "./files/own-files.ts";
import { guardSchema, keyOf, newGuard, type Protection } from "./guards.ts";

export const lockerSchema = z.object({
  version: z.literal(1),
  holds: z.enum(["keyring", "backup"]),
  guard: guardSchema,
  nonce: base64Bytes.refine(({ length }) => length === NONCE_BYTES),
  sealed: base64Bytes,
});
export type Locker = z.output<typeof lockerSchema>;

export async function lock(
  holds: Locker["holds"],
  content: Uint8Array,
  protection: Protection,
): Promise<Locker> {
  return seal(holds, content, await newGuard(protection));
}

/** Other content, under the same key. */
export const relock = async ({ holds, guard }: Locker, content: Uint8Array, passphrase?: string) =>
  seal(holds, content, { guard, key: await keyOf(guard, passphrase) });

function seal(
  holds: Locker["holds"],
  content: Uint8Array,
  { guard, key }: Awaited<ReturnType<typeof newGuard>>,
): Locker {
  const nonce = nodePrimitives.randomBytes(NONCE_BYTES);
  return {
    version: 1,
    holds,
    guard,
    nonce,
    sealed: nodePrimitives.encrypt(key, nonce, label(`locker-${holds}`), content),
  };
}

export const createLockerFile = (path: string, locker: Locker) =>
  createPrivateFile(path, `${JSON.stringify(z.encode(lockerSchema, locker), null, 2)}\n`);

export async function unlock({ holds, guard, nonce, sealed }: Locker, passphrase?: string) {
  const content = nodePrimitives.decrypt(
    await keyOf(guard, passphrase),
    nonce,
    label(`locker-${holds}`),
    sealed,
  );
  if (content) return content;
  if (guard.kind === "passphrase") {
    throw new MailError(
      "BAD_PASSPHRASE",
      `The passphrase is wrong, or the ${holds} is damaged. Do not guess: ask whoever chose it.`,
    );
  }
  const source = guard.kind === "system" ? "system keyring's entry" : "key file";
  throw new MailError(
    "KEYCHAIN_LOCKED",
    `The ${source} is not the one that the keys were stored under, or they are damaged.`,
  );
}
