import { firstCharacters, LIMITS, nameKey } from "@agentmail/protocol";
import libmime from "libmime";
import type { Findings } from "../findings.ts";
import { cleanLine } from "../invisible.ts";

const EXTENSIONS = new Map([
  ["message/rfc822", "eml"],
  ["message/global", "eml"],
  ["text/calendar", "ics"],
]);

/** Names one message's attachments: plainly, uniquely, and the same way at every reading. */
export function fileNamer(findings: Findings): (declared: string, type: string) => string {
  const taken = new Set<string>();
  /** Counting from 1 for each of a thousand namesakes would take seconds. */
  const lastCopies = new Map<string, number>();
  return (declared, type) => {
    const plain = cleanLine(declared.slice(-2_000), findings).normalize().split(/[/\\]/).at(-1)?.trim() ?? "";
    const name = /[^.\s]/.test(plain)
      ? plain
      : `attachment.${EXTENSIONS.get(type) ?? libmime.detectExtension(type)}`;
    const extension = /(?<=.)\.[a-z\d]{1,10}$/i.exec(name)?.[0] ?? "";
    const stem = name.slice(0, name.length - extension.length).replace(/^[.\s]{20,}/, "_");
    function numbered(copy: number): string {
      const ending = (copy > 1 ? ` (${copy})` : "") + extension;
      return firstCharacters(stem, LIMITS.attachmentNameCharacters - ending.length).trimEnd() + ending;
    }
    const first = nameKey(numbered(1));
    let copy = lastCopies.get(first) ?? 1;
    while (taken.has(nameKey(numbered(copy)))) copy++;
    lastCopies.set(first, copy);
    taken.add(nameKey(numbered(copy)));
    return numbered(copy);
  };
}
