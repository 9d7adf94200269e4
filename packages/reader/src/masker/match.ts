export const KINDS = ["EMAIL", "IBAN", "TAX_CODE", "VAT", "CARD", "PHONE"] as const;
export type Kind = (typeof KINDS)[number];

export interface Match {
  start: number;
  length: number;
  /** The same for every spelling of one value. */
  key: string;
  /** What `restore` writes, where that is not the text as it stood. */
  value?: string;
}

export interface Context {
  region: string | undefined;
  /** Spends one look-up in a library. Once there are none left, what has the right shape is masked unchecked. */
  mayLookUp(): boolean;
}

export type Finder = (text: string, context: Context) => Iterable<Match>;

export const compact = (text: string) => text.replace(/[^a-z\d]/gi, "").toUpperCase();

/** The words just before a number, which often say what it is. */
export const labelBefore = (text: string, start: number) => text.slice(Math.max(0, start - 40), start);

const REFERENCE =
  /(?:\b(?:order|invoice|tracking|ticket|serial|item|article|customer|booking|ref(?:erence)?|sku|ean|isbn|imei|po|id|ordine|fattura|commande|facture|pedido|factura|(?:bestell|auftrag|rechnung|kunden|sendung|artikel)\w{0,8})|订单号?|单号|#)[\s.:：#-]{0,3}(?:(?:number|numero|nummer|no|nr|n|id)[°º]?[\s.:#]{0,3})?$/i;

export const isReference = (text: string, start: number) => REFERENCE.test(labelBefore(text, start));

/** The candidate, then ever shorter starts of it: a pattern can't tell a number's last group from the next word. */
function* startsOf(candidate: string): Generator<string> {
  yield candidate;
  for (let end = candidate.length - 1; end > 0; end--) {
    if (/\s/.test(candidate.charAt(end)) && /\S/.test(candidate.charAt(end - 1)))
      yield candidate.slice(0, end);
  }
}

/** Tries `pattern` at every place that no accepted match covers. Its matches must be of bounded length. */
export function* scan(
  text: string,
  pattern: RegExp,
  accept: (candidate: string, start: number) => Omit<Match, "start"> | undefined,
) {
  const search = new RegExp(pattern);
  for (let found = search.exec(text); found; found = search.exec(text)) {
    const match = accept(found[0], found.index);
    search.lastIndex = found.index + (match?.length ?? 1);
    if (match) yield { ...match, start: found.index };
  }
}

/** For `scan`: the longest start of a candidate that has a key. */
export const longest =
  (keyOf: (spelling: string, start: number) => string | undefined) => (candidate: string, start: number) => {
    for (const spelling of startsOf(candidate)) {
      const key = keyOf(spelling, start);
      if (key) return { length: spelling.length, key };
    }
    return undefined;
  };
