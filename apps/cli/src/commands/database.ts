import { type Finding, MailError, MINUTE } from "@agentmail/protocol";
import { diagnoseDatabase, migrateDatabase, StartupError } from "@agentmail/relay/offline";
import { describeDatabase } from "@agentmail/relay/running-relay";
import { ASSETS } from "../assets.ts";
import { printFindings } from "../findings.ts";
import { localAccess, namesDatabase, namesRelay, operatorAccess } from "../relay-client.ts";
import { request } from "../relay-request.ts";
import { printJson, printLines } from "../terminal.ts";

/** It reads the whole store. */
const DOCTOR_PATIENCE_MS = 5 * MINUTE;

export async function migrate(options: { json?: boolean }): Promise<void> {
  const applied = await migrateDatabase(process.env, ASSETS.migrationsFolder);
  const database = describeDatabase(process.env);
  if (options.json) printJson({ applied, database });
  else
    printLines(
      applied === 0 ? `Nothing is pending in ${database}.` : `Applied ${applied} migrations to ${database}.`,
    );
}

/** A relay knows its own settings, so it is asked where there is one, unless only a database is named. */
async function examine(): Promise<Finding[]> {
  const asksRelay = namesRelay() || (!namesDatabase() && (await localAccess()));
  try {
    const access = asksRelay ? await operatorAccess() : undefined;
    const findings = access
      ? (
          await request<{ findings: Finding[] }>(
            access,
            "/v1/admin/doctor",
            undefined,
            AbortSignal.timeout(DOCTOR_PATIENCE_MS),
          )
        ).findings
      : await diagnoseDatabase(process.env);
    const subject = access ? `the relay at ${access.publicUrl}` : describeDatabase(process.env);
    return [{ check: "subject", status: "ok", message: `Examining ${subject}.` }, ...findings];
  } catch (error) {
    if (!(error instanceof StartupError || error instanceof MailError)) throw error;
    return [{ check: asksRelay ? "relay" : "database", status: "failed", message: error.message }];
  }
}

export async function doctor(options: { json?: boolean }): Promise<void> {
  printFindings(options, await examine());
}
