import { fileURLToPath } from "node:url";

const beside = (path: string) => new URL(path, import.meta.url);

/** Relative to the bundle, whose files all lie in dist/. */
export const ASSETS = {
  command: fileURLToPath(beside("./agentmail.js")),
  migrationsFolder: fileURLToPath(beside("../migrations")),
  argon2Worker: beside("./argon2-worker.js"),
  readerWorker: beside("./reader-worker.js"),
  dashboardFolder: fileURLToPath(beside("./dashboard")),
};
