import { counted, type Finding, MailError, MINUTE } from "@agentmail/protocol";
import { describeDatabase } from "@agentmail/relay/running-relay";
import { ASSETS } from "../../process/assets.ts";
import { io } from "../../process/io.ts";
import { localAccess, namesDatabase, namesRelay, operatorAccess } from "../../relay/access.ts";
import { request } from "../../relay/request.ts";
import { printJson, printResult, printTable } from "../../terminal/print.ts";
import {
  type Command,
  type CommonOptions,
  DATABASE_HELP,
  dataCommand,
  OPERATOR_HELP,
  PROFILE,
} from "../kinds.ts";

/** It reads the whole store. */
const DOCTOR_TIMEOUT_MS = 5 * MINUTE;

async function migrate(options: { json?: boolean }): Promise<void> {
  const { migrateDatabase } = await import("@agentmail/relay/offline");
  const applied = await migrateDatabase(process.env, ASSETS.migrationsFolder);
  const database = describeDatabase(process.env);
  const line =
    applied === 0
      ? `Nothing is pending in ${database}.`
      : `Applied ${counted(applied, "migration")} to ${database}.`;
  printResult(options, { applied, database }, line);
}

/** A relay knows its own settings, so it is asked where there is one, unless only a database is named. */
async function examine(): Promise<Finding[]> {
  const { diagnoseDatabase, StartupError } = await import("@agentmail/relay/offline");
  const asksRelay = namesRelay() || (!namesDatabase() && (await localAccess()));
  try {
    const access = asksRelay ? await operatorAccess() : undefined;
    const timeout = AbortSignal.timeout(DOCTOR_TIMEOUT_MS);
    const { findings } = access
      ? await request<{ findings: Finding[] }>(access, "/v1/admin/doctor", undefined, timeout)
      : { findings: await diagnoseDatabase(process.env) };
    const subject = access ? `the relay at ${access.publicUrl}` : describeDatabase(process.env);
    return [{ check: "subject", status: "ok", message: `Examining ${subject}.` }, ...findings];
  } catch (error) {
    if (!(error instanceof StartupError || error instanceof MailError)) throw error;
    return [{ check: asksRelay ? "relay" : "database", status: "failed", message: error.message }];
  }
}

/** Only a running relay can be called back. */
async function examinePeer(domain: string): Promise<Finding[]> {
  const timeout = AbortSignal.timeout(DOCTOR_TIMEOUT_MS);
  return (
    await request<{ findings: Finding[] }>(
      await operatorAccess(),
      "/v1/admin/doctor/peer",
      { domain },
      timeout,
    )
  ).findings;
}

async function doctor(
  options: CommonOptions & { mailAccount?: string; peer?: string },
  command: Command,
): Promise<void> {
  const { mailAccount, peer, profile, json } = options;
  if (mailAccount !== undefined && peer !== undefined)
    command.error("error: give --peer or --mail-account, not both");
  if (mailAccount === undefined && profile !== undefined)
    command.error("error: --profile goes with --mail-account");
  const findings =
    mailAccount === undefined
      ? await (peer === undefined ? examine() : examinePeer(peer))
      : await (await import("../bridge/doctor.ts")).examineMail(options, mailAccount);
  if (findings.some(({ status }) => status === "failed")) io.status = 1;
  if (json) printJson({ findings });
  else printTable(findings.map(({ check, status, message }) => [status, check, message]));
}

export default function declare(parent: Command): void {
  dataCommand(
    parent,
    "migrate",
    "upgrade a database's schema, as a Worker needs before each deploy",
    DATABASE_HELP,
  ).action(migrate);

  dataCommand(
    parent,
    "doctor",
    "check a relay's database, keys and settings, or a bridge's mail account",
    `${OPERATOR_HELP}\nWith DATABASE_URL, or no relay running, it opens the database itself.`,
  )
    .option("--peer <domain>", "instead, test the way to another relay and back")
    .option("--mail-account <address>", "instead, check this account of the bridge here, by reading alone")
    .option(...PROFILE)
    .action(doctor);
}
