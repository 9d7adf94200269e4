// Agents mix Markdown with code, paths and logs that they do not fence. So this reads less than CommonMark does:
// a mark is taken as formatting only where it can hardly be anything else.
import MarkdownIt from "markdown-it";

export const parser = new MarkdownIt({ html: false, linkify: true }).disable([
  // A definition is not rendered, and so would be a place to hide text from the owner.
  "reference",
  // These would change `\\server\*.txt`, `&amp;`, `Al <al@example.com>`, indentation, and a line over `---`.
  "escape",
  "entity",
  "autolink",
  "newline",
  "lheading",
]);

export type Token = ReturnType<typeof parser.parse>[number];

/** Where a link leads, if it may be followed. */
export function destination(href: string): URL | null {
  const url = URL.canParse(href) ? new URL(href) : null;
  return url && /^(https?|mailto):$/.test(url.protocol) && !url.username && !url.password ? url : null;
}

// Anything else stays text, as `handlers[name](args)` has to.
parser.validateLink = (href) => destination(href) !== null;
// Left to itself it would show a look-alike host in its own script.
parser.normalizeLinkText = (text) => text;

/** Chinese and Japanese put no space between words. */
const BETWEEN_WORDS = String.raw`\s\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Pd}\p{Pi}\p{Pf}\p{So}\ufe0f←→↔⇒|"'*~，：；！？`;
// A slash counts only as in `**yes**/**no**`.
const BEFORE_OPENING = new RegExp(String.raw`^$|\*/$|[${BETWEEN_WORDS}([（]$`, "u");
const AFTER_CLOSING = new RegExp(String.raw`^$|^/\*|^[${BETWEEN_WORDS}\p{scx=Hangul})\]）.,:;!?…]`, "u");

/** Stars and tildes count only around words: not in `2*3*4` or `logs/*.log`. Underscores belong to names. */
parser.inline.State = class extends parser.inline.State {
  override scanDelims(start: number, canSplitWord: boolean) {
    const { length, can_open, can_close } = super.scanDelims(start, canSplitWord);
    const mark = this.src[start];
    const before = this.src.slice(Math.max(start - 2, 0), start);
    const after = this.src.slice(start + length, start + length + 2);
    const isMark = mark === "*" ? length <= 3 : mark === "~" && length === 2;
    // `*.log` is a pattern, and `**.env**` a name in bold.
    const startsPattern = (length === 2 ? /^[/\\,]/ : /^[/\\.,]/).test(after);
    // CommonMark wants a space after the stars of `**注意：**`.
    const endsLabel = /[：。！？）」]$/.test(before);
    return {
      length,
      can_open: isMark && can_open && BEFORE_OPENING.test(before) && !startsPattern,
      can_close: isMark && (can_close || endsLabel) && AFTER_CLOSING.test(after) && !/[/\\([]$/.test(before),
    };
  }
};

const lineOf = (state: InstanceType<typeof parser.block.State>, line: number) =>
  state.src.slice(state.bMarks[line], state.eMarks[line]);

/** A hunk's head, or a changed line of indented code. Three spaces after the sign are a way to write a list. */
const DIFF_START = /^(@@ -\d|[-+](\t| {2}(?! \S)))/;

// As a list, a diff would lose its indentation.
parser.block.ruler.before(
  "list",
  "diff",
  (state, first, end, silent) => {
    if (!DIFF_START.test(lineOf(state, first))) return false;
    if (silent) return true;
    let last = first + 1;
    while (last < end && /^[-+ @\\]/.test(lineOf(state, last))) last++;
    const token = state.push("code_block", "code", 0);
    token.content = state.getLines(first, last, 0, false);
    token.map = [first, last];
    state.line = last;
    return true;
  },
  { alt: ["paragraph", "list"] },
);

// A line that is not indented under a list's item is no part of it, as the next key in YAML is not.
parser.block.ruler.before(
  "paragraph",
  "outdent",
  (state, line, _, silent) => silent && (state.sCount[line] ?? 0) < state.blkIndent,
  { alt: ["paragraph"] },
);

/** Lets one of the parser's block rules see only the lines that `accepts`, or start only at such a line. */
function narrow(name: string, accepts: RegExp, where: "every line" | "first line"): void {
  const [rule] = new MarkdownIt("zero").enable(name).block.ruler.getRules("");
  const narrowed: NonNullable<typeof rule> = (state, first, end, silent) => {
    const isAccepted = (line: number) =>
      accepts.test(
        state.src.slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line]),
      );
    if (!rule || !isAccepted(first)) return false;
    if (where === "first line" || silent) return rule(state, first, end, silent);
    let last = first + 1;
    while (last < end && isAccepted(last)) last++;
    return rule(state, first, last, silent);
  };
  parser.block.ruler.at(name, narrowed, { alt: ["paragraph", "blockquote", "list"] });
}

// Not `>>> 1 + 1` or `>= 3.2`, and not the answer on the line under a quotation.
narrow("blockquote", /^>( |$)/, "every line");
// Not the `~~~^^^` under a compiler's error, nor a timetable of `* * * * *`.
narrow("fence", /^`/, "first line");
narrow("hr", /^-+\s*$/, "first line");
