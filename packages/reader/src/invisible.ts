import type { Findings } from "./findings.ts";
import { WARNINGS } from "./warnings.ts";

const JOINING_SCRIPTS = "Arab Syrc Mong Nkoo Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh Mymr Khmr Tibt"
  .split(" ")
  .map((script) => `\\p{scx=${script}}`)
  .join("");
const EMOJI = String.raw`\p{Extended_Pictographic}`;
const TAG_OFFSET = 0xe0000;
const asTags = (text: string) =>
  Array.from(text, (letter) => String.fromCodePoint(TAG_OFFSET + letter.charCodeAt(0))).join("");

/** Each is allowed once in its place, so that no run of them can carry a message. */
const NEEDED = new RegExp(
  [
    String.raw`(?<=[${JOINING_SCRIPTS}])[\u200c\u200d]`,
    String.raw`(?<=[${EMOJI}\p{Emoji_Modifier}]\ufe0f?)\u200d(?=${EMOJI})`,
    String.raw`(?<=${EMOJI})[\ufe0e\ufe0f]`,
    String.raw`(?<=[\d#*])\ufe0f(?=\u20e3)`,
    // Japanese names pick a glyph this way.
    String.raw`(?<=\p{sc=Han})[\ufe00-\ufe02\u{e0100}-\u{e011f}]`,
    String.raw`(?<=[\u1820-\u18aa])[\u180b-\u180f]`,
    String.raw`(?<=\u{1f3f4})(?:${["gbeng", "gbsct", "gbwls"].map(asTags).join("|")})\u{e007f}`,
  ].join("|"),
  "uy",
);
const INVISIBLE_RUN = /(?:(?![\t\n])[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Cs}\ufff9-\ufffb]){1,4096}/gu;
/** Logs are full of these. The escape alone is left for the removal, so that it warns. */
const TERMINAL_COLOUR = new RegExp(`${"\x1b"}\\[[\\d;]{0,20}m`, "g");
const NOT_PLAIN = /[^\t\n -~]/;

/** Tag characters mirror ASCII, and models read them as such. */
export const spellTags = (text: string) =>
  text.replace(/[\u{e0020}-\u{e007e}]/gu, (tag) =>
    String.fromCharCode((tag.codePointAt(0) ?? 0) - TAG_OFFSET),
  );

/** Also makes every kind of line break a line feed. */
export function dropInvisible(text: string, findings: Findings): string {
  if (!NOT_PLAIN.test(text)) return text;
  const lines = text.replace(/\r\n?|[\v\f\u0085\u2028\u2029]/g, "\n").replace(TERMINAL_COLOUR, "\x1b");
  let smuggled = "";
  const visible = lines.replace(INVISIBLE_RUN, (run, at: number) => {
    NEEDED.lastIndex = at;
    const kept = NEEDED.exec(lines)?.[0] ?? "";
    const rest = run.slice(kept.length);
    // An emoji's presentation selector may be followed by a joiner.
    NEEDED.lastIndex = at + kept.length;
    if (!rest || (kept && rest === "\u200d" && NEEDED.test(lines))) return run;
    findings.warn(WARNINGS.invisibleCharacters);
    smuggled += spellTags(rest).replace(/[^ -~]/g, "");
    return kept;
  });
  findings.hide(smuggled);
  return visible;
}

export const cleanLine = (text: string, findings: Findings) =>
  dropInvisible(text, findings).replace(/\s+/g, " ").trim();
