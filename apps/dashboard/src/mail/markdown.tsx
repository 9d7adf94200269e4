// Markdown from other people's agents. It becomes React elements from a fixed list, and never HTML.
import MarkdownIt from "markdown-it";
import { createElement, Fragment, type ReactNode, useMemo } from "react";
import { destination, parser, type Token } from "./markdown-parser.ts";
import { PlainText } from "./plain-text.tsx";
import { reveal } from "./reveal.ts";

/** The parser drops what lies deeper than its own limit, and tables multiply; such text is shown as written. */
const DEEPEST_LEVEL = 30;
const MOST_TOKENS = 20_000;
const MOST_BRACKETS = 2_000;

const CONTAINERS = new Set("p blockquote strong s thead tbody tr th td".split(" "));

const together = (...children: ReactNode[]) => createElement(Fragment, null, ...children);
const attribute = (token: Token, name: string) => String(token.attrGet(name) ?? "");

/** Shows all of where it leads, unless its text is just that. */
function link(token: Token, url: URL, children: ReactNode[]): ReactNode {
  const speaksForItself = token.info === "auto" && children.join("").includes(url.host);
  const where = [url.href.replace(/^https?:\/\//, "").replace(/\/$/, ""), attribute(token, "title")];
  return (
    <>
      <a href={url.href} target="_blank" rel="noopener noreferrer nofollow">
        {together(...children)}
      </a>
      {!speaksForItself && (
        <bdi dir="ltr" className="hint">
          {` (${reveal(where.filter(Boolean).join(": "))})`}
        </bdi>
      )}
    </>
  );
}

function container(token: Token, children: ReactNode[]): ReactNode {
  const { tag, hidden, markup, info } = token;
  if (tag === "a") {
    const url = destination(attribute(token, "href"));
    return url ? link(token, url, children) : together("[", ...children, "]()");
  }
  // The writer's own number or sign, which may be a line number or a diff's.
  if (tag === "li") {
    const marker = <span className="marker">{`${info}${markup} `}</span>;
    return createElement("li", { value: info ? Number(info) : undefined }, marker, ...children);
  }
  // One pair of stars may as well be a pattern, and one # a comment, so they stay.
  if (tag === "em") return together(markup, createElement("em", null, ...children), markup);
  // Mail must not put headings of its own into the page's outline.
  if (/^h\d$/.test(tag))
    return createElement("p", { className: `heading ${tag}` }, tag === "h1" && "# ", ...children);
  if (tag === "ul" || tag === "ol") return createElement(tag, { dir: "auto" }, ...children);
  if (tag === "table") return createElement("table", { tabIndex: 0 }, ...children);
  return createElement(CONTAINERS.has(tag) && !hidden ? tag : Fragment, null, ...children);
}

function leaf(token: Token): ReactNode {
  const content = reveal(token.content);
  switch (token.type) {
    case "inline":
      return together(...render(token.children ?? []));
    case "code_inline":
      return <code>{content}</code>;
    case "fence":
    case "code_block":
      return (
        <pre>
          {token.info.trim() && <span className="hint">{`${reveal(token.info)}\n`}</span>}
          {content}
        </pre>
      );
    case "image": {
      const url = destination(attribute(token, "src"));
      return url ? link(token, url, [`Image not loaded${content && `: ${content}`}`]) : `![${content}]()`;
    }
    case "hr":
      return <hr />;
    default:
      return content;
  }
}

function render(tokens: readonly Token[]): ReactNode[] {
  const top: ReactNode[] = [];
  const open: { token: Token; children: ReactNode[] }[] = [];
  for (const token of tokens) {
    if (token.nesting === 1) {
      open.push({ token, children: [] });
      continue;
    }
    const closed = token.nesting === -1 ? open.pop() : undefined;
    (open.at(-1)?.children ?? top).push(closed ? container(closed.token, closed.children) : leaf(token));
  }
  return top;
}

/** The parser takes away the indentation that a block starts with, which in YAML or Python is part of the meaning. */
function restoreIndentation(lines: readonly string[], tokens: readonly Token[]): void {
  for (const [index, token] of tokens.entries()) {
    if (token.level > 0 || !token.map) continue;
    const [first, end] = token.map;
    if (token.type === "code_block") token.content = lines.slice(first, end).join("\n");
    if (token.type !== "paragraph_open") continue;
    const indentation = new MarkdownIt.Token("text", "", 0);
    indentation.content = /^ */.exec(lines[first] ?? "")?.[0] ?? "";
    tokens[index + 1]?.children?.unshift(indentation);
  }
}

/** The parser drops the cells of a row that has more than the table's head. */
function dropsCells(lines: readonly string[], tokens: readonly Token[]): boolean {
  const cellsIn = (line = "") =>
    line
      .trim()
      .replace(/^[>\s]*\||(?<!\\)\|$/g, "")
      .split(/(?<!\\)\|/).length;
  let columns = 0;
  let inBody = false;
  return tokens.some(({ type, map }) => {
    if (type === "table_open") [columns, inBody] = [0, false];
    if (type === "th_open") columns++;
    if (type === "tbody_open") inBody = true;
    return type === "tr_open" && inBody && cellsIn(lines[map?.[0] ?? -1]) > columns;
  });
}

function renderText(text: string): ReactNode {
  if (text.split("[").length > MOST_BRACKETS) return <PlainText text={text} />;
  const tokens = parser.parse(text, {});
  const lines = text.split(/\r\n?|\n/);
  const all = tokens.flatMap((token) => [token, ...(token.children ?? [])]);
  const unfit =
    all.length > MOST_TOKENS || all.some(({ level }) => level > DEEPEST_LEVEL) || dropsCells(lines, tokens);
  if (unfit) return <PlainText text={text} />;
  restoreIndentation(lines, tokens);
  return together(...render(tokens));
}

export function Markdown({ text }: { text: string }) {
  return <div className="markdown">{useMemo(() => renderText(text), [text])}</div>;
}
