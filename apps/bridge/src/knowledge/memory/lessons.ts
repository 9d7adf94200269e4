// What the owner's edits and rejections teach whoever drafts next.
import { firstCharacters, formatTime, LIMITS } from "@agentmail/protocol";
import type { MailAccount } from "../../core/mail-account.ts";
import { addressKey } from "../../platform/address-key.ts";
import { listAccounts } from "../../store/accounts.ts";
import { type Learned, type Lesson, listLessons, saveLesson } from "../../store/lessons.ts";
import type { Sqlite } from "../../store/sqlite.ts";
import { describeEdit } from "./changes.ts";

const LONGEST_STORED_NOTE = 2_000;
/** Cut after masking, so that no value is shown in part. */
const LONGEST_SHOWN_NOTE = 600;
const MOST_CHARACTERS = 6_000;

interface Occasion {
  account: number;
  correspondents: string[];
  at: number;
}

/** It never names a correspondent: a draft for one must not tell of another. */
export type Pattern = Learned & { at: string; same_correspondent?: true };

function learn(
  db: Sqlite,
  { account, correspondents, at }: Occasion,
  read: (region?: string) => Learned | undefined,
) {
  // The account may have been removed while its owner decided.
  const stored = listAccounts(db).find(({ id }) => id === account);
  const learned = stored && read(stored.region ?? undefined);
  const addresses = correspondents.slice(0, LIMITS.recipients).map(addressKey);
  if (learned) saveLesson(db, account, { at, correspondents: addresses, learned });
}

/** Both texts are as they would be sent, without placeholders. */
export function learnFromEdit(db: Sqlite, edit: Occasion & { before: string; after: string }): void {
  learn(db, edit, (region) => describeEdit(edit.before, edit.after, region));
}

export function learnFromNote(db: Sqlite, rejection: Occasion & { note: string }): void {
  const note = firstCharacters(rejection.note.trim(), LONGEST_STORED_NOTE);
  if (note) learn(db, rejection, () => ({ kind: "note", note }));
}

function masked({ mask }: MailAccount, learned: Learned): Learned {
  if (learned.kind === "note")
    return { ...learned, note: firstCharacters(mask(learned.note), LONGEST_SHOWN_NOTE) };
  const changes = learned.changes.map(({ before, after }) => ({ before: mask(before), after: mask(after) }));
  return { ...learned, changes };
}

/** Masked. The correspondent's come first, and then the newest. */
export function* allPatterns(db: Sqlite, account: MailAccount, correspondent?: string): Generator<Pattern> {
  const isTheirs = ({ correspondents }: Lesson) =>
    correspondent !== undefined && correspondents.includes(addressKey(correspondent));
  const lessons = listLessons(db, account.id).sort((one, other) => +isTheirs(other) - +isTheirs(one));
  for (const lesson of lessons) {
    const theirs = isTheirs(lesson) ? { same_correspondent: true as const } : {};
    yield { at: formatTime(lesson.at), ...theirs, ...masked(account, lesson.learned) };
  }
}

/** As many of the first as suit a prompt. */
export function learnedPatterns(db: Sqlite, account: MailAccount, correspondent?: string) {
  const patterns: Pattern[] = [];
  let room = MOST_CHARACTERS;
  for (const pattern of allPatterns(db, account, correspondent)) {
    room -= JSON.stringify(pattern).length + 1;
    if (room < 0) break;
    patterns.push(pattern);
  }
  return { patterns };
}
