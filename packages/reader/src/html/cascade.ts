// Which declarations win on an element: its own, or those of the page's style elements.

import { orElse } from "@agentmail/protocol";
import { compile } from "css-select";
import { isTraversal, parse, type Selector } from "css-what";
import { type AnyNode, type Element, isTag } from "domhandler";
import * as domUtils from "domutils";
import { READING_LIMITS } from "../limits.ts";
import { type Declaration, parseDeclarations, rulesOf } from "./css.ts";

export type Style = ReadonlyMap<string, string>;

interface Rule {
  selector: Selector[];
  /** Compiled at its first use: most of a newsletter's rules never meet an element. */
  matches?: (element: Element) => boolean;
  /** Specificity, then order. */
  rank: number;
  /** What its steps cost, against those of an ordinary selector. */
  expense: number;
  declarations: Declaration[];
}

const MOST_RULES = 20_000;
const LONGEST_LIST = 50_000;
/** In tokens. Matching takes a stack frame for each. */
const SELECTOR = { ordinary: 8, longest: 500 };
/** Each as a share of one try of a rule. */
const COST = { visit: 1 / 5, character: 1 / 1_000 };

class Exhausted extends Error {}

const isId = (token: Selector) =>
  token.type === "attribute" && token.name === "id" && token.action === "equals";
const weightOf = (token: Selector) =>
  isId(token)
    ? 10_000
    : token.type === "attribute" || token.type === "pseudo"
      ? 100
      : Number(token.type === "tag");

function countTokens(selector: Selector[]): number {
  const tokens = [...selector];
  for (const token of tokens) {
    if (token.type === "pseudo" && Array.isArray(token.data))
      for (const inner of token.data.flat()) tokens.push(inner);
  }
  return tokens.length;
}

/** Something that every matching element has, so that few rules are tried on each. */
function keyOf(selector: Selector[]): string {
  let key = "*";
  for (const token of selector.slice(selector.findLastIndex(isTraversal) + 1)) {
    if (token.type === "tag") key = token.name;
    if (token.type !== "attribute") continue;
    if (isId(token)) return `#${token.value}`;
    if (token.name === "class" && token.action === "element") return `.${token.value}`;
  }
  return key;
}

export class Cascade {
  readonly #rules = new Map<string, Rule[]>();
  readonly #styles = new Map<string, Style>();
  #count = 0;
  /** Of the rule that is being tried. */
  #expense = 1;
  #matchesLeft: number = READING_LIMITS.styleMatches;
  /** Charges for each step, because one try of "a b b b b" visits ancestors to the fourth power. */
  readonly #adapter = {
    ...domUtils,
    isTag: (node: AnyNode): node is Element => {
      this.#spend(COST.visit);
      return isTag(node);
    },
    getAttributeValue: (element: Element, name: string) => this.#read(element.attribs[name]),
    getText: (node: AnyNode) => this.#read(domUtils.getText(node)),
  };

  /** Once it is, what is hidden can no longer be told. */
  get isExhausted(): boolean {
    return this.#matchesLeft < 0 || this.#count > MOST_RULES;
  }

  add(sheet: string): void {
    for (const { selectors, declarations } of rulesOf(sheet)) {
      if (declarations.length === 0) continue;
      if (selectors.length > LONGEST_LIST) this.#count = Number.POSITIVE_INFINITY;
      if (this.isExhausted) return;
      // A selector that can't be read matches nothing, as in a browser.
      for (const selector of orElse(() => parse(selectors), [])) {
        const tokens = countTokens(selector);
        if (tokens > SELECTOR.longest) this.#count = Number.POSITIVE_INFINITY;
        if (++this.#count > MOST_RULES) return;
        const rank = selector.reduce((sum, token) => sum + weightOf(token), 0) * MOST_RULES + this.#count;
        const key = keyOf(selector).toLowerCase();
        const rules = this.#rules.get(key) ?? [];
        rules.push({ selector, rank, declarations, expense: Math.max(1, tokens / SELECTOR.ordinary) });
        this.#rules.set(key, rules);
      }
    }
  }

  /** Elements that are styled alike get the same object. */
  styleOf(element: Element): Style {
    const rules = this.#matching(element);
    const own = element.attribs.style ?? "";
    const key = `${rules.map(({ rank }) => rank)}:${own}`;
    const known = this.#styles.get(key);
    if (known) return known;
    const declarations = [...rules.flatMap((rule) => rule.declarations), ...parseDeclarations(own)];
    declarations.sort((a, b) => Number(a.isImportant) - Number(b.isImportant));
    const style = new Map(declarations.map(({ property, value }) => [property, value]));
    this.#matchesLeft -= declarations.length;
    this.#styles.set(key, style);
    return style;
  }

  #spend(matches: number): void {
    this.#matchesLeft -= matches * this.#expense;
    if (this.#matchesLeft < 0) throw new Exhausted();
  }

  #read<Text extends string | undefined>(text: Text): Text {
    this.#spend((text?.length ?? 0) * COST.character);
    return text;
  }

  #matching(element: Element): Rule[] {
    if (this.#count === 0) return [];
    const { id, class: classes } = element.attribs;
    const keys = ["*", element.name];
    if (id) keys.push(`#${id.toLowerCase()}`);
    if (classes) for (const name of new Set(classes.toLowerCase().split(/\s+/))) keys.push(`.${name}`);
    const candidates: Rule[] = [];
    for (const key of keys) for (const rule of this.#rules.get(key) ?? []) candidates.push(rule);
    try {
      return candidates.filter((rule) => this.#matches(rule, element)).sort((a, b) => a.rank - b.rank);
    } catch (error) {
      if (error instanceof Exhausted) return [];
      throw error;
    }
  }

  #matches(rule: Rule, element: Element): boolean {
    this.#expense = rule.expense;
    this.#spend(1);
    rule.matches ??= orElse(
      () => compile<AnyNode, Element>([rule.selector], { quirksMode: true, adapter: this.#adapter }),
      () => false,
    );
    return rule.matches(element);
  }
}
