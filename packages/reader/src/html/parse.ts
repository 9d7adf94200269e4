import { type Document, DomHandler, type Element } from "domhandler";
import { Parser } from "htmlparser2";
import type { Findings } from "../findings.ts";
import { READING_LIMITS } from "../limits.ts";
import { WARNINGS } from "../warnings.ts";

class TooIntricate extends Error {}

class BoundedHandler extends DomHandler {
  readonly sheets: Element[] = [];
  #nodes = 0;

  protected override addNode(node: Parameters<DomHandler["addNode"]>[0]): void {
    if (++this.#nodes > READING_LIMITS.htmlNodes || this.tagStack.length > READING_LIMITS.htmlDepth) {
      throw new TooIntricate();
    }
    if ("name" in node && node.name === "style" && "attribs" in node) this.sheets.push(node);
    super.addNode(node);
  }
}

/** Stops at a limit on nodes or on depth, and gives the page up to there. */
export function parseHtml(html: string, findings: Findings): { page: Document; sheets: Element[] } {
  const handler = new BoundedHandler();
  try {
    new Parser(handler).end(html);
  } catch (error) {
    if (!(error instanceof TooIntricate)) throw error;
    findings.warn(WARNINGS.cut);
  }
  return { page: handler.root, sheets: handler.sheets };
}
