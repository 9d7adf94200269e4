import { firstCharacters } from "@agentmail/protocol";
import addressparser from "nodemailer/lib/addressparser";
import type { Findings } from "../findings.ts";
import { cleanLine } from "../invisible.ts";
import type { Person } from "../mail.ts";
import { bareAddress } from "./address.ts";
import { decodeWords } from "./encoded-words.ts";

const LONGEST_NAME = 200;

/** RFC 5322 allows a comment, or space, beside the @ and inside the angle brackets. One outside them may be a name. */
export const withoutInnerComments = (value: string) =>
  value.replace(
    /"(?:[^"\\]|\\.){0,1000}"|<[^<>"]{1,1000}>|\([^()]{0,200}\)(?=@)|(?<=@)\([^()]{0,200}\)/g,
    (piece) => (piece.startsWith('"') ? piece : piece.replace(/ ?\([^()]*\) ?| (?=@)|(?<=@) /g, "")),
  );

/** As the programs of a server name themselves: `root (Cron Daemon)`, `Mail System <MAILER-DAEMON>`. */
export function readLocalSender(value: string, findings: Findings): Person | null {
  const { groups } =
    /^(?:(?<a>[\w.+-]{1,64})(?: \((?<n>[^()@]{0,200})\))?|"?(?<m>[^<>"@]{0,200})"? ?<(?<b>[\w.+-]{1,64})>)$/.exec(
      value,
    ) ?? {};
  const address = groups?.a ?? groups?.b;
  return address
    ? { address, name: cleanLine(decodeWords(groups?.n ?? groups?.m ?? "", findings), findings) || null }
    : null;
}

/** Names are decoded only after the list is split, so that nothing inside one can become an address. */
export function readPeople(values: string[], findings: Findings): Person[] {
  return values
    .flatMap((value) => addressparser(withoutInnerComments(value), { flatten: true }))
    .flatMap((entry) => {
      const address = bareAddress(entry.address);
      if (!address) return [];
      const name = cleanLine(decodeWords(entry.name, findings), findings);
      return { address, name: firstCharacters(name, LONGEST_NAME) || null };
    });
}
