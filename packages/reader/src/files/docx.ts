// A Word file becomes HTML, so that one judge of hidden text, and one layout of tables, serves both.

import type { Findings } from "../findings.ts";
import { htmlToText } from "../html/html-to-text.ts";
import { READING_LIMITS } from "../limits.ts";
import { WARNINGS } from "../warnings.ts";
import { type Archive, type Attributes, Overrun, targetsOf, type XmlListener } from "./archive.ts";
import { type Numbering, readNumbering } from "./docx-numbering.ts";

/** CSS properties. */
type Format = Record<string, string>;
type Styles = Map<string, { format: Format; basedOn?: string }>;

const DEFAULTS = "";
/** A fill that can't be told, such as a table style's or a shape's, against which no colour counts as hidden. */
const UNKNOWN_FILL = "background-image:url()";
const TAGS = new Map(
  Object.entries({ p: "div", tbl: "table", tr: "tr", tc: "td", hyperlink: "a", txbxContent: "div" }),
);
/** The same content again for old programs, and formats from before a tracked change. */
const SKIPPED = /^(?:Fallback|tabs|\w+PrChange)$/;

const escapeHtml = (text: string) => text.replace(/[&<"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const colourOf = (value = "") => (/^[\da-f]{6}$/i.test(value) ? `#${value}` : undefined);
const cssOf = (format: Format) =>
  Object.entries(format)
    .filter(([property]) => !property.startsWith("--"))
    .map(([property, value]) => `${property}:${value}`)
    .join(";");

function formatOf(name: string, { val = "", fill }: Attributes): Format | undefined {
  const isOn = !/^(?:0|false|off)$/.test(val);
  if (name === "vanish") return { display: isOn ? "none" : "inline" };
  if (name === "strike" || name === "dstrike") return { "text-decoration": isOn ? "line-through" : "none" };
  // Not for CSS, but handed down from style to style as the rest is.
  if (name === "numId" || name === "ilvl") return { [`--${name}`]: String(Number(val) || 0) };
  if (name === "sz") return { "font-size": Number(val) < 6 ? "1px" : "16px" };
  // Word picks an automatic colour to stand out from what is behind it.
  if (name === "color") return { color: colourOf(val) ?? "auto" };
  const shade = name === "shd" ? colourOf(fill) : name === "highlight" && /^[a-z]+$/i.test(val) && val;
  return shade ? { "background-color": shade } : undefined;
}

async function readStyles(archive: Archive, path: string | undefined): Promise<Styles> {
  let style: { format: Format; basedOn?: string } = { format: {} };
  const styles: Styles = new Map([[DEFAULTS, style]]);
  await archive.read(path, {
    open(name, attributes) {
      if (name === "style") {
        style = { format: {} };
        if (attributes.styleId) styles.set(attributes.styleId, style);
      } else if (name === "basedOn") style.basedOn = attributes.val;
      else Object.assign(style.format, formatOf(name, attributes));
    },
  });
  return styles;
}

function resolve(styles: Styles, id: string | undefined, depth = 0): Format {
  const style = id === undefined || depth > 20 ? undefined : styles.get(id);
  return style ? { ...resolve(styles, style.basedOn, depth + 1), ...style.format } : {};
}

class HtmlWriter implements XmlListener {
  readonly pieces: string[] = [];
  links = new Map<string, { target: string }>();
  readonly #styles: Styles;
  readonly #labelOf: Numbering;
  /** By their ids, in the order in which the text refers to them. */
  readonly #comments = new Map<string | undefined, number>();
  readonly #open: { name: string; format: Format; piece: number }[] = [];
  #skipping = 0;
  #length = 0;
  #isInText = false;

  constructor(styles: Styles, labelOf: Numbering) {
    this.#labelOf = labelOf;
    this.#styles = styles;
  }

  open(name: string, attributes: Attributes): void {
    if (this.#skipping > 0 || SKIPPED.test(name)) {
      this.#skipping++;
      return;
    }
    const parent = this.#open.at(-1)?.name;
    this.#open.push({ name, format: {}, piece: this.pieces.length });
    this.#isInText = name === "t" || name === "delText";
    if (name === "hyperlink") {
      this.#write(`<a href="${escapeHtml(this.links.get(attributes.id ?? "")?.target ?? "")}">`);
    } else if (name === "txbxContent") this.#write(`<div style="${UNKNOWN_FILL}">`);
    else if (TAGS.has(name)) this.#write(`<${TAGS.get(name)}>`);
    else if (name === "br" || name === "cr") this.#write("<br>");
    else if (name === "commentReference") this.#write(` [comment ${this.#commentNumber(attributes.id)}] `);
    else if (name === "comment")
      this.#write(
        `<div>Comment ${this.#commentNumber(attributes.id)}${attributes.author ? `, by ${escapeHtml(attributes.author)}` : ""}:</div>`,
      );
    else if (name === "tab") this.#write(" ");
    else if (name === "noBreakHyphen") this.#write("-");
    else if (name === "background") this.#write(`<div style="background:${colourOf(attributes.color)}">`);
    else if (parent?.endsWith("Pr")) this.#property(name, attributes);
  }

  close(name: string): void {
    if (this.#skipping > 0) {
      this.#skipping--;
      return;
    }
    this.#open.pop();
    this.#isInText = false;
    const owner = this.#open.at(-1);
    const list = name === "pPr" && owner?.name === "p" && Number(owner.format["--numId"]);
    if (list) this.#write(`${escapeHtml(this.#labelOf(String(list), Number(owner.format["--ilvl"] ?? 0)))} `);
    if (TAGS.has(name)) this.#write(`</${TAGS.get(name)}>`);
  }

  text(text: string): void {
    if (!this.#isInText || this.#skipping > 0) return;
    const format = resolve(this.#styles, DEFAULTS);
    for (const element of this.#open) {
      Object.assign(format, element.format);
      if (element.name === "del" || element.name === "moveFrom") format.visibility = "hidden";
    }
    const isPlain = !format.color || format.color === "auto";
    const css = cssOf(isPlain ? { ...format, "background-image": "url()" } : format);
    const mayHide = !isPlain || /display:none|hidden|:1px|line-through/.test(css);
    this.#write(mayHide ? `<span style="${css}">${escapeHtml(text)}</span>` : escapeHtml(text));
  }

  /** Sets it on the run, paragraph, cell or table whose properties are being read. */
  #property(name: string, attributes: Attributes): void {
    const owner = this.#open.at(this.#open.at(-2)?.name === "numPr" ? -4 : -3);
    if (!owner) return;
    const span = Number(attributes.val) || 1;
    if (name === "gridSpan" && owner.name === "tc") this.pieces[owner.piece] = `<td colspan="${span}">`;
    else if (name === "tblStyle" && owner.name === "tbl") {
      if (resolve(this.#styles, attributes.val)["background-color"])
        this.pieces[owner.piece] = `<table style="${UNKNOWN_FILL}">`;
    } else if (name === "rStyle" || name === "pStyle")
      Object.assign(owner.format, resolve(this.#styles, attributes.val));
    else if (owner.name === "tc" && name === "shd" && colourOf(attributes.fill)) {
      Object.assign(owner.format, formatOf(name, attributes));
    } else if (owner.name === "r" || owner.name === "p")
      Object.assign(owner.format, formatOf(name, attributes));
  }

  #commentNumber(id: string | undefined): number {
    const number = this.#comments.get(id) ?? this.#comments.size + 1;
    this.#comments.set(id, number);
    return number;
  }

  #write(html: string): void {
    this.#length += html.length;
    if (this.#length > READING_LIMITS.textBytes) throw new Overrun();
    this.pieces.push(html);
  }
}

export async function docxToText(archive: Archive, path: string, findings: Findings): Promise<string> {
  const relations = await archive.relationsOf(path);
  const partsOf = (...kinds: string[]) => kinds.flatMap((kind) => targetsOf(relations, kind));
  const styles = await readStyles(archive, partsOf("styles")[0]);
  const writer = new HtmlWriter(styles, await readNumbering(archive, partsOf("numbering")[0]));
  try {
    for (const part of [
      ...partsOf("header"),
      path,
      ...partsOf("footnotes", "endnotes", "footer", "comments"),
    ]) {
      writer.links = await archive.relationsOf(part);
      await archive.read(part, writer);
    }
  } catch (error) {
    if (!(error instanceof Overrun)) throw error;
    findings.warn(WARNINGS.cut);
  }
  return htmlToText(writer.pieces.join(""), findings);
}
