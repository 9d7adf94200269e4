import type { MailError } from "@agentmail/protocol";
import type { HookName } from "../client-names.ts";
import { parseSeconds } from "../numbers.ts";
import { findAgent } from "../relay-client.ts";
import { printAside, printJson, printLines } from "../terminal.ts";
import { awaitArrivals, awaitArrivalsAfresh } from "../waking/arrivals.ts";
import { describeArrival } from "../waking/notice.ts";

const LONGEST_SECONDS = 366 * 24 * 3600;
/** As timeout(1) gives. Never 2, which several clients take from any hook as an order to go on. */
const TIMED_OUT = 124;

interface WaitOptions {
  timeout?: string;
  from?: string;
  thread?: string;
  after?: string;
  follow?: boolean;
  hook?: HookName;
  profile?: string;
  json?: boolean;
}

export async function wait(options: WaitOptions): Promise<void> {
  const seconds = parseSeconds("--timeout", options.timeout, LONGEST_SECONDS);
  const access = await findAgent(options.profile);
  if (options.hook) return (await import("../waking/run-hook.ts")).runHook(options.hook, access, seconds);

  let reported: string | undefined;
  const wanted = {
    from: options.from,
    thread: options.thread,
    deadline: Date.now() + (seconds ?? Number.POSITIVE_INFINITY) * 1000,
    onOutage: ({ code, message }: MailError) =>
      printAside(`The relay at ${access.url} takes no wait (${code}). ${message} Trying again...`),
    onRefusal(since: string) {
      if (since !== reported)
        printAside(`The mailbox has refused mail for lack of room since ${since}. Delete some to make room.`);
      reported = since;
      return false;
    },
  };
  let arrivals = await awaitArrivals(access, { ...wanted, after: options.after });
  if (arrivals.messages.length === 0) process.exitCode = TIMED_OUT;

  if (!options.follow) {
    if (options.json) return printJson(arrivals);
    return printLines(
      ...arrivals.messages.map(describeArrival),
      ...(arrivals.has_more ? ["There is more."] : []),
    );
  }
  // When its reader has gone, as after `| head -1`, nobody is left to tell.
  process.stdout.once("error", () => process.exit());
  while (arrivals.messages.length > 0) {
    printLines(
      ...arrivals.messages.map((each) => (options.json ? JSON.stringify(each) : describeArrival(each))),
    );
    const unreadOnly = options.after === undefined && arrivals.has_more;
    arrivals = await awaitArrivalsAfresh(access, { ...wanted, after: arrivals.cursor, unreadOnly });
  }
}
