/** Joins the lines that a sender wrapped (RFC 3676), within one level of quoting. */
export function unflow(text: string, deletesSpace: boolean): string {
  const pieces: string[] = [];
  let openQuote: string | undefined;
  for (const [line = ""] of text.matchAll(/(?<=^|\n)[^\n]*/g)) {
    const [prefix = "", quote = ""] = /^(>*) ?/.exec(line) ?? [];
    const content = line.slice(prefix.length).replace(/\r$/, "");
    const isSignatureMark = content === "-- ";
    const isFlowed = content.endsWith(" ") && !isSignatureMark;
    if (quote !== openQuote || isSignatureMark) pieces.push(quote ? `\n${quote} ` : "\n");
    if (content) pieces.push(isFlowed && deletesSpace ? content.slice(0, -1) : content);
    openQuote = isFlowed ? quote : undefined;
  }
  return pieces.join("").slice(1);
}
