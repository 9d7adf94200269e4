import { replaceFile } from "@agentmail/protocol/durable-file";

/** Replaces a JSON file that only its owner may read. After a power cut it is whole, old or new. */
export const writePrivateJson = (path: string, value: object) =>
  replaceFile(path, `${JSON.stringify(value, null, 2)}\n`, 0o600);
