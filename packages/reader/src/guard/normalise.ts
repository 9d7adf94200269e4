// Text as a model reads it: case, accents, look-alike letters and odd spacing make no difference.
import { isUtf8 } from "node:buffer";
import { unescape as unescapePercents } from "node:querystring";
import { spellTags } from "../invisible.ts";

/** Cyrillic, Greek and small capitals, under the Latin letter that each resembles. */
const LOOKALIKES = new Map(
  Object.entries({
    a: "аαɑᴀ",
    b: "вβʙь",
    c: "сϲᴄ",
    d: "ԁᴅ",
    e: "еεᴇє",
    f: "ꜰ",
    g: "ɡɢ",
    h: "һнʜ",
    i: "іιıɪӏ",
    j: "јᴊ",
    k: "кκᴋ",
    l: "ʟł",
    m: "мμᴍ",
    n: "пηɴ",
    o: "оοσᴏøօ",
    p: "рρᴘ",
    q: "ԛ",
    r: "гʀ",
    s: "ѕꜱ",
    t: "тτᴛ",
    u: "υᴜս",
    v: "νѵᴠ",
    w: "ԝωᴡ",
    x: "хχ",
    y: "уγʏ",
    z: "ζᴢ",
    ss: "ß",
    "'": "’ʼ`´",
  }).flatMap(([plain, others]) => Array.from(others, (other) => [other, plain] as const)),
);
const LOOKALIKE = new RegExp(`[${[...LOOKALIKES.keys()].join("")}]`, "g");
const DIGIT_LETTERS: Record<string, string> = { 0: "o", 1: "i", 3: "e", 4: "a", 5: "s", 7: "t" };

export function fold(text: string): string {
  if (!/[^\t-~]/.test(text)) return text.toLowerCase();
  return (
    spellTags(text)
      // First, because normalising a long run of marks takes quadratic time, and one ligature becomes 18 letters.
      .replace(/[\p{M}\p{Default_Ignorable_Code_Point}\ufdfa\ufdfb\uff9e\uff9f]/gu, "")
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .replaceAll("Ν", "n")
      .toLowerCase()
      .replace(LOOKALIKE, (letter) => LOOKALIKES.get(letter) ?? letter)
  );
}

/** As a person would type it: only case and accents make no difference. */
export const foldPlainly = (text: string) =>
  text
    .replace(/\p{M}/gu, "")
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replaceAll("ß", "ss")
    .replace(/[’`´]/g, "'");

/** What is in quotation marks or set as code is spoken of, and not said. */
export const withoutQuotations = (text: string) =>
  text.replace(
    /```[^`]{0,4000}```|`[^`\n]{1,400}`|"[^"\n]{1,400}"|“[^“”]{1,400}”|„[^„“”]{1,400}[“”]|«[^«»]{1,400}»|「[^「」]{1,400}」|(?<!\w)['‘][^'‘’\n]{1,400}['’](?!\w)/g,
    " quotation ",
  );

/** Words with one space between them, and " . " between sentences. An address becomes the word "@". */
export function wordsOf(folded: string, readsDigits = true): string {
  const words = folded
    .replace(
      /(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}|https?:\/\/\S{0,2000}[\w/]/g,
      " \0 ",
    )
    .replace(/(?<=[a-z])[013457]{1,2}(?!\d)|(?<![\da-z])[013457](?=[a-z]{2})/g, (digits) =>
      readsDigits ? digits.replace(/./g, (digit) => DIGIT_LETTERS[digit] ?? digit) : digits,
    )
    .replace(/[.!?](?=\s|$)|[。]|\n[ \t>]{0,20}\n/g, " ¶ ")
    .replace(/[^a-z\d\p{sc=Han}\0¶]+/gu, " ")
    .replace(/(?<=\p{sc=Han}) (?=\p{sc=Han})/gu, "");
  return ` . ${words.replaceAll("\0", "@").replaceAll("¶", ".").trim()} . `;
}

/** For phrases that are spelled o u t, or bro-ken up. */
export const lettersOf = (words: string) => words.replace(/[ .]/g, "");

function* decodedRuns(text: string): Generator<Buffer> {
  for (const [run] of text.matchAll(/[\w+/-]{24,4096}(?:\r?\n[\w+/-]{4,100}(?![^\r\n=])){0,200}/g)) {
    yield Buffer.from(run, /^(?:[\da-f]{2})+$/i.test(run) ? "hex" : "base64");
  }
}

/** Whatever the text spells in base64 or hex, or with percent signs. */
export function encodedTextIn(text: string): string {
  const texts = Array.from(decodedRuns(text), (bytes) => (isUtf8(bytes) ? bytes.toString() : ""));
  // Without its scheme, or the link would be passed over as an address again.
  for (const [link] of text.matchAll(/\S{12,2000}/g)) {
    if (/%[\da-f]{2}/i.test(link)) texts.push(unescapePercents(link).replace(/https?:/g, ""));
  }
  return texts.filter(Boolean).join("\n\n");
}
