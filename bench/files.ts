// Ten files of 25 MiB at once, up and then down: the relay's memory, and what another agent's calls take meanwhile.
// It needs Linux and curl. `--rounds N` sets how often, and `--embedded` measures the embedded database.
import { execFile } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { parseArgs, promisify } from "node:util";
import { LIMITS } from "@agentmail/protocol";
import { BODY, clientOf } from "./load.ts";
import { megabytes, percentile, timed } from "./measures.ts";
import { onPostgres } from "./on-postgres.ts";
import { benchSettings, createAgents, startMeasuredRelay } from "./relay.ts";
import { atMost, type Figure, rounded, slowdown } from "./targets/figure.ts";

const AT_ONCE = 10;
const QUIET_MS = 4_000;
const THINKING_MS = 5;

const { values: flags } = parseArgs({
  options: {
    rounds: { type: "string", default: "3" },
    embedded: { type: "boolean" },
    profile: { type: "boolean" },
  },
});
const rounds = Number(flags.rounds);
if (!Number.isInteger(rounds) || rounds < 1 || rounds > 10) throw new Error("--rounds must be from 1 to 10.");

// Processes of their own, so that moving the bytes does not delay the calls that are timed here.
const curl = (...args: string[]) => promisify(execFile)("curl", ["-sSf", "--noproxy", "*", ...args]);

await onPostgres(async (url, undo) => {
  const env = benchSettings(flags.embedded ? "" : url, undo, { DEFAULT_QUOTA_BYTES: String(2 ** 30) });
  const relay = await startMeasuredRelay(env, undo);
  const { ok } = clientOf(relay.url, undo);
  const workers = await createAgents(relay.url, env, AT_ONCE, { prefix: "worker", account: "team" });
  const [bystander = ""] = await createAgents(relay.url, env, 2, { prefix: "bystander", account: "others" });
  const path = join(env.DATA_DIR, "large.bin");
  const content = randomBytes(LIMITS.fileBytes);
  writeFileSync(path, content);
  const sha256 = createHash("sha256").update(content).digest("hex");

  /** The bystander's calls until the work ends: it sends and looks at its inbox in turn. */
  async function beside(work: Promise<unknown>, times: number[]): Promise<void> {
    let isOver = false;
    const ended = Promise.allSettled([work]).then(() => {
      isOver = true;
    });
    const mail = { to: "bystander-1", subject: "A message", body: BODY };
    for (; !isOver; await delay(THINKING_MS))
      times.push(
        await timed(() =>
          times.length % 2 ? ok(bystander, "send_message", mail) : ok(bystander, "check_inbox", {}),
        ),
      );
    await Promise.all([ended, work]);
  }

  const times = { quiet: [] as number[], up: [] as number[], down: [] as number[] };
  const ms = { up: 0, down: 0 };
  await beside(delay(QUIET_MS), []);
  const idle = megabytes(relay.pid, "VmRSS");
  const growth: Figure[] = [];
  const grown = (measure: string) =>
    atMost(100, measure, megabytes(relay.pid, "VmHWM") - idle, `above ${rounded(idle)} MB`);

  for (let round = 0; round < rounds; round++) {
    await beside(delay(QUIET_MS), times.quiet);
    const links = await Promise.all(workers.map((key) => ok(key, "upload_file", { name: "large.bin" })));
    const uploads = Promise.all(links.map(({ upload_url }) => curl("-T", path, upload_url)));
    ms.up += await timed(() => beside(uploads, times.up));
    if (round === 0) growth.push(grown("MB more memory for ten uploads"));

    const addresses = await Promise.all(
      workers.map(async (key, at) => {
        const attachments = [{ file_id: links[at].file_id }];
        const { id } = await ok(key, "send_message", {
          to: `worker-${at}`,
          subject: "A file",
          body: BODY,
          attachments,
        });
        return (await ok(key, "read_attachment", { id, name: "large.bin", as: "link" })).download_url;
      }),
    );
    const downloads = Promise.all(
      addresses.map((address, at) => curl("-o", at ? "/dev/null" : `${path}.copy`, address)),
    );
    ms.down += await timed(() => beside(downloads, times.down));
    if (
      createHash("sha256")
        .update(readFileSync(`${path}.copy`))
        .digest("hex") !== sha256
    )
      throw new Error("A download differs from its upload.");
  }

  const p99 = (of: number[]) => percentile(of, 0.99);
  const figures = [
    ...growth,
    grown("MB more memory over all uploads and downloads"),
    slowdown(3, "another's p99 beside ten uploads", p99(times.up), p99(times.quiet)),
    slowdown(3, "another's p99 beside ten downloads", p99(times.down), p99(times.quiet)),
  ];
  console.table(figures);
  const seconds = (total: number) => rounded(total / rounds / 1000);
  console.log(`Ten uploads took ${seconds(ms.up)} s, and ten downloads ${seconds(ms.down)} s.`);
  if (figures.some(({ met }) => !met)) process.exitCode = 1;
});
