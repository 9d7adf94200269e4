// Not every mark is an accent: in Devanagari, Thai and kana a mark makes another letter, and stays.
const ACCENTS =
  /[\u0300-\u036f]|[\u1ab0-\u1aff]|[\u1dc0-\u1dff]|\u0640|[\u0591-\u05c7\u0610-\u06ed](?<=\p{M})/gu;
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
/** Normalising sorts a run of marks in quadratic time. No writing has over 30 in a row (UAX #15, section 13). */
const PILED_MARKS = /((?:\p{M}|\uff9e|\uff9f){30})(?:\p{M}|\uff9e|\uff9f)+/gu;
/** Looking for marks is slow, and none is below U+0300. */
const unpile = (text: string) => (/[\u02ff-\uffff]{31}/.test(text) ? text.replace(PILED_MARKS, "$1") : text);

/** Letters whose stroke or ligature does not decompose, and the punctuation that keyboards substitute. */
const PLAIN: Record<string, string> = {
  ...{ ø: "o", ł: "l", đ: "d", ħ: "h", æ: "ae", œ: "oe", ß: "ss", ς: "σ" },
  ...{ "‘": "'", "’": "'", "“": '"', "”": '"', "‐": "-" },
};
const NOT_PLAIN = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");

/** The form in which texts are compared: blind to case, accents, width and runs of white space. */
export function fold(text: string): string {
  const spaced = text.replace(/\s{2,}|[^\S ]/g, " ");
  if (/^[ -~]*$/.test(spaced)) return spaced.toLowerCase();
  const bare = unpile(spaced.replace(INVISIBLE, "")).normalize("NFKD").replace(ACCENTS, "");
  // By way of capitals, which is what joins the dotless i to the dotted one.
  const lower = bare.toUpperCase().toLowerCase();
  // Composed, or a Hangul syllable would match inside a longer one.
  return unpile(lower.replace(NOT_PLAIN, (letter) => PLAIN[letter] ?? letter)).normalize("NFC");
}
