// HTML as the text that a person would see, with tables row by row and link targets spelled out.
import { type ChildNode, type Element, isComment, isTag, isText } from "domhandler";
import { asBuffer } from "../bytes.ts";
import type { Findings } from "../findings.ts";
import { WARNINGS } from "../warnings.ts";
import { type Appearance, appearanceJudge, PAGE, showsPictures, showsText } from "./appearance.ts";
import { Cascade, type Style } from "./cascade.ts";
import { appliesToWindow, pixelsOf } from "./css.ts";
import { parseHtml } from "./parse.ts";
import { Table } from "./table.ts";
import { TextWriter } from "./text-writer.ts";

const PARAGRAPH = /^(?:p|h[1-6]|blockquote|pre|hr|dl|figure)$/;
const LINE =
  /^(?:div|li|ul|ol|dt|dd|table|tr|td|th|caption|section|article|header|footer|nav|main|aside|address|center|form|fieldset|legend|details|summary|figcaption|option|textarea|body)$/;
const LONGEST_LINK = 10_000;
/** A gap that a person would read as a space. */
const WORD_GAP_PIXELS = 4;
const LONGEST_CAPTION = 150;

export const declaredCharsetOf = (html: Uint8Array) =>
  /<meta[^<>]{0,200}charset ?= ?["']?([\w.:-]+)/i
    .exec(asBuffer(html).toString("latin1", 0, 4_096))?.[1]
    // Whatever could be read as ASCII is not UTF-16, though Word says so.
    ?.replace(/^(?:utf-16.*|unicode)$/i, "");

const sourceOf = (element: Element) =>
  element.children.map((child) => (isText(child) ? child.data : "")).join("");
const withoutScheme = (link: string) => link.replace(/^(?:https?:\/\/|mailto:|tel:)|\/$/gi, "").toLowerCase();

const isBox = ({ name }: Element, style: Style) =>
  name === "button" ||
  /^inline[- ]/.test(style.get("display") ?? "") ||
  /left|right/.test(style.get("float") ?? "") ||
  /absolute|fixed/.test(style.get("position") ?? "");

const hasGap = (style: Style, side: string, { fontSize }: Appearance) =>
  ["margin", "padding"].some((space) => {
    const width = style.get(`${space}-${side}`);
    return width !== undefined && (pixelsOf(width, fontSize) ?? 0) >= WORD_GAP_PIXELS;
  });

class Renderer {
  readonly seen = new TextWriter();
  readonly unseen = new TextWriter();
  readonly cascade = new Cascade();
  readonly #findings: Findings;
  readonly #appearanceOf = appearanceJudge();
  #table: Table | undefined;
  /** The `display` of the element whose children are being written. */
  #layout = "";
  #isStruck = false;
  #strikesCells = false;
  /** The next number of the list that is open, or undefined if it has bullets. */
  #itemNumber: number | undefined;

  constructor(findings: Findings) {
    this.#findings = findings;
  }

  render(nodes: ChildNode[], look: Appearance): void {
    for (const node of nodes) {
      if (this.cascade.isExhausted) return;
      if (isText(node)) this.#text(node.data, look);
      else if (isComment(node)) this.#comment(node.data);
      else if (isTag(node)) this.#element(node, look);
    }
  }

  #text(text: string, look: Appearance): void {
    const isBlank = !text.trim();
    if (!(isBlank ? !look.isGone : showsText(look))) {
      this.unseen.words(text);
      return;
    }
    this.unseen.words(" ");
    if (look.keepsSpaces) this.seen.verbatim(text);
    else this.seen.words(text);
  }

  #comment(comment: string): void {
    const text = comment.replace(/^\[if [^\]]*\]>(?:<!$)?|<!\[endif\]|<[^<>]*>/g, " ").trim();
    // Templates are full of labels and of markup for Outlook; only prose is worth a warning.
    if (!comment.startsWith("[if ") && /(?:\p{L}[,.]? +\p{L}[^ ]{0,30}){5}|\p{sc=Han}{8}/u.test(text))
      this.#findings.hide(text);
    else this.#findings.setAside(text);
  }

  #element(element: Element, parent: Appearance): void {
    const { name } = element;
    if (name === "style") return;
    if (name === "script" || name === "title" || name === "xml") {
      this.#findings.setAside(sourceOf(element));
      return;
    }
    const style = this.cascade.styleOf(element);
    if (this.cascade.isExhausted) return;
    const look = this.#appearanceOf(element, style, parent);
    const display = style.get("display") ?? "";
    // Each child of a flex or grid box is a box of its own.
    const isLine =
      LINE.test(name) ||
      /^(?:block|flex|grid|table|list-item)/.test(display) ||
      /^(?:flex|grid)/.test(this.#layout);
    const standsApart = isBox(element, style) || /^inline-(?:flex|grid)/.test(this.#layout);
    const gap = (side: "left" | "right") => (standsApart || hasGap(style, side, look) ? " " : "");
    // Outlook makes a paragraph of every line, and takes the margins away.
    const isTight = pixelsOf(style.get("margin-top")) === 0 && element.attribs.class?.startsWith("Mso");
    const breaks = PARAGRAPH.test(name) && !isTight ? 2 : Number(isLine || !!isTight);
    const writer = look.isGone ? this.unseen : this.seen;
    writer.block(breaks);
    writer.words(gap("left"));
    if (name === "img") this.#picture(element, style, look);
    else if (name === "br") writer.lineBreak();
    else if (look.isGone) this.render(element.children, look);
    else this.#content(element, style, look);
    writer.words(gap("right"));
    writer.block(breaks);
  }

  #content(element: Element, style: Style, look: Appearance): void {
    const { name, attribs } = element;
    const start = this.seen.position;
    const [outerTable, outerNumber] = [this.#table, this.#itemNumber];
    if (name === "table") this.#table = new Table(this.seen, attribs.role === "presentation", outerTable);
    if (name === "ol") this.#itemNumber = Number.parseInt(attribs.start ?? "", 10) || 1;
    if (name === "ul") this.#itemNumber = undefined;
    if (name === "blockquote") this.seen.quote(1);

    const [outerLayout, wasStruck] = [this.#layout, this.#isStruck];
    const decoration =
      style.get("text-decoration-line") ?? (/^(?:s|del|strike)$/.test(name) ? "line-through" : "");
    const isStruck = !wasStruck && decoration.includes("line-through");
    // Such an element makes no box, so its children are laid out by its parent.
    if (style.get("display") !== "contents") this.#layout = style.get("display") ?? "";
    // A row's cells are marked one by one, since the row is written anew from them.
    const isAcrossCells = isStruck && /^(?:tr|tbody|table)$/.test(name);
    const strikesCells = this.#strikesCells;
    this.#strikesCells = isAcrossCells || (strikesCells && name !== "td" && name !== "th");
    const isMarked = (isStruck && !isAcrossCells) || (strikesCells && !this.#strikesCells);
    this.#isStruck ||= isStruck;

    this.render(element.children, look);

    [this.#layout, this.#isStruck, this.#strikesCells] = [outerLayout, wasStruck, strikesCells];
    if (isMarked && this.seen.position > start) {
      // A price that is struck out must not read as the price.
      this.seen.prefix(start, "~~");
      this.seen.suffix("~~");
    }
    if (name === "blockquote") this.seen.quote(-1);
    else if (name === "td" || name === "th") this.#table?.endCell(start, attribs);
    else if (name === "tr") this.#table?.endRow();
    else if (name === "table") {
      this.#table?.endRow();
      this.#table = outerTable;
    } else if (name === "ol" || name === "ul") this.#itemNumber = outerNumber;
    else if (name === "li")
      this.seen.prefix(start, this.#itemNumber === undefined ? "- " : `${this.#itemNumber++}. `);
    else if (name === "a") this.#link(attribs.href ?? "", start);
    else if (name === "sup") this.#superscript(start);
  }

  /** Or 19<sup>99</sup> would read as 1999. */
  #superscript(start: number): void {
    if (/^\d/.test(this.seen.since(start, start + 1))) this.seen.prefix(start, "^");
  }

  #link(href: string, start: number): void {
    const target = href
      .trim()
      .replace(/[\t\r\n]/g, "")
      .replaceAll(" ", "%20");
    if (!/^(?:https?|mailto|tel|ftp):/i.test(target) || this.seen.position === start) return;
    if (withoutScheme(this.seen.since(start, start + 8).trim()) === withoutScheme(target)) return;
    this.seen.suffix(` (${target.length > LONGEST_LINK ? `${target.slice(0, 100)}…` : target})`);
  }

  #picture({ attribs }: Element, style: Style, look: Appearance): void {
    const caption = attribs.alt?.trim();
    if (!caption) return;
    const isSpeck = ["width", "height"].some(
      (side) => (pixelsOf(style.get(side) ?? attribs[side]) ?? 9) <= 2,
    );
    // A caption is seen only while the picture is not, so a long one is a place to hide things.
    if (!showsPictures(look) || isSpeck || caption.length > LONGEST_CAPTION)
      this.unseen.words(` ${caption} `);
    else this.seen.words(` [image: ${caption}] `);
  }
}

export function htmlToText(html: string, findings: Findings): string {
  const { page, sheets } = parseHtml(html, findings);
  const renderer = new Renderer(findings);
  for (const sheet of sheets) {
    if (appliesToWindow(sheet.attribs.media ?? "")) renderer.cascade.add(sourceOf(sheet));
  }
  renderer.render(page.children, PAGE);
  if (renderer.cascade.isExhausted) findings.warn(WARNINGS.cut);
  findings.hide(renderer.unseen.since(0).trim());
  return renderer.seen.since(0).trim();
}
