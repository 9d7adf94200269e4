// A whole message as text.
import { decodeText } from "../charset.ts";
import type { Findings } from "../findings.ts";
import { declaredCharsetOf, htmlToText } from "../html/html-to-text.ts";
import { dropInvisible } from "../invisible.ts";
import { READING_LIMITS } from "../limits.ts";
import type { Person } from "../mail.ts";
import { WARNINGS } from "../warnings.ts";
import { calendarToText } from "./calendar.ts";
import { asOnTheWire, readFields } from "./fields.ts";
import { unflow } from "./flowed.ts";
import { readHead } from "./head.ts";
import { isMessageType, layOut, type Shown } from "./layout.ts";
import { contentOf, type Part, splitParts } from "./parts.ts";

export const tidy = (text: string, findings: Findings) =>
  dropInvisible(text, findings)
    .replace(/^\s*\n/, "")
    .trimEnd();

const listPeople = (people: Person[]) =>
  people.map(({ name, address }) => (name ? `${name} <${address}>` : address)).join(", ");

/** One for each reading: its budget covers a message together with those inside it. */
export class MessageText {
  readonly #findings: Findings;
  #bytesLeft: number = READING_LIMITS.textBytes;
  #depth = 0;

  constructor(findings: Findings) {
    this.#findings = findings;
  }

  async read(raw: Uint8Array) {
    const message = asOnTheWire(raw, this.#findings);
    const head = readHead(readFields(message, this.#findings), this.#findings);
    const { shown, files } = layOut(await splitParts(message, this.#findings), this.#findings);
    return { head, files, body: await this.#show(shown) };
  }

  /** With its main headers above it, as a forwarded message is quoted. */
  async quote(raw: Uint8Array): Promise<string> {
    if (this.#depth >= READING_LIMITS.attachedMessageDepth) {
      this.#findings.warn(WARNINGS.cut);
      return "";
    }
    this.#depth++;
    const { head, files, body } = await this.read(raw);
    this.#depth--;
    const lines = Object.entries({
      From: listPeople(head.from ? [head.from] : []),
      To: listPeople(head.to),
      Cc: listPeople(head.cc),
      Date: head.sentAt === null ? "" : new Date(head.sentAt).toISOString(),
      Subject: head.subject,
      Attachments: files.map(({ name }) => name).join(", "),
    }).flatMap(([label, value]) => (value ? `${label}: ${value}` : []));
    return [...lines, "", body].join("\n");
  }

  /** Decodes as much as the budget has left. */
  decode(content: Uint8Array, type: string, charset: string | undefined): string {
    if (content.length > this.#bytesLeft) this.#findings.warn(WARNINGS.cut);
    const bytes = content.subarray(0, this.#bytesLeft);
    this.#bytesLeft -= bytes.length;
    const isHtml = type === "text/html";
    const text = decodeText(
      bytes,
      charset || (isHtml ? declaredCharsetOf(bytes) : undefined),
      this.#findings,
    );
    if (isHtml) return htmlToText(text, this.#findings);
    return type === "text/calendar" ? calendarToText(text) : text;
  }

  async #show(shown: Shown[]): Promise<string> {
    const texts: string[] = [];
    for (const piece of shown) {
      texts.push(await ("versions" in piece ? this.#firstWithText(piece.versions) : this.#textOf(piece)));
    }
    return texts.filter(Boolean).join("\n\n");
  }

  async #firstWithText(versions: Shown[][]): Promise<string> {
    for (const version of versions) {
      const text = await this.#show(version);
      if (!text) continue;
      if (version !== versions[0]) this.#findings.warn(WARNINGS.plainAlternative);
      return text;
    }
    return "";
  }

  async #textOf(part: Part): Promise<string> {
    const { node, type } = part;
    const content = await contentOf(part);
    if (isMessageType(type)) return `--- Attached message ---\n${await this.quote(content)}`;
    const text = this.decode(content, type, node.charset || undefined);
    const footer = part.footer ? this.decode(part.footer, "text/plain", node.charset || undefined) : "";
    return tidy((node.flowed ? unflow(text, node.delSp) : text).trimEnd() + footer, this.#findings);
  }
}
