import type { MailError } from "@agentmail/protocol";
import { type Command, Option } from "commander";
import { HOOK_NAMES, type HookName } from "../../connect/client-names.ts";
import { parseSeconds } from "../../input/numbers.ts";
import { io } from "../../process/io.ts";
import { findAgent } from "../../relay/access.ts";
import { printAside, printLines, printResult } from "../../terminal/print.ts";
import { type Arrivals, awaitArrivals, awaitArrivalsAfresh, hasAny } from "../../waking/arrivals.ts";
import { describeArrival, describeChange, describeDecision, describeFailure } from "../../waking/notice.ts";
import { agentCommandOf, type CommonOptions } from "../kinds.ts";

const LONGEST_SECONDS = 366 * 24 * 3600;
/** As timeout(1) gives. Never 2, which several clients take from any hook as an order to go on. */
const TIMED_OUT = 124;

interface WaitOptions extends CommonOptions {
  timeout?: string;
  from?: string;
  thread?: string;
  after?: string;
  follow?: boolean;
  peek?: boolean;
  hook?: HookName;
  inWorktree?: boolean;
}

const linesOf = ({ messages, tasks, approvals, undelivered = [] }: Arrivals) => [
  ...messages.map(describeArrival),
  ...tasks.map(describeChange),
  ...approvals.map(describeDecision),
  ...undelivered.map(describeFailure),
];
const jsonLinesOf = ({ messages, tasks, approvals, undelivered = [] }: Arrivals) =>
  [...messages, ...tasks, ...approvals, ...undelivered].map((each) => JSON.stringify(each));

async function wait(options: WaitOptions): Promise<void> {
  const seconds = parseSeconds("--timeout", options.timeout, LONGEST_SECONDS);
  const access = await findAgent(options.profile);
  if (options.hook) {
    const { isElsewhere } = await import("../../connect/worktrees.ts");
    if (access.profile && (await isElsewhere(options.hook, access.profile, options.inWorktree === true)))
      return;
    return (await import("../../waking/run-hook.ts")).runHook(options.hook, access, seconds);
  }

  let reported: string | undefined;
  const wanted = {
    from: options.from,
    thread: options.thread,
    peek: options.peek,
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
  if (!hasAny(arrivals)) io.status = TIMED_OUT;

  const more = arrivals.has_more && "There is more.";
  if (!options.follow) return printResult(options, arrivals, ...linesOf(arrivals), more);
  // When its reader has gone, as after `| head -1`, nobody is left to tell.
  io.stdout.once("error", () => process.exit());
  while (hasAny(arrivals)) {
    printLines(...(options.json ? jsonLinesOf(arrivals) : linesOf(arrivals)));
    const unreadOnly = options.after === undefined && arrivals.has_more;
    arrivals = await awaitArrivalsAfresh(access, { ...wanted, after: arrivals.cursor, unreadOnly });
  }
}

const WAIT_HELP = `
It prints no subject or body, marks nothing read, and reconnects by itself.
Exit status: 0 mail came, a task changed, a request ended or a delivery failed, 124 the time ran out, 1 a failure. With --hook it is what that client expects.`;

export default function declare(parent: Command): void {
  agentCommandOf(parent, "wait", "wait for unread mail, a change of a task or a decision, and print it")
    .option("--timeout <seconds>", "give up after this long; 0 only looks (default: never)")
    .option("--from <address>", "only mail from this agent")
    .option("--thread <id>", "only mail in this thread")
    .option("--after <cursor>", "all mail since an earlier wait, read or not")
    .option("--follow", "go on waiting, and print each message once")
    .option("--peek", "leave task changes and decisions for the agent's own next wait too")
    .addOption(
      new Option("--hook <client>", "act as that client's wake-up hook")
        .choices(HOOK_NAMES)
        .conflicts(["from", "thread", "after", "follow", "json"]),
    )
    .option("--in-worktree", "with --hook: do nothing outside the worktree whose own agent this is")
    .addHelpText("after", WAIT_HELP)
    .action(wait);
}
