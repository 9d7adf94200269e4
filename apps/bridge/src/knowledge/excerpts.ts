// As much of some knowledge files as a drafter has room for.
import { MailError } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import { boundsOf } from "./bounds.ts";
import { filesUnder } from "./files.ts";
import type { Span } from "./passages.ts";
import { type Match, newRanking } from "./ranking.ts";
import { type KnownText, textOf } from "./texts.ts";
import type { FoundFile } from "./walk.ts";

const GAP = "\n[…]\n";
/** For one draft, because all are held at once. Further files count as unread. */
const MOST_CHARACTERS_READ = 10_000_000;

export interface Excerpts {
  files: { name: string; text: string; isWhole: boolean }[];
  /** Names that are gone, and files that give no text. */
  unread: string[];
}

interface Read extends KnownText {
  name: string;
}

type Library = Pick<Bridge, "db" | "reader">;

async function readAll(bridge: Library, accountId: number, names: string[], folder?: string) {
  const bounds = await boundsOf(bridge.db);
  const found = new Map<string, FoundFile>();
  const [read, unread]: [Read[], string[]] = [[], []];
  for (const name of new Set(names)) {
    const files = await filesUnder(bridge.db, accountId, name, folder, bounds);
    if (files.length === 0) unread.push(name);
    for (const file of files) found.set(file.name, file);
  }
  let room = MOST_CHARACTERS_READ;
  for (const [name, file] of found) {
    if (room <= 0) {
      unread.push(name);
      continue;
    }
    const known = await textOf(bridge, file, name).catch((error) => {
      if (!(error instanceof MailError)) throw error;
    });
    room -= known?.text.length ?? 0;
    if (known?.text) read.push({ ...known, name });
    else unread.push(name);
  }
  return { read, unread };
}

/** The best that fit, each with its context, which several may share. */
function choose(matches: Match<Read>[], mostCharacters: number): Map<Read, Map<number, Span>> {
  const chosen = new Map<Read, Map<number, Span>>();
  let room = mostCharacters;
  for (const { file, passage } of matches) {
    const spans = chosen.get(file) ?? new Map<number, Span>();
    const added = [...passage.context, passage].filter(
      ({ start, end }) => (spans.get(start)?.end ?? 0) < end,
    );
    const cost = added.reduce((sum, { start, end }) => sum + end - start + GAP.length, 0);
    if (cost > room) continue;
    room -= cost;
    for (const span of added) spans.set(span.start, span);
    chosen.set(file, spans);
  }
  return chosen;
}

function join(text: string, spans: Span[]): string {
  const inOrder = spans.sort((one, other) => one.start - other.start);
  const pieces = inOrder.map(({ start, end }, at) => {
    const between = text.slice(inOrder[at - 1]?.end ?? start, start);
    return (between.length > GAP.length || between.trim() ? GAP : between) + text.slice(start, end);
  });
  return pieces.join("");
}

/** The shortest go whole within half the room: a page of terms matters even where it shares no word with the query. */
function shortOnes(read: Read[], mostCharacters: number): Read[] {
  const lengthOf = (files: Read[]) => files.reduce((sum, { text }) => sum + text.length, 0);
  if (lengthOf(read) <= mostCharacters) return read;
  const byLength = read.toSorted((one, other) => one.text.length - other.text.length);
  return byLength.filter((_, at) => lengthOf(byLength.slice(0, at + 1)) <= mostCharacters / 2);
}

/** `names` are registered files, registered folders or their subfolders, and nothing else is read. Not masked. */
export async function excerptsFor(
  bridge: Library,
  accountId: number,
  names: string[],
  { folder, query, mostCharacters }: { folder?: string; query: string; mostCharacters: number },
): Promise<Excerpts> {
  const { read, unread } = await readAll(bridge, accountId, names, folder);
  const whole = new Set(shortOnes(read, mostCharacters));
  const long = read.filter((file) => !whole.has(file));
  const ranking = newRanking<Read>(query);
  for (const file of long) await ranking.add(file, file);
  const matches = ranking.best();
  const fromTheStart = () => long.flatMap((file) => file.passages.map((passage) => ({ file, passage })));
  const room = [...whole].reduce((left, { text }) => left - text.length, mostCharacters);
  const chosen = choose(matches.length > 0 ? matches : fromTheStart(), room);
  const files = read.flatMap((file): Excerpts["files"] => {
    const [{ name, text }, spans] = [file, chosen.get(file)];
    if (whole.has(file)) return [{ name, text, isWhole: true }];
    return spans ? [{ name, text: join(text, [...spans.values()]), isWhole: false }] : [];
  });
  return { files, unread };
}
