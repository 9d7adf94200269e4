// Looks a relay's store and settings over, and changes nothing.
import {
  countUnsupervised,
  describeServer,
  findOwner,
  findRetention,
  lastPurge,
  listInstances,
  listPasskeys,
  MIGRATIONS,
  requireCurrentSchema,
} from "@agentmail/db";
import { isDamage } from "@agentmail/mailbox";
import { DAY, type Finding, faultCode, formatTime } from "@agentmail/protocol";
import { storageWarning } from "../platform/monitoring/storage-budget.ts";
import { vaultAdvice } from "./instances.ts";
import { decideExpiry, observeCircumstances } from "./retention/expiry.ts";
import { isSetupError } from "./setup-error.ts";
import { checkDurability, checkKeys, checkStore, checkWrites, DAMAGE_ADVICE } from "./store-checks.ts";
import { type CheckedRelay, fail, ok, type Verdict, warn } from "./verdict.ts";

const CLOCK_TOLERANCE_MS = 30_000;

const CHECKS: Record<string, (relay: CheckedRelay) => Promise<Verdict>> = {
  async schema({ db }) {
    await requireCurrentSchema(db);
    return ok(`All ${MIGRATIONS} migrations are applied.`);
  },

  durability: checkDurability,
  writes: checkWrites,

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

  keys: checkKeys,

  async relays({ db, isEmbedded }) {
    if (isEmbedded) return ok("The embedded database has one relay at most.");
    const running = await listInstances(db);
    const versions = [...new Set(running.map(({ version }) => version))];
    if (versions.length > 1)
      return warn(`The relays run different releases (${versions.join(", ")}). Finish the upgrade.`);
    const advice = vaultAdvice(running);
    return advice ? warn(advice) : ok(`Running on this database: ${running.length}.`);
  },

  async purge(relay) {
    const { db, clock } = relay;
    const retention = await findRetention(db);
    const settings = relay.instanceId ? relay.settings : { unreadTtlMs: Infinity, readTtlMs: Infinity };
    const circumstances = await observeCircumstances({ db, clock, settings });
    const waiting = retention && decideExpiry(retention, circumstances).warning;
    if (waiting) return warn(waiting);
    const at = await lastPurge(db);
    if (at !== null && Math.abs(clock() - at) < DAY) return ok(`It last finished at ${formatTime(at)}.`);
    return warn("None has finished in the past day. Start the relay, or check its cron trigger and its log.");
  },

  async storage(relay) {
    const warning = await storageWarning(relay);
    if (warning) return warn(warning);
    return ok(relay.settings.storageBudgetBytes ? "The database is within its budget." : "No budget is set.");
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
      `Agents that need approval, in accounts with no passkey: ${count}. The admin token can change their send policy until the account adds one.`,
    );
  },

  store: checkStore,
};

function verdictOn(error: unknown): Verdict {
  if (isSetupError(error)) return fail(error.message);
  if (isDamage(error)) return fail(`What this check reads is damaged. ${DAMAGE_ADVICE}`);
  const code = faultCode(error);
  if (code === "QUERY_TIMEOUT")
    return fail(
      "Not checked, because it takes longer than a relay may wait. Run agentmail doctor with DATABASE_URL set.",
    );
  return fail(
    `The relay cannot use its database (${code}). Check that it runs, and run this again with its DATABASE_URL.`,
  );
}

export async function diagnose(relay: CheckedRelay): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [check, run] of Object.entries(CHECKS)) {
    const verdict = await run(relay).catch(verdictOn);
    findings.push({ check, ...verdict });
    // The other checks read its tables.
    if (check === "schema" && verdict.status !== "ok") break;
  }
  return findings;
}
