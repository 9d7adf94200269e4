// All of a message that its sender could word, as one text for the guard.
import type { Head, Mail } from "./mail.ts";

/** An address can spell a sentence with dots. */
export const textOfAddress = (address: string) => address.replace(/[._+=-]+/g, " ");

export function textOfHead({ subject, from, to, cc, replyTo }: Head): string {
  const people = [...(from ? [from] : []), ...to, ...cc, ...replyTo];
  return [subject, ...people.map(({ name, address }) => `${name ?? ""} ${textOfAddress(address)}`)].join(
    "\n",
  );
}

/** Without its hidden text, which the guard takes apart. */
export function textOfMail(mail: Mail): string {
  const files = mail.attachments.map(({ name, contentType }) => `${name} ${contentType}`);
  return [textOfHead(mail), mail.body, ...files].join("\n\n");
}
