// A forward's originals as the owner who approves it sees them: whole, whether or not they verify.
import { CryptoError, fromUtf8 } from "@agentmail/crypto";
import { formatTime, type HeldOriginal } from "@agentmail/protocol";
import { encodeSummary, type Summary } from "../content.ts";
import { describeFile } from "../files/listing.ts";
import { handlesIn } from "../present.ts";
import type { Original } from "./originals.ts";

/** A bridge writes the members in an order of its own, so this goes by length, once no value is written short. */
function isPlain(bytes: Uint8Array, summary: Summary): boolean {
  const json = fromUtf8(bytes);
  return JSON.stringify(JSON.parse(json)) === json && encodeSummary(summary).length === bytes.length;
}

/** Throws a CryptoError if it holds anything that would not be shown. */
export function reviewOriginal({ carried, claimed }: Original): HeldOriginal {
  if (!claimed || !isPlain(carried.summary, claimed.summary))
    throw new CryptoError("MALFORMED", "a message that it forwards holds more or less than a message does");
  const { header, summary, text } = claimed;
  return {
    id: header.id,
    from: header.sender.handle,
    to: handlesIn(header, "to"),
    cc: handlesIn(header, "cc"),
    sent_at: formatTime(header.sentAt),
    subject: summary.subject,
    body: text,
    attachments: summary.attachments.map(describeFile),
    outside: summary.outside ?? null,
  };
}
