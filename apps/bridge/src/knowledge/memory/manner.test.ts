import { expect, it } from "vitest";
import { formalityOf } from "./formality.ts";
import { languageOf } from "./language.ts";
import { ownWordsOf } from "./own-words.ts";
import { salutationsOf } from "./salutations.ts";

it.each([
  "On Mon, 5 Jan 2026 at 10:00, Ann <ann@example.com> wrote:\n> Old",
  "On Mon, 5 Jan 2026 at 10:00, Ann <\nann@example.com> wrote:\n\n> Old",
  "Am 05.01.2026 um 10:00 schrieb Ann:\nOld, without marks",
  "Il giorno lun 5 gen 2026 Ann ha scritto:\n\n> Old",
  "2026年1月5日(月) 10:00 Ann <[EMAIL_1]>:\n> Old",
  "-----Original Message-----\nOld",
  "________________________________\nVon: Ann\nGesendet: Montag\nAn: Bob\nBetreff: Old\n\nOld",
  "-- \nAnn, Sales",
  "Sent from my iPhone",
])("leaves out %j", (rest) => {
  expect(ownWordsOf(`New.\n\n${rest}`)).toBe("New.");
});

it("keeps answers between quotations, and sentences that only look like their start", () => {
  expect(ownWordsOf("Ann wrote:\n> One?\nYes.\n> Two?\nNo.")).toBe("Yes.\nNo.");
  const plain = "As I wrote, the prices are:\n4.50 each\n\nFrom: Rome\nTo: Milan";
  expect(ownWordsOf(plain)).toBe(plain);
});

it.each([
  [
    "de",
    "formal",
    "Sehr geehrte Frau Weber,",
    "könnten Sie uns bitte die neue Preisliste schicken?",
    "Mit freundlichen Grüßen",
  ],
  ["de", "informal", "Hallo Anna,", "kannst du mir die Liste schicken? Sie fehlt mir noch.", "Viele Grüße"],
  [
    "it",
    "formal",
    "Gentile dott.ssa Rossi,",
    "Le invio in allegato il listino che ci ha chiesto.",
    "Cordiali saluti",
  ],
  ["it", "informal", "Ciao Anna,", "ti mando il listino, fammi sapere che cosa ne pensi.", "A presto,"],
  ["fr", "formal", "Madame,", "Pourriez-vous nous envoyer votre nouveau catalogue ?", "Bien cordialement,"],
  ["fr", "informal", "Salut Anne !", "Tu peux venir au rendez-vous de demain avec le dossier ?", "Bises"],
  [
    "es",
    "formal",
    "Estimada señora:",
    "Quisiera saber si usted podría enviarnos los precios.",
    "Atentamente,",
  ],
  ["nl", "informal", "Hoi Anna,", "Kun je mij morgen de nieuwe prijslijst sturen?", "Groetjes"],
  ["ru", "formal", "Добрый день!", "Не могли бы вы прислать нам новый список цен?", "С уважением,"],
  ["zh", "formal", "王经理，您好：", "请问您能把最新的价格表发给我们吗？", "此致"],
  ["ja", null, "田中様", "新しい価格表を送っていただけますでしょうか。", "よろしくお願いいたします。"],
  ["en", null, "Dear Ms. Weber,", "Thanks for the list. Could you send the new prices too?", "Best regards,"],
])("reads a letter in %s that is %s", async (language, formality, greeting, text, closing) => {
  const letter = `${greeting}\n\n${text}\n\n${closing}\nKim`;
  expect([await languageOf(letter), formalityOf(letter, language), salutationsOf(letter)]).toEqual([
    language,
    formality,
    { greeting, closing },
  ]);
});

it("says null where a letter does not tell", async () => {
  const unsure = ["OK", "Thanks, Ann", "https://example.com/a-very-long-path-of-english-words 4711"];
  expect(await Promise.all(unsure.map(languageOf))).toEqual([null, null, null]);
  expect(formalityOf("Die Ware ist da. Sie liegt im Lager.", "de")).toBeNull();
  expect(salutationsOf("High prices again.\nBest offer so far: 10")).toEqual({
    greeting: null,
    closing: null,
  });
  expect(salutationsOf("Hi Ann, the parcel left today and should be with you soon.").greeting).toBe(
    "Hi Ann,",
  );
});
