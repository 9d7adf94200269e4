// Searches knowledge files for an agent.
import { countCharacters, counted, fieldError, MailError, quote } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import { cut } from "../platform/fit.ts";
import type { Span } from "./passages.ts";
import { type Match, newRanking } from "./ranking.ts";
import { isAtHand, type Masking, textOf } from "./texts.ts";
import type { FoundFile } from "./walk.ts";

/** For files that have yet to be read, so that the answer comes before the caller gives up. */
const READING_MS = 15_000;
const MOST_NAMED = 5;
/** In bytes of JSON, for a match's text and again for its context. */
const ROOM = 12_000;

interface Searched {
  name: string;
  text: string;
}

export function showMatch({ file: { name, text }, passage }: Match<Searched>, { mask }: Masking) {
  const at = ({ start, end }: Span) => text.slice(start, end);
  return {
    name: mask(name),
    context: cut(passage.context.map(at).join("\n"), ROOM) || undefined,
    text: cut(at(passage), ROOM),
    offset: countCharacters(text.slice(0, passage.start)),
  };
}

function warningsOf(incomplete: string[], unsearched: number, { mask }: Masking): string[] {
  const named = incomplete
    .sort()
    .slice(0, MOST_NAMED)
    .map((name) => quote(mask(name)));
  const rest = incomplete.length - named.length;
  return [
    ...(named.length > 0
      ? [
          `Not read, or not in full: ${named.join(", ")}${rest > 0 ? ` and ${rest} more` : ""}. read_knowledge_file says why.`,
        ]
      : []),
    ...(unsearched > 0
      ? [
          `${counted(unsearched, "file was", "files were")} not searched in time. Search again, or give "name".`,
        ]
      : []),
  ];
}

/** Best first. It searches the masked texts, so that no search can spell out what a placeholder hides. */
export async function searchFiles(
  bridge: Pick<Bridge, "reader">,
  masking: Masking,
  files: FoundFile[],
  query: string,
) {
  const ranking = newRanking<Searched>(query);
  if (ranking.isEmpty) throw fieldError("query", '"query" has nothing to look for. Give a word or a number.');
  const deadline = performance.now() + READING_MS;
  const isReady = (file: FoundFile) => isAtHand(bridge, file, masking);
  const incomplete: string[] = [];
  let unsearched = 0;
  // Those at hand first, or the others would push them out of memory before their turn.
  for (const file of [...files.filter(isReady), ...files.filter((each) => !isReady(each))]) {
    if (performance.now() > deadline && !isReady(file)) {
      unsearched++;
      continue;
    }
    const known = await textOf(bridge, file, file.name, masking).catch((error) => {
      if (!(error instanceof MailError)) throw error;
    });
    if (!known?.isComplete) incomplete.push(file.name);
    if (known) await ranking.add({ name: file.name, text: known.text }, known);
  }
  return {
    matches: ranking.best((one, other) => Number(one.name > other.name) - Number(one.name < other.name)),
    warnings: warningsOf(incomplete, unsearched, masking),
  };
}
