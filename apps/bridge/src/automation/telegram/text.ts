// Messages as plain text, in which words from outside cannot pass for the bridge's own.
import { expose, exposeValue, written } from "@agentmail/approvals";
import type { MessageEntity } from "@grammyjs/types";

export interface Text {
  text: string;
  entities?: MessageEntity[];
}

/** With two UTF-16 units to a character at worst, any line fits in a message. */
const LINE_PIECES = /.{1,1500}/gsu;

const barred = (line: string) =>
  (line.match(LINE_PIECES) ?? [""]).map((piece, at) => `${at === 0 ? "│" : "┆"} ${piece}`);

export const exposedLine = (value: string) => exposeValue(value).map(written).join("");

export const quoteValue = (value: string) => barred(exposedLine(value));

export const quoteText = (text: string) => expose(text).map(written).join("").split(/\r?\n/).flatMap(barred);

/** In a block, Telegram makes no link, mention or command of what is quoted. */
export function framed(above: string, quoted: string[], below: string): Text {
  const block = quoted.join("\n");
  return {
    text: [above, block, below].filter(Boolean).join("\n"),
    entities: block ? [{ type: "pre", offset: above.length + 1, length: block.length }] : [],
  };
}

/** The parameters that every message has. With a link preview, Telegram would fetch an address from the mail. */
export const addressed = (chat: number, text: Text) => ({
  chat_id: chat,
  ...text,
  link_preview_options: { is_disabled: true },
});
