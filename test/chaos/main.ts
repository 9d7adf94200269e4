// npm run chaos -- [--seed N] [--seconds N] [--mode postgres|embedded|power|federation]
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import * as z from "zod";
import { canMount } from "../support/small-disk.ts";
import { audit } from "./audit.ts";
import { auditFederation, federatedStorm } from "./federation.ts";
import { POWER_NEEDS } from "./power.ts";
import { MODES, newRun, type Options } from "./run.ts";
import { storm } from "./storm.ts";

const USAGE =
  "Usage: npm run chaos -- [--seed N] [--seconds 5..600] [--mode postgres|embedded|power|federation]";
const SHOWN_PROBLEMS = 30;

const flags = z.object({
  seed: z.coerce.number().int().min(0).default(randomInt(1_000_000)),
  seconds: z.coerce.number().int().min(5).max(600).default(60),
  mode: z.enum(MODES).optional(),
});

function readFlags() {
  const text = { type: "string" } as const;
  try {
    return flags.parse(parseArgs({ options: { seed: text, seconds: text, mode: text } }).values);
  } catch {
    console.error(USAGE);
    return process.exit(2);
  }
}

async function passes(options: Options): Promise<boolean> {
  const { mode, seed, seconds } = options;
  console.log(
    `Seed ${seed}. To repeat it: npm run chaos -- --seed ${seed} --seconds ${seconds} --mode ${mode}`,
  );
  const run = newRun({ ...options, print: console.log });
  const interrupt = () => run.end(new Error("Interrupted."));
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  const problems = await (mode === "federation"
    ? federatedStorm(run).then(auditFederation)
    : storm(run).then((aftermath) => audit(run.ledger, aftermath))
  )
    .catch((error) => [`The run broke off: ${run.signal.reason ?? error}`, ...run.ledger.problems])
    .finally(run.close);

  for (const [event, count] of Object.entries(run.ledger.counts).sort())
    console.log(`${String(count).padStart(7)}  ${event}`);
  for (const problem of problems.slice(0, SHOWN_PROBLEMS)) console.error(problem);
  console.log(problems.length > 0 ? `Failed. Problems: ${problems.length}.` : "Passed.");
  return problems.length === 0;
}

const { mode: chosen, ...rest } = readFlags();
for (const mode of chosen ? [chosen] : MODES) {
  if (mode === "power" && !chosen && !canMount()) {
    console.log(`Power cuts were left out: they need ${POWER_NEEDS}.`);
    continue;
  }
  if (await passes({ ...rest, mode })) continue;
  process.exitCode = 1;
  break;
}
