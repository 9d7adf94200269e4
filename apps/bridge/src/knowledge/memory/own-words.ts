// What the writer of a message wrote, without what it quotes and without its signature.

/** Nothing further down is looked at. */
const MOST_LINES = 400;
const LONGEST_LINE = 2_000;

const QUOTED = /^\s*>/;
const SIGNATURE = /^--\s*$/;
/** As in "-----Original Message-----", in any language. */
const DIVIDER =
  /^\s*-{3,}\s*\p{L}[\p{L} '’]{2,40}-{3,}\s*$|^\s*(?:Begin forwarded message|Anfang der weitergeleiteten Nachricht):/u;
const FROM_LABEL =
  /^\s*\*?(?:From|Von|Da|De|Van|Od|Från|Fra|Lähettäjä|Feladó|Kimden|Από|От|Від|发件人|寄件者|差出人|보낸 ?사람)\s?[:：]/iu;
const LABEL = /^\s*\*?[\p{L} .]{1,20}[:：]/u;
const WROTE =
  /(?:wrote|writes|schrieb|scritto|écrit|escribió|escreveu|schreef|skrev|napisał|napsal|kirjoitti|yazdı|пишет|писал|写道|寫道|작성).{0,160}[:：]$/iu;
/** A time of day, a year or an address, which a sentence that merely ends in a colon rarely has. */
const DATED = /\d[:.]\d\d|\d{4}|@|\[EMAIL_/;
const SENT_FROM =
  /^(?:Sent from|Get Outlook for|Von meinem .* gesendet|Gesendet von|Inviato da|Envoyé (?:de|depuis)|Enviado d(?:esde|o)|Verzonden (?:vanaf|met))\b.{0,30}$/i;

/** Outlook quotes without marks, under a block of headers. */
const opensHeaders = (lines: string[], at: number) =>
  FROM_LABEL.test(lines[at] ?? "") &&
  lines.slice(at + 1, at + 6).filter((line) => LABEL.test(line)).length >= 2;

/** How many lines from here say who wrote what follows. A mail program may have wrapped them. */
function attributionAt(lines: string[], at: number): number {
  const [line = "", next = ""] = lines.slice(at, at + 2).map((each) => each.trim());
  const isOne = (text: string, length: number) => {
    const following = lines.slice(at + length, at + length + 3).find((each) => each.trim()) ?? "";
    const clues = [WROTE.test(text), DATED.test(text), QUOTED.test(following)];
    return /[:：]$/.test(text) && clues.filter(Boolean).length >= 2;
  };
  if (isOne(line, 1)) return 1;
  const isWrapped = /^(?:On|Am|Il|Le|El|Em|Op|Den) .*\d/.test(line) && !QUOTED.test(next);
  return isWrapped && isOne(`${line} ${next}`, 2) ? 2 : 0;
}

export function ownWordsOf(body: string): string {
  const lines = body.split(/\r?\n/, MOST_LINES).map((line) => line.slice(0, LONGEST_LINE).trimEnd());
  const own: string[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    if (QUOTED.test(line) || SENT_FROM.test(line) || /^\s*_{8,}$/.test(line)) continue;
    if (SIGNATURE.test(line) || DIVIDER.test(line) || opensHeaders(lines, at)) break;
    const length = attributionAt(lines, at);
    if (length === 0) own.push(line);
    // Without marks, nothing tells where the quotation ends.
    else if (!QUOTED.test(lines.slice(at + length).find(Boolean) ?? "")) break;
    else at += length - 1;
  }
  return own
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}
