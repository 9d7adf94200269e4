// What a forward lacks of its original. Its sender and its readers are told in the same words.
import { quote } from "@agentmail/protocol";
import type { Summary } from "../content.ts";

/** The attachment that holds what follows the signed start of long outside mail. */
export const REST_OF_TEXT = "rest-of-message.txt";

/** A bridge gives a document as the text that it has read out of it. */
export const textNameOf = (name: string) => `${name}.txt`;

/** The names that its files take in a forward, where they can be carried. */
export const namesOf = ({ outside, attachments }: Summary) => [
  ...attachments.map(({ name }) => name),
  ...(outside?.attachments ?? []).flatMap(({ name }) => [name, textNameOf(name)]),
  ...(outside?.cut ? [REST_OF_TEXT] : []),
];

const MOST_NAMED = 10;

/** `carried` has the names of the forward's files. */
export function gapsIn({ outside, attachments }: Summary, carried: readonly string[]): string[] {
  const gaps: string[] = [];
  const names = (outside?.attachments ?? attachments).map(({ name }) => name);
  const missing = names.filter(
    (name) => !carried.includes(name) && !(outside && carried.includes(textNameOf(name))),
  );
  if (outside?.cut) {
    const rest = carried.includes(REST_OF_TEXT) ? `is in the attachment ${REST_OF_TEXT}` : "is not carried";
    gaps.push(`This is only the start of its text. The rest ${rest}.`);
  }
  if (missing.length > 0) {
    const more = missing.length > MOST_NAMED ? ` and ${missing.length - MOST_NAMED} more` : "";
    const list = missing
      .slice(0, MOST_NAMED)
      .map((name) => quote(name))
      .join(", ");
    gaps.push(
      `These of its files are not carried${outside ? ", and stay at the mail provider" : ""}: ${list}${more}.`,
    );
  }
  if (outside && missing.length < names.length)
    gaps.push(
      "Its files are attached as the forwarder fetched them, documents as text. The bridge's signature does not cover them.",
    );
  return gaps;
}
