// The fixed checks, which come before any model.

import type { Head, Mail } from "@agentmail/reader";
import { asBuffer } from "@agentmail/reader/bytes";
import { Findings } from "@agentmail/reader/findings";
import { type Field, hasStrayLine, readFields, valuesOf } from "@agentmail/reader/mime/fields";
import { WARNINGS } from "@agentmail/reader/warnings";
import { AUTOMATIC_FIELDS } from "../../../actions/sending/compose.ts";
import type { Bridge } from "../../../core/bridge.ts";
import type { MailAccount } from "../../../core/mail-account.ts";
import { isBinned } from "../../../mail/bins.ts";
import { loadMail } from "../../../mail/fetch.ts";
import { findMessage } from "../../../mail/locate.ts";
import { screenMail } from "../../../mail/screen.ts";
import { isDoubt } from "../../../mail/verdicts.ts";
import { addressKey } from "../../../platform/address-key.ts";
import { isPlainAddress } from "../../../platform/addresses.ts";
import type { MailFolder } from "../../../providers/mail-provider.ts";
import { hasArrived } from "../../../store/arrived.ts";
import { findKnown } from "../../../store/messages.ts";
import { hasSentTo, type Reply } from "../../../store/replies.ts";
import type { Rule } from "../../../store/rules.ts";
import { findWithheld } from "../../../store/withheld.ts";
import { hasDmarcPass } from "./dmarc.ts";
import { machineSign } from "./machines.ts";
import { payloadSign } from "./payload.ts";
import { isMarkedAsSpam } from "./spam.ts";

const SENT_TO_LOOK_AT = 50;
/** RFC 5322 §3.6 allows one of each. With two, the provider and the bridge may have read different ones. */
const SINGLE_FIELDS = ["date", "subject", "message-id", "sender", "reply-to", "content-type"];
/** The other warnings mean that something was not read. */
const HARMLESS: string[] = [
  WARNINGS.hiddenText,
  WARNINGS.invisibleCharacters,
  WARNINGS.guessedCharset,
  WARNINGS.plainAlternative,
];

function placeSign(folders: MailFolder[], folder: string): string | undefined {
  if (isBinned(folders, folder)) return "It lies in Spam or in Trash.";
  const role = folders.find(({ path }) => path === folder)?.role;
  return role === "sent" || role === "drafts" ? "It lies in Sent or in Drafts." : undefined;
}

function senderSign({ accounts }: Bridge, { from, isFromAmbiguous }: Head): string | undefined {
  if (!from || isFromAmbiguous || !isPlainAddress(from.address))
    return "It has no single plain address in From.";
  const isOwn = [...accounts.values()].some(
    ({ address }) => addressKey(address) === addressKey(from.address),
  );
  return isOwn ? "It is from one of your own mail accounts." : undefined;
}

const isReadWhole = (raw: Buffer, fields: Field[], { warnings, sentAt, messageId }: Mail) =>
  warnings.every((warning) => HARMLESS.includes(warning)) &&
  sentAt !== null &&
  messageId !== null &&
  !hasStrayLine(raw, new Findings()) &&
  SINGLE_FIELDS.every((name) => valuesOf(fields, name).length <= 1);

/** A second message makes nobody known, and neither does an out-of-office reply: only the owner's own word does. */
async function isKnown(
  { db, reader }: Bridge,
  { id, provider, watched }: MailAccount,
  folders: MailFolder[],
  sender: string,
) {
  if (hasSentTo(db, id, sender)) return true;
  const sent = folders.find(({ role }) => role === "sent");
  const page = { order: "newest" as const, offset: 0, limit: SENT_TO_LOOK_AT };
  for (const listed of sent ? (await provider.list(sent.path, { to: sender }, page)).messages : []) {
    // In a folder that is not watched, only a tool can have left that mark.
    if (!watched.includes(listed.folder) && hasArrived(db, id, listed)) continue;
    const { to, headers } = await reader.head(listed.head);
    const isByHand = !headers.some(({ name }) => AUTOMATIC_FIELDS.includes(name));
    if (isByHand && to.some(({ address }) => addressKey(address) === sender)) return true;
  }
  return false;
}

/** Why the message gets no draft; or else the message, and why its draft must not go out unasked. */
export async function examine(bridge: Bridge, account: MailAccount, { terms }: Rule, reply: Reply) {
  const { db, reader } = bridge;
  const { sender } = reply;
  const message = findKnown(db, reply.message);
  const listed = message && (await findMessage(db, account, message));
  if (!message || !listed) return { skip: "It is no longer in the mail account." };
  const folders = await account.provider.folders();
  const { raw, mail } = await loadMail(bridge, account, listed);
  const fields = readFields(asBuffer(raw), new Findings());
  const shown = await screenMail(bridge, account, message, mail);
  const skip =
    (findWithheld(db, message, "") && "The guard has flagged it.") ??
    // Where it arrived counts too, or a tool could fetch it out of Spam for the rule.
    placeSign(folders, reply.folder) ??
    placeSign(folders, listed.folder) ??
    (listed.flags.answered ? "It has been answered." : undefined) ??
    (isMarkedAsSpam(listed, fields) ? "The provider has marked it as spam." : undefined) ??
    senderSign(bridge, mail) ??
    machineSign(fields, sender) ??
    (await payloadSign(reader, raw, mail.attachments));
  if (skip) return { skip };

  const { mode, authservIds } = terms;
  const isDmarcWanted = mode === "auto" || authservIds.length > 0;
  const doubts = [
    !(await isKnown(bridge, account, folders, sender)) && "You have not written to this sender before.",
    shown.warnings.some(isDoubt) && "Some of its wording resembles orders to an AI.",
    !isReadWhole(asBuffer(raw), fields, mail) && "Its headers or its text could not all be read.",
    isDmarcWanted &&
      !hasDmarcPass(fields, authservIds, sender) &&
      "Your provider has recorded no DMARC pass, so the sender may be forged.",
  ].filter((doubt) => doubt !== false);
  return { identity: listed.identity, mail, shown, doubts };
}

export type Examined = Exclude<Awaited<ReturnType<typeof examine>>, { skip: string }>;
