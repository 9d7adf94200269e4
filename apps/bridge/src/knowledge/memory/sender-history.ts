// What has passed between the owner and one correspondent, and how each of them writes.
import { firstCharacters, formatTime } from "@agentmail/protocol";
import type { Bridge } from "../../core/bridge.ts";
import type { MailAccount } from "../../core/mail-account.ts";
import { screenMail } from "../../mail/screen.ts";
import { cut, fitting } from "../../platform/fit.ts";
import { type KnownMessage, remember } from "../../store/messages.ts";
import { type Direction, findExchanges } from "./exchanges.ts";
import { formalityOf } from "./formality.ts";
import { languageOf } from "./language.ts";
import { ownWordsOf } from "./own-words.ts";
import { salutationsOf } from "./salutations.ts";

/** In bytes of JSON. */
const ROOM = { excerpt: 600, exchanges: 8_000, topics: 1_500, salutations: 400 };
const MOST_SALUTATIONS = 3;
const LONGEST_TOPIC = 120;
const REPLY_MARKS =
  /^(?:\s*(?:re|fwd?|aw|wg|r|i|rif|tr|rv|res|enc|sv|vs|antw|odp|回复|回覆|答复|转发)(?:\[\d+\])?\s*[:：])+/i;

type Historian = Pick<Bridge, "db" | "folder" | "index" | "reader" | "guard" | "clock">;

/** Guarded and masked. */
interface PastMessage {
  message: KnownMessage;
  direction: Direction;
  subject: string;
  name: string | null;
  ownWords: string;
}

/** The most frequent first, and of those the newest. */
function byFrequency(values: (string | null)[]): string[] {
  const counts = new Map<string, number>();
  for (const value of values) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([, one], [, other]) => other - one).map(([value]) => value);
}

async function mannerOf(messages: PastMessage[]) {
  const texts = messages.map(({ ownWords }) => ownWords);
  const languages = await Promise.all(texts.map(languageOf));
  // Messages that are each too short to tell may be enough together.
  const language = byFrequency(languages)[0] ?? (await languageOf(texts.join("\n")));
  const salutations = texts.map(salutationsOf);
  const usual = (values: (string | null)[]) =>
    fitting(byFrequency(values).slice(0, MOST_SALUTATIONS), ROOM.salutations);
  return {
    messages: messages.length,
    language,
    // The newest that shows it, because people go from "Sie" to "du" and stay there.
    formality: texts.map((text, at) => formalityOf(text, languages[at] ?? language)).find(Boolean) ?? null,
    greetings: usual(salutations.map(({ greeting }) => greeting)),
    closings: usual(salutations.map(({ closing }) => closing)),
  };
}

function exchangeOf({ message, direction, subject, ownWords }: PastMessage) {
  const start = cut(ownWords, ROOM.excerpt);
  // Not within a word, which may be a placeholder or a price.
  const excerpt = start === ownWords ? start : `${start.replace(/\s\S{0,40}$/, "")}…`;
  return { direction, at: formatTime(message.receivedAt), subject, excerpt };
}

/**
 * `history` is guarded, masked, and within 12,000 bytes of JSON. `shown` pairs each of its exchanges with its message.
 * `except` is the identity of a message to leave out.
 */
export async function recallSender(
  bridge: Historian,
  account: MailAccount,
  address: string,
  except?: string,
) {
  const { exchanges, hasEarlier, warnings } = await findExchanges({ bridge, account, address, except });
  const known = bridge.db.transaction(() =>
    exchanges.map((each) => ({ ...each, message: remember(bridge.db, account.id, each.listed, each.mail) })),
  );
  const messages: PastMessage[] = [];
  for (const { message, direction, mail } of known) {
    const { withheld, subject, from_name: name, body } = await screenMail(bridge, account, message, mail);
    if (!withheld)
      messages.push({ message, direction, subject: subject ?? "", name, ownWords: ownWordsOf(body ?? "") });
  }
  const going = (wanted: Direction) => messages.filter(({ direction }) => direction === wanted);
  const topics = messages.map(({ subject }) =>
    firstCharacters(subject.replace(REPLY_MARKS, "").trim(), LONGEST_TOPIC),
  );
  const all = messages.map((past) => ({ message: past.message, exchange: exchangeOf(past) }));
  const fitted = fitting(
    all.map(({ exchange }) => exchange),
    ROOM.exchanges,
  );
  const history = {
    name: going("received").find(({ name }) => name)?.name ?? null,
    correspondent: await mannerOf(going("received")),
    owner: await mannerOf(going("sent")),
    topics: fitting([...new Set(topics)].filter(Boolean), ROOM.topics),
    exchanges: fitted,
    has_earlier: hasEarlier || fitted.length < messages.length,
    withheld_messages: known.length - messages.length,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
  return { history, shown: all.slice(0, fitted.length) };
}
