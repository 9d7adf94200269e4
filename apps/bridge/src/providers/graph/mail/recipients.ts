// Graph has no envelope: it delivers to whoever the header names.
import { domainToASCII } from "node:url";
import { asBuffer } from "@agentmail/reader/bytes";
import { bareAddress } from "@agentmail/reader/mime/address";
import addressparser from "nodemailer/lib/addressparser";
import { isPlainAddress } from "../../../platform/addresses.ts";
import { inQuotes } from "../../mail/faults.ts";
import { refused } from "../../mail-provider.ts";

const notSent = (cause: string) => refused(`${cause}, so nothing was sent.`);

const onTheWire = (address: string) => address.replace(/[^@]*$/, (domain) => domainToASCII(domain) || domain);
const comparable = (address: string) => onTheWire(address).toLowerCase();

/** The message with a Bcc for those whom its header does not name. It is refused if it would reach anyone else. */
export function addressedTo(raw: Uint8Array, recipients: readonly string[]): Buffer {
  if (recipients.length === 0) throw notSent("The message has no recipient");
  const odd = recipients.find((address) => !isPlainAddress(address) || !bareAddress(address));
  if (odd !== undefined) throw notSent(`${inQuotes(odd)} is not one email address`);

  const bytes = asBuffer(raw);
  const end = bytes.indexOf("\r\n\r\n");
  const head = bytes.toString("latin1", 0, Math.max(end, 0));
  // A lone CR or LF might begin a field for Exchange that is none here.
  if (!head || /\r(?!\n)|(?<!\r)\n/.test(head)) throw notSent("The message's header is malformed");
  const fields = head.split(/\r\n(?![ \t])/).filter((field) => !/^bcc\s*:/i.test(field));
  if (fields.some((field) => /^resent-/i.test(field))) throw notSent("The message has a Resent field");

  const wanted = new Map(recipients.map((address) => [comparable(address), onTheWire(address)]));
  const named = fields
    .filter((field) => /^(to|cc)\s*:/i.test(field))
    .map((field) => Buffer.from(field.replace(/^[^:]*:|\r\n/g, ""), "latin1").toString())
    .flatMap((value) => addressparser(value, { flatten: true }));
  const stranger = named.find(({ address }) => !wanted.has(comparable(address)));
  if (stranger)
    throw notSent(
      `Microsoft would also deliver to ${inQuotes(stranger.address || stranger.name)}, who is no recipient`,
    );
  for (const { address } of named) wanted.delete(comparable(address));
  const bcc = wanted.size > 0 ? `\r\nBcc: ${[...wanted.values()].join(",\r\n ")}` : "";
  return Buffer.concat([Buffer.from(fields.join("\r\n"), "latin1"), Buffer.from(bcc), bytes.subarray(end)]);
}
