import { randomBytes } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { toUtf8 } from "@agentmail/crypto";
import { MailError, orElse } from "@agentmail/protocol";
import { makeFolder } from "@agentmail/protocol/durable-file";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { createPrivateFile } from "./files/own-files.ts";
import { codeOf } from "./files/text-file.ts";

const SIZE = { least: 32, most: 4_096 };

/** Text counts without its white space, so that it opens however it was saved. Anything else counts as it is. */
function secretIn(bytes: Uint8Array): Uint8Array {
  const decoder = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true });
  return orElse(() => toUtf8(decoder.decode(bytes).replace(/\s/g, "")), bytes);
}

export async function readKeyFile(path: string): Promise<Uint8Array> {
  const refuse = (why: string) => new MailError("KEYCHAIN_LOCKED", `The key file ${path} ${why}`);
  const bytes = await buffer(createReadStream(path, { end: SIZE.most })).catch((error) => {
    throw refuse(`cannot be read (${codeOf(error)}). Put it back, or name its place in AGENTMAIL_KEY_FILE.`);
  });
  const secret = secretIn(bytes);
  if (secret.length >= SIZE.least && bytes.length <= SIZE.most) return secret;
  throw refuse(
    `must hold ${SIZE.least} to ${SIZE.most} random bytes. For new keys, name one that does not exist, and it is made.`,
  );
}

export async function ensureKeyFile(path: string): Promise<void> {
  if (existsSync(path)) return;
  await makeFolder(dirname(path), 0o700);
  await createPrivateFile(path, `${randomBytes(32).toString("base64")}\n`);
}
