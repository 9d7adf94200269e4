// Whether a text says "du" or "Sie", in the languages that choose. Words that also mean something else are left out.

export type Formality = "formal" | "informal";

const words = (list: string, flags = "i", before = "(?<![\\p{L}'’])") =>
  new RegExp(`${before}(?:${list.replaceAll(" ", "|")})(?![\\p{L}'’])`, `gu${flags}`);
/** Only their capital tells these from "she" and "they", so the start of a sentence says nothing. */
const capitalised = (list: string) => words(list, "", "(?<=[\\p{L},] )");

const MARKS: Record<string, Record<Formality, RegExp[]>> = {
  de: {
    formal: [capitalised("Sie Ihnen Ihre?[mnrs]?"), words("sehr\\sgeehrte[rs]?")],
    informal: [words("du dich dir deine?[mnrs]? euch eure[mnrs]?")],
  },
  fr: {
    formal: [words("(?<!rendez-)vous votre vos veuillez")],
    informal: [words("tu te toi ta tes t['’]\\p{L}+")],
  },
  it: {
    formal: [
      capitalised("Lei La Le Su[oa] Suoi Sue"),
      words(
        "egregi[oa] gentile spettabile la\\sringrazio la\\sprego le\\s(?:invio|scrivo|chiedo|confermo|allego)",
      ),
    ],
    informal: [words("tu ti te tu[oae] tuoi puoi vuoi hai fammi")],
  },
  es: {
    formal: [words("usted ud le\\s(?:agradezco|envío|escribo|ruego|adjunto)")],
    informal: [words("tú tu tus te ti contigo vos puedes tienes quieres")],
  },
  pt: {
    formal: [words("o\\ssenhor a\\ssenhora v\\.\\s?exa")],
    informal: [words("tu te teus? tuas? contigo")],
  },
  nl: { formal: [words("(?<!\\d\\s?)u uw geachte")], informal: [words("je jij jouw? jullie")] },
  pl: {
    formal: [capitalised("Pan[aiu]? Panią Panem Państw[ao] Państwu")],
    informal: [words("ty ciebie cię tobie twój twoj\\p{L}+")],
  },
  cs: {
    formal: [words("vy vás vám vámi váš vaš\\p{L}+")],
    informal: [words("tě tebe tobě tebou tvůj tvoj\\p{L}+ jsi")],
  },
  ru: {
    formal: [words("вы вас вам вами ваш\\p{L}*")],
    informal: [words("ты тебя тебе тобой тво[йяёеию]\\p{L}*")],
  },
  uk: {
    formal: [words("ви вас вам вами ваш\\p{L}*")],
    informal: [words("ти тебе тобі тобою твій тво[яєї]\\p{L}*")],
  },
  tr: { formal: [words("siz siz[ei] sizin sizden sayın")], informal: [words("sen sana seni senin senden")] },
  zh: { formal: [/您/g], informal: [/你(?![们們])/g] },
};

/** Null if the language has no such choice, or the text shows none clearly. */
export function formalityOf(text: string, language: string | null): Formality | null {
  const marks = MARKS[language ?? ""];
  if (!marks) return null;
  const count = (patterns: RegExp[]) => patterns.flatMap((pattern) => text.match(pattern) ?? []).length;
  const [formal, informal] = [count(marks.formal), count(marks.informal)];
  if (formal > 2 * informal) return "formal";
  return informal > 2 * formal ? "informal" : null;
}
