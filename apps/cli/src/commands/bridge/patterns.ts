import { describeLessons, forgetLessons, type Learned } from "@agentmail/bridge/admin";
import { refuse } from "@agentmail/keystore/refuse";
import { counted } from "@agentmail/protocol";
import { printResult, shortTime } from "../../terminal/print.ts";
import { bridgeCommandOf, type Command, PROFILE } from "../kinds.ts";
import { type IdentityOptions, openIdentity, withAccount } from "./identity-flags.ts";

function linesOf(learned: Learned): string[] {
  if (learned.kind === "note") return `Note: ${learned.note}`.split("\n");
  const { changes, rewritten, words_before, words_after } = learned;
  return [
    ...changes.map(({ before, after }) => {
      if (before && after) return `Changed "${before}" to "${after}"`;
      return after ? `Added "${after}"` : `Removed "${before}"`;
    }),
    ...(rewritten ? [`Rewrote more of it, going from ${words_before} words to ${words_after}`] : []),
  ];
}

async function listPatterns(options: IdentityOptions): Promise<void> {
  const { db, account } = await openIdentity(options);
  const patterns = describeLessons(db, account);
  const lines = patterns.flatMap((pattern) => [
    `${pattern.id}  ${shortTime(pattern.at)}  ${pattern.correspondents.join(", ")}`,
    ...linesOf(pattern).map((line) => `    ${line}`),
  ]);
  const none =
    "Nothing is learned yet. It comes from the drafts that you edit, and your notes on those that you reject.";
  printResult(options, { account: account.address, patterns }, ...(lines.length > 0 ? lines : [none]));
}

async function forgetPatterns(ids: string[], options: IdentityOptions & { all?: boolean }): Promise<void> {
  if (ids.length > 0 === Boolean(options.all)) throw refuse("Give either the ids to forget, or --all.");
  const { bridge, account } = await openIdentity(options);
  const forgotten = forgetLessons(bridge, account, options.all ? undefined : ids);
  printResult(
    options,
    { account: account.address, forgotten },
    `Forgot ${counted(forgotten, "pattern")} of ${account.address}.`,
  );
}

export function declarePatterns(parent: Command): void {
  const patterns = parent
    .command("patterns")
    .description("see or forget what your edits and notes have taught");
  withAccount(patterns.command("list", { isDefault: true }).description("list them, newest first"))
    .option("--json", "print JSON")
    .option(...PROFILE)
    .action(listPatterns);
  withAccount(bridgeCommandOf(patterns, "forget [ids...]", "forget some of them"))
    .option("--all", "forget all")
    .action(forgetPatterns);
}
