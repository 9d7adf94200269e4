// Sends a saved draft. It is written anew from what the owner is shown, so that nothing else goes along.

import { refuse } from "@agentmail/keystore/refuse";
import { type ArgumentsOf, fieldError, LIMITS, MailError } from "@agentmail/protocol";
import type { Person } from "@agentmail/reader";
import { reachesAny } from "../actions/sending/answering.ts";
import { actionOf, finish, previewOf } from "../actions/sending/prepare.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { isPlainAddress } from "../platform/addresses.ts";
import { findDraft } from "../store/drafts.ts";
import { filesOf, findFiles, listForApproval } from "./attaching.ts";
import { type Call, messageFor, propose } from "./call.ts";
import { type Draft, finishDraft } from "./drafts.ts";
import { type Original, originalOf } from "./original.ts";

const AS_TEXT = "Your user's draft goes out as plain text, without its formatting.";

/** One that the owner wrote has its signature already, and no placeholders. */
function asSaved(account: MailAccount, { mail }: Original) {
  const { from, subject, body, inReplyTo, references } = mail;
  if (Buffer.byteLength(body) > LIMITS.bodyBytes)
    throw new MailError(
      "MESSAGE_TOO_LARGE",
      `That draft has over ${LIMITS.bodyBytes} bytes of text. Ask your user (write to human) to send it.`,
    );
  const list = (people: Person[]) => people.map(({ address }) => address);
  const [to, cc, bcc] = [list(mail.to), list(mail.cc), list(mail.bcc)];
  if (![...to, ...cc, ...bcc].every(isPlainAddress))
    throw refuse(
      "That draft has a recipient that is no plain address. Ask your user (write to human) to correct it.",
    );
  const writer = { ...account, signature: null, restore: (same: string) => same };
  const written = finish(writer, { to, cc, bcc, body }, { to: [], subject, inReplyTo, references });
  return from && !account.own && isPlainAddress(from.address) ? { ...written, from } : written;
}

export async function sendDraft(
  call: Call,
  id: string,
  { draft_id: _, account_id, ...others }: ArgumentsOf<"send_mail">,
) {
  const [extra] = Object.entries(others).find(([, value]) => value !== undefined) ?? [];
  if (extra)
    throw fieldError(
      extra,
      `A draft is sent as it is. Leave "${extra}" out, or change the draft with edit_draft first.`,
    );
  const { account, message } = messageFor(call, "send", id, account_id);
  const saved = await originalOf(call, account, message);
  if (saved.role !== "drafts")
    throw fieldError(
      "draft_id",
      "That message is not in Drafts: it has been sent or removed, or is no draft.",
    );
  const own = findDraft<Draft>(call.bridge.db, message.id, call.agent.handle);
  const written = own ? finishDraft(call, account, own) : asSaved(account, saved);
  if (written.to.length === 0)
    throw fieldError("draft_id", "That draft has nobody in To. Add a recipient first.");
  const files = await findFiles(call, account, { carried: filesOf(call, account, saved) });
  const mail = { ...written, enclosures: listForApproval(call, files) };

  const type = saved.mail.headers.find(({ name }) => name === "content-type")?.value ?? "";
  const warnings = !own && /html|multipart/i.test(type) ? [AS_TEXT] : undefined;
  const shown = {
    subject: account.mask(mail.subject),
    body: own ? own.letter.body : account.mask(mail.body),
  };
  return propose(call, "send_mail", {
    account,
    action: actionOf("Send this draft?", mail, [
      ["Note", warnings ? ["It goes out as plain text, as shown here."] : []],
    ]),
    plan: {
      kind: "mail",
      mail,
      draft: message.id,
      answers: reachesAny(mail, own?.answer?.to ?? []) ? own?.original : undefined,
    },
    preview: { ...previewOf({ ...account, signature: null }, mail, shown), warnings },
  });
}
