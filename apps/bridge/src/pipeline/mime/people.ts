import { firstCharacters } from "@agentmail/protocol";
import addressparser from "nodemailer/lib/addressparser";
import type { Findings } from "../findings.ts";
import { cleanLine } from "../invisible.ts";
import type { Person } from "../mail.ts";
import { bareAddress } from "./address.ts";
import { decodeWords } from "./encoded-words.ts";

const LONGEST_NAME = 200;

/** Names are decoded only after the list is split, so that nothing inside one can become an address. */
export function readPeople(values: string[], findings: Findings): Person[] {
  return values
    .flatMap((value) => addressparser(value, { flatten: true }))
    .flatMap((entry) => {
      const address = bareAddress(entry.address);
      if (!address) return [];
      const name = cleanLine(decodeWords(entry.name, findings), findings);
      return { address, name: firstCharacters(name, LONGEST_NAME) || null };
    });
}
