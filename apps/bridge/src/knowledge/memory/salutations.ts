// How a message opens and closes, in the writer's own words.
import { fold } from "@agentmail/mailbox";

const LONGEST = 80;
/** Of the last lines. A name, a title and an address may follow the closing. */
const CLOSING_LINES = 12;

const startingWith = (spaced: string, unspaced: string) =>
  new RegExp(
    `^[¡]?(?:(?:${fold(spaced).replaceAll(", ", "|")})(?!\\p{L})|${fold(unspaced).replaceAll(", ", "|")})`,
    "u",
  );

const GREETING = startingWith(
  `hi, hello, hey, dear, good morning, good afternoon, good evening, greetings, hallo, guten tag, guten morgen,
  guten abend, sehr geehrte[rs]?, lieber?, moin, servus, grüezi, grüß gott, ciao, salve, buongiorno, buonasera,
  gentil[ei], gentilissim[aoie], gent, egregi[oa]?, egr, spett, spettabile, car[aoie], bonjour, bonsoir, salut, chers?,
  chères?, madame, monsieur, hola, buen[oa]s, estimad[oa]s?, querid[oa]s?, olá, oi, bom dia, boa tarde, prezad[oa]s?,
  exm[oa], beste, geachte, hoi, goedemorgen, goedemiddag, hej, hei, dzień dobry, cześć, szanown[yai], witam, dobrý den,
  ahoj, vážen[ýá], merhaba, sayın, здравствуй(?:те)?, привет, добрый, уважаем(?:ый|ая|ые), добрий, шановн(?:ий|а)`,
  "您好, 你好, 尊敬的, 亲爱的, こんにちは, 拝啓, 안녕",
);
const CLOSING = startingWith(
  `(?:best|kind|warm|warmest) (?:regards|wishes), regards, all the best, best$, cheers, yours, sincerely, take care,
  mit (?:freundliche|beste|herzliche)[nm], (?:viele|liebe|beste|herzliche|freundliche|schöne) grüße, gruß, grüße, mfg, lg, vg,
  bis bald, (?:cordiali|distinti|cari) saluti, un (?:caro |cordiale )?saluto, saluti, cordialmente, a presto, un abbraccio,
  (?:bien )?cordialement, bien à (?:vous|toi), amicalement, à bientôt, (?:sincères|meilleures) salutations, bises,
  saludos, un (?:cordial )?saludo, atentamente, un abrazo, atenciosamente, (?:com os melhores )?cumprimentos, abraços?,
  (?:met )?vriendelijke groet(?:en)?, groet(?:en|jes)?, med vänlig, med venlig, med vennlig, mvh, pozdrawiam, z poważaniem,
  s pozdravem, saygılarımla, с уважением, всего доброго, з повагою`,
  "此致, 祝好, 顺祝, 敬具, .*よろしくお願い, 감사합니다",
);
/** These close a message only where nothing above does, because they also begin sentences. */
const THANKS = startingWith(
  "(?:many )?thanks, thank you, danke, vielen dank, grazie, ciao, merci, gracias, obrigad[oa], bedankt, спасибо",
  "谢谢",
);
const HONORIFIC = /(?:様|さま|さん|님|您好|你好)[,，:：!！]?$/;

const countWords = (line: string) => line.split(/\s+/).length;
/** In any language: a few words and a comma, on a line of their own. */
const isSalutationByShape = (line: string) =>
  /[,，、]$/.test(line) && countWords(line) <= 4 && line.length <= 40;

function greetingIn(line: string): string | null {
  if (!GREETING.test(fold(line)))
    return isSalutationByShape(line) || (line.length <= 30 && HONORIFIC.test(line)) ? line : null;
  if (line.length <= LONGEST && (/[,:，：]$/.test(line) || countWords(line) <= 4)) return line;
  // The message goes on in the same line.
  return (
    /^[^,:!，：！]{1,60}[,:!，：！]/.exec(line)?.[0] ??
    (countWords(line) <= 6 ? line.slice(0, LONGEST) : null)
  );
}

export function salutationsOf(ownWords: string): { greeting: string | null; closing: string | null } {
  const lines = ownWords
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  const last = lines.slice(1).slice(-CLOSING_LINES);
  const short = last.filter((line) => line.length <= LONGEST && countWords(line) <= 6);
  const closing =
    short.findLast((line) => CLOSING.test(fold(line).replace(/[,.!]+$/, ""))) ??
    short.findLast((line) => THANKS.test(fold(line)) && countWords(line) <= 3) ??
    last.slice(-3, -1).findLast(isSalutationByShape);
  return { greeting: greetingIn(lines[0] ?? ""), closing: closing ?? null };
}
