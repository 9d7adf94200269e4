// Looks a relay's store and settings over, and changes nothing.
import { CryptoError } from "@agentmail/crypto";
import {
  countUnsupervised,
  describeServer,
  findInconsistencies,
  findKeyState,
  findOwner,
  lastPurge,
  listInstances,
  listPasskeys,
  MIGRATIONS,
  requireCurrentSchema,
} from "@agentmail/db";
import { DAY, ECHO_HANDLE, type Finding, faultCode, formatTime } from "@agentmail/protocol";
import { type KeyHolding, requireKeys, wantedKeyId } from "../custody/encryption-keys.ts";
import { loadServerKeyring } from "../custody/stored-keys.ts";
import type { RelayParts } from "../relay.ts";
import type { Settings } from "../settings.ts";
import { vaultAdvice } from "./instances.ts";
import { isSetupError } from "./setup-error.ts";
import { storageWarning } from "./storage-budget.ts";

export interface Patient extends Pick<RelayParts, "db" | "primitives" | "clock"> {
  settings: Settings;
  /** Absent when the command was not given them. */
  encryptionKeys?: KeyHolding["encryptionKeys"];
  isEmbedded: boolean;
}

type Verdict = Pick<Finding, "status" | "message">;

const ok = (message: string): Verdict => ({ status: "ok", message });
const warn = (message: string): Verdict => ({ status: "warning", message });
const fail = (message: string): Verdict => ({ status: "failed", message });

const CLOCK_TOLERANCE_MS = 30_000;
const SHOWN_PROBLEMS = 5;

const CHECKS: Record<string, (patient: Patient) => Promise<Verdict>> = {
  async schema({ db }) {
    await requireCurrentSchema(db);
    return ok(`All ${MIGRATIONS} migrations are applied.`);
  },

  async durability({ db, isEmbedded }) {
    if (isEmbedded)
      return warn("The embedded database may lose mail in a power cut. Keep backups, or move to Postgres.");
    const { durable, version } = await describeServer(db);
    if (durable) return ok(`Postgres ${version} writes each commit to disk.`);
    return warn(
      "Postgres has fsync or synchronous_commit off, so a crash can lose acknowledged mail. Turn both on.",
    );
  },

  async exposure({ db }) {
    const { exposedTo } = await describeServer(db);
    if (exposedTo.length === 0) return ok("No public role can use the schema agentmail.");
    const roles = exposedTo.join(", ");
    return fail(
      `The schema agentmail is open to ${roles}. Run in SQL: revoke all on schema agentmail from ${roles}`,
    );
  },

  async clock({ db, clock }) {
    const { now } = await describeServer(db);
    const drift = Math.abs(now - clock());
    if (drift <= CLOCK_TOLERANCE_MS) return ok("This machine's clock agrees with the database's.");
    return warn(
      `This machine's clock is ${Math.round(drift / 1000)} seconds from the database's. Have both synchronised.`,
    );
  },

  async keys({ db, primitives, encryptionKeys }) {
    const state = await findKeyState(db);
    if (!state) return warn("No relay has started on this database yet.");
    if (!encryptionKeys) return warn("Not checked, because ENCRYPTION_KEY is not set here.");
    const holding = { primitives, encryptionKeys };
    requireKeys(holding, state);
    await loadServerKeyring({ db, ...holding }, ECHO_HANDLE);
    if (state.current === wantedKeyId(holding) && state.retiring.length === 0)
      return ok("ENCRYPTION_KEY opens the stored keys.");
    return warn("The stored keys still need a previous key. Run agentmail rotate-kek.");
  },

  async relays({ db, isEmbedded }) {
    if (isEmbedded) return ok("The embedded database has one relay at most.");
    const running = await listInstances(db);
    const versions = [...new Set(running.map(({ version }) => version))];
    if (versions.length > 1)
      return warn(`The relays run different releases (${versions.join(", ")}). Finish the upgrade.`);
    const advice = vaultAdvice(running);
    return advice ? warn(advice) : ok(`Running on this database: ${running.length}.`);
  },

  async purge({ db, clock }) {
    const at = await lastPurge(db);
    if (at !== null && clock() - at < DAY) return ok(`It last finished at ${formatTime(at)}.`);
    return warn("None has finished in the past day. Start the relay, or check its cron trigger and its log.");
  },

  async storage(patient) {
    const warning = await storageWarning(patient);
    if (warning) return warn(warning);
    return ok(
      patient.settings.storageBudgetBytes ? "The database is within its budget." : "No budget is set.",
    );
  },

  async "sign-in"({ db, settings }) {
    const owner = await findOwner(db);
    const passkeys = owner ? await listPasskeys(db, owner.id) : [];
    const host = settings.publicUrl && new URL(settings.publicUrl).hostname;
    if (passkeys.some(({ rpId }) => !host || rpId === host)) return ok("The owner has a passkey.");
    return warn(
      `The owner has no passkey${host ? ` for ${host}` : ""}. Run agentmail login-link, and add one.`,
    );
  },

  async approvals({ db }) {
    const count = await countUnsupervised(db);
    if (count === 0) return ok("Every agent that needs approval has an account with a passkey.");
    return warn(
      `Agents that need approval, in accounts with no passkey: ${count}. The admin token can lift their gate until the account adds one.`,
    );
  },

  async store({ db }) {
    const problems = await findInconsistencies(db);
    if (problems.length === 0) return ok("Every counter equals its rows.");
    return fail(
      `${problems.length} inconsistent: ${problems.slice(0, SHOWN_PROBLEMS).join("; ")}. Keep a backup, and report it.`,
    );
  },
};

function verdictOn(error: unknown): Verdict {
  if (isSetupError(error)) return fail(error.message);
  if (error instanceof CryptoError) return fail("A stored keyring is damaged. Restore a backup.");
  const code = faultCode(error);
  if (code === "QUERY_TIMEOUT")
    return warn("It takes longer than a relay may wait. Run agentmail doctor with DATABASE_URL set.");
  return fail(
    `The relay cannot use its database (${code}). Check that it runs, and run this again with its DATABASE_URL.`,
  );
}

export async function diagnose(patient: Patient): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [check, run] of Object.entries(CHECKS)) {
    const verdict = await run(patient).catch(verdictOn);
    findings.push({ check, ...verdict });
    // The other checks read its tables.
    if (check === "schema" && verdict.status !== "ok") break;
  }
  return findings;
}
