import { Findings } from "../findings.ts";
import { cleanLine } from "../invisible.ts";
import type { Head, Person } from "../mail.ts";
import { WARNINGS } from "../warnings.ts";
import { parseDate } from "./date.ts";
import { decodeWords } from "./encoded-words.ts";
import { type Field, valuesOf } from "./fields.ts";
import { readLocalSender, readPeople, withoutInnerComments } from "./people.ts";

const LONGEST_SUBJECT = 998;
const MOST_REFERENCES = 100;

function messageIds(value = ""): string[] {
  const bracketed = value.match(/<[^<>]*>/g)?.map((id) => id.slice(1, -1).replace(/[ \t]/g, ""));
  // Some programs leave the brackets out.
  const ids = bracketed ?? value.split(/[\s,]+/).filter((word) => word.includes("@") || word === value);
  return ids.filter((id) => /^[!-;=?-~]{1,900}$/.test(id)).map((id) => `<${id}>`);
}

/** A thread is found by its first message and by its latest. */
const trimReferences = (ids: string[]) =>
  ids.length > MOST_REFERENCES ? [...ids.slice(0, 1), ...ids.slice(1 - MOST_REFERENCES)] : ids;

const posesAsAnother = ({ name, address }: Person) =>
  name
    ?.normalize("NFKC")
    .match(/[\w.+-]+@[\w-]+(?:\.[\w-]+)+/g)
    ?.some((named) => named.toLowerCase() !== address.toLowerCase());

function senderOf(values: string[], findings: Findings) {
  const [first, ...others] = readPeople(values, findings);
  // The parser takes a quoted name for the address if it finds no other, and makes one entry of `<a@x> <b@y>`.
  const unquoted = withoutInnerComments(values.join())
    .replace(/"(?:[^"\\]|\\.)*"?/g, (quoted, at: number, all: string) =>
      all[at + quoted.length] === "@" ? quoted : "",
    )
    .toLowerCase();
  return {
    from: first && unquoted.includes(first.address.toLowerCase()) ? first : null,
    isFromAmbiguous:
      others.length > 0 || values.length > 1 || (unquoted.match(/<[^<>@]*@/g)?.length ?? 0) > 1,
  };
}

export function readHead(fields: Field[], findings: Findings): Omit<Head, "warnings"> {
  const first = (name: string) => valuesOf(fields, name)[0];
  const people = (name: string) => readPeople(valuesOf(fields, name), findings);
  const { from: sender, isFromAmbiguous } = senderOf(valuesOf(fields, "from"), findings);
  const from = sender ?? readLocalSender(first("from") ?? "", findings);
  if (!sender && first("from")) findings.warn(WARNINGS.unreadableFrom);
  if (isFromAmbiguous) findings.warn(WARNINGS.ambiguousFrom);
  if (from && posesAsAnother(from)) findings.warn(WARNINGS.addressInName);
  const subject = cleanLine(decodeWords(first("subject") ?? "", findings), findings);
  // A fault in a header that nobody reads deserves no warning.
  const unheeded = new Findings();
  return {
    from,
    isFromAmbiguous,
    to: people("to"),
    cc: people("cc"),
    bcc: people("bcc"),
    replyTo: people("reply-to"),
    subject: findings.cut(subject, LONGEST_SUBJECT),
    sentAt: parseDate(first("date") ?? ""),
    messageId: messageIds(first("message-id"))[0] ?? null,
    inReplyTo: messageIds(first("in-reply-to"))[0] ?? null,
    references: trimReferences(messageIds(first("references"))),
    headers: fields.map(({ name, value }) => ({
      name,
      value: cleanLine(decodeWords(value, unheeded), unheeded),
    })),
  };
}
