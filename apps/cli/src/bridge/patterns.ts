import { forgetLessons } from "@agentmail/bridge/setup/identity";
import { type Learned, listLessons } from "@agentmail/bridge/store/lessons";
import { refuse } from "@agentmail/keystore/refuse";
import { counted, formatTime } from "@agentmail/protocol";
import { printResult, shortTime } from "../terminal.ts";
import { type IdentityOptions, openIdentity } from "./identity.ts";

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

export async function listPatterns(options: IdentityOptions): Promise<void> {
  const { db, account } = await openIdentity(options);
  const patterns = listLessons(db, account.id).map(({ at, learned, ...lesson }) => ({
    ...lesson,
    at: formatTime(at),
    ...learned,
  }));
  const lines = patterns.flatMap((pattern) => [
    `${pattern.id}  ${shortTime(pattern.at)}  ${pattern.correspondents.join(", ")}`,
    ...linesOf(pattern).map((line) => `    ${line}`),
  ]);
  const none =
    "Nothing is learned yet. It comes from the drafts that you edit, and your notes on those that you reject.";
  printResult(options, { account: account.address, patterns }, ...(lines.length > 0 ? lines : [none]));
}

export async function forgetPatterns(
  ids: string[],
  options: IdentityOptions & { all?: boolean },
): Promise<void> {
  if (ids.length > 0 === Boolean(options.all)) throw refuse("Give either the ids to forget, or --all.");
  const { bridge, account } = await openIdentity(options);
  const forgotten = forgetLessons(bridge, account, options.all ? undefined : ids);
  printResult(
    options,
    { account: account.address, forgotten },
    `Forgot ${counted(forgotten, "pattern")} of ${account.address}.`,
  );
}
