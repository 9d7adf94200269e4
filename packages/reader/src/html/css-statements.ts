// CSS cut at its braces and semicolons. Only a tokenizer is used: css-tree's parser takes quadratic time over errors.
import { type CSSToken, mirrorVariantType, TokenType, tokenizer } from "@csstools/css-tokenizer";

interface Statement {
  written: string;
  /** In lower case, with escapes resolved, and strings and addresses emptied. */
  plain: string;
  /** How many blocks lie around it. */
  depth: number;
  opensBlock: boolean;
}

/** An escaped colon or space is part of a name, and must not read as syntax. */
const nameOf = (value: string) => value.replace(/[^\w-]/g, "_");

function plainOf(token: CSSToken): string {
  if (token[0] === TokenType.String) return '""';
  if (token[0] === TokenType.URL) return "url()";
  if (token[0] === TokenType.Dimension) return token[4].value + nameOf(token[4].unit);
  if (token[0] === TokenType.Ident) return nameOf(token[4].value);
  if (token[0] === TokenType.Function) return `${nameOf(token[4].value)}(`;
  if (token[0] === TokenType.AtKeyword) return `@${nameOf(token[4].value)}`;
  return token[0] === TokenType.Hash ? `#${nameOf(token[4].value)}` : token[1];
}

export function* statementsOf(css: string): Generator<Statement> {
  const tokens = tokenizer({ css });
  /** Of the brackets that are open within the statement, where a brace or semicolon ends nothing. */
  const closers: TokenType[] = [];
  const written: string[] = [];
  const plain: string[] = [];
  const take = (parts: string[]) => parts.splice(0).join("").trim();
  let depth = 0;
  for (let isOver = false; !isOver; ) {
    const token = tokens.nextToken();
    const [type] = token;
    isOver = type === TokenType.EOF;
    const opensBlock = type === TokenType.OpenCurly;
    const closesBlock = type === TokenType.CloseCurly && depth > 0;
    if (isOver || (closers.length === 0 && (opensBlock || closesBlock || type === TokenType.Semicolon))) {
      yield { written: take(written), plain: take(plain).toLowerCase(), depth, opensBlock };
      depth += Number(opensBlock) - Number(closesBlock);
    } else if (type === TokenType.Comment) plain.push(" ");
    else if (type !== TokenType.CDO && type !== TokenType.CDC) {
      const closer = type === TokenType.Function ? TokenType.CloseParen : mirrorVariantType(type);
      if (type === closers.at(-1)) closers.pop();
      else if (closer && /[([{]$/.test(token[1])) closers.push(closer);
      written.push(token[1]);
      plain.push(plainOf(token));
    }
  }
}
