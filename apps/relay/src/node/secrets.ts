import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { StartupError } from "../platform/environment.ts";
import type { RelayParts } from "../platform/relay.ts";
import { parseAdminToken, parseEncryptionKey, type Settings } from "../platform/settings.ts";
import { writePrivateJson } from "./private-file.ts";

const secretsFile = z.looseObject({
  version: z.literal(1),
  encryption_key: z.string().trim().optional(),
  /** Kept after a rotation, because older backups open only with them. */
  previous_encryption_keys: z.array(z.string().trim()).optional(),
  admin_token: z.string().trim().optional(),
});

type StoredSecrets = z.infer<typeof secretsFile>;

export const secretsPath = (dataDir: string) => join(dataDir, "secrets.json");

const newSecret = () => randomBytes(32).toString("base64");

async function readSecrets(path: string): Promise<StoredSecrets> {
  if (!existsSync(path)) return { version: 1 };
  // TextDecoder drops the byte order mark that some editors add.
  const text = new TextDecoder().decode(await readFile(path));
  try {
    return secretsFile.parse(JSON.parse(text));
  } catch {
    throw new StartupError(
      `${path} is not a version 1 secrets file (JSON in UTF-8), so restore it from a backup or run the release that wrote it.`,
    );
  }
}

/** ENCRYPTION_KEY and then the previous ones: the environment's, and in embedded mode the data folder's. */
export async function findEncryptionKeys(
  dataDir: string,
  settings: Settings,
): Promise<RelayParts["encryptionKeys"] | undefined> {
  const path = secretsPath(dataDir);
  const stored = settings.databaseUrl ? undefined : await readSecrets(path);
  const parse = (name: string) => (text: string) => parseEncryptionKey(text, `"${name}" in ${path}`);
  const own = stored?.encryption_key ? parse("encryption_key")(stored.encryption_key) : undefined;
  const wanted = settings.encryptionKey ?? own;
  const previous = (stored?.previous_encryption_keys ?? []).map(parse("previous_encryption_keys"));
  return wanted && [wanted, ...settings.previousEncryptionKeys, ...previous];
}

/** The embedded relay's secrets, made if missing. The environment's come first and are never written down. */
export async function loadSecrets(dataDir: string, settings: Settings, databaseExists: boolean) {
  const path = secretsPath(dataDir);
  const stored = await readSecrets(path);
  const lost = new StartupError(
    `The database in ${dataDir} needs the key that it was set up with, so set ENCRYPTION_KEY or restore ${path}.`,
  );
  if (databaseExists && !settings.encryptionKey && !stored.encryption_key) throw lost;

  const secrets = { ...stored };
  if (!settings.encryptionKey) secrets.encryption_key ||= newSecret();
  if (!settings.adminToken) secrets.admin_token ||= newSecret();
  const adminToken =
    settings.adminToken ?? parseAdminToken(secrets.admin_token ?? "", `"admin_token" in ${path}`);
  if (secrets.encryption_key !== stored.encryption_key || secrets.admin_token !== stored.admin_token) {
    await writePrivateJson(path, secrets);
  }
  const encryptionKeys = await findEncryptionKeys(dataDir, settings);
  if (!encryptionKeys) throw lost;
  return { encryptionKeys, adminToken };
}

/** Makes the data folder's next ENCRYPTION_KEY. It is on disk before anything is wrapped under it. */
export async function replaceStoredKey(dataDir: string): Promise<Uint8Array> {
  const path = secretsPath(dataDir);
  const { encryption_key: old, previous_encryption_keys = [], ...rest } = await readSecrets(path);
  if (!old) throw new Error("expected a stored key");
  const encryption_key = newSecret();
  await writePrivateJson(path, {
    ...rest,
    encryption_key,
    previous_encryption_keys: [old, ...previous_encryption_keys],
  });
  return parseEncryptionKey(encryption_key);
}
