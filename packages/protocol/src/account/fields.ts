import * as z from "zod";
import { line } from "../tools/fields.ts";

/** A name that a person gives, and others read in a list. */
export function label(maxCharacters: number) {
  return line(maxCharacters)
    .refine(
      (value) => !/[\p{Cc}\u202a-\u202e\u2066-\u2069]/u.test(value),
      "holds a control character. Remove it",
    )
    .trim()
    .normalize();
}

export const token = line(200).trim();

/** Characters that draw nothing. The two joiners are spared between letters of the scripts that need them. */
export const INVISIBLE = /(?!(?<=\P{ASCII})[\u200c\u200d]\P{ASCII})\p{Default_Ignorable_Code_Point}/gu;

export const accountName = label(60)
  .normalize("NFKC")
  .refine((name) => name.search(INVISIBLE) < 0, "holds an invisible character. Type it afresh");

export const instant = z.iso.datetime({ offset: true, error: "is not a time such as 2030-01-31T09:00:00Z" });
