import { forbidden, MailError } from "@agentmail/protocol";
import { type Answering, answerTo } from "../actions/sending/answering.ts";
import { compose, newMessageId, recipientsOf } from "../actions/sending/compose.ts";
import { finish, type WrittenMail } from "../actions/sending/prepare.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { writingIn } from "../knowledge/identity.ts";
import { loadMail } from "../mail/fetch.ts";
import { findMessage } from "../mail/locate.ts";
import { markArrived } from "../store/arrived.ts";
import { findDraft, keepDraft } from "../store/drafts.ts";
import { findKnown, relocate, remember } from "../store/messages.ts";
import type { Outgoing } from "../store/outgoing.ts";
import { type Attached, filesOf, findFiles } from "./attaching.ts";
import { accountFor, type Call, type Handler, idsFor, messageFor, write } from "./call.ts";
import { originalOf } from "./original.ts";

export interface Draft {
  letter: WrittenMail;
  answer?: Answering;
  /** The message that it answers, whose folder decides name and signature. */
  original?: number;
}

export function finishDraft(
  { bridge: { db } }: Call,
  account: MailAccount,
  { letter, answer, original }: Draft,
) {
  const folder = original === undefined ? undefined : findKnown(db, original)?.folder;
  return finish(writingIn(db, account, folder), letter, answer);
}

async function save({ bridge }: Call, account: MailAccount, mail: Outgoing, attached: Attached[]) {
  const messageId = newMessageId(mail.from.address);
  const files = attached.map(({ file }) => file);
  const listed = await account.provider.saveDraft(
    await compose(mail, { messageId, date: bridge.clock() }, true, files),
  );
  markArrived(bridge.db, account.id, listed);
  return { listed, messageId };
}

export const createDraft: Handler<"create_draft"> = async (
  call,
  { reply_to_id, account_id, attachments: names, ...letter },
) => {
  const { db } = call.bridge;
  const answered = reply_to_id === undefined ? undefined : messageFor(call, "draft", reply_to_id, account_id);
  const account = answered?.account ?? accountFor(call, "draft", account_id);
  const found = answered && (await originalOf(call, account, answered.message));
  const answer = found && answerTo(account, found.mail, found.role);
  const files = await findFiles(call, account, { names, folder: found?.folder });
  const original = answered?.message.id;
  const mail = finishDraft(call, account, { letter, answer, original });
  return write(call, account, { recipients: recipientsOf(mail) }, async () => {
    const { listed, messageId } = await save(call, account, mail, files);
    return db.transaction(() => {
      const message = remember(db, account.id, listed, { ...mail, messageId });
      keepDraft(db, message.id, call.agent.handle, { letter, answer, original });
      return { id: idsFor(call, message).id, folder: listed.folder };
    });
  });
};

export const editDraft: Handler<"edit_draft"> = async (
  call,
  { draft_id: id, account_id, attachments: names, ...changes },
) => {
  const { db } = call.bridge;
  const { account, message } = messageFor(call, "draft", id, account_id);
  const { provider } = account;
  const draft = findDraft<Draft>(db, message.id, call.agent.handle);
  if (!draft)
    throw forbidden("That is not a draft that you made with create_draft, so it is not yours to change.");
  const earlier = await findMessage(db, account, message);
  if (!earlier || earlier.folder !== (await provider.folderFor("drafts"))) {
    throw new MailError(
      "NOT_FOUND",
      "Your user has sent, changed or removed that draft. Make a new one if it is still needed.",
    );
  }
  const { letter: before, answer, original } = draft;
  const files = await (names
    ? findFiles(call, account, {
        names,
        folder: original === undefined ? undefined : findKnown(db, original)?.folder,
      })
    : findFiles(call, account, {
        carried: filesOf(call, account, { message, ...(await loadMail(call.bridge, account, earlier)) }),
      }));
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const letter = { ...before, ...Object.fromEntries(given) };
  const mail = finishDraft(call, account, { letter, answer, original });
  return write(call, account, { message: id, recipients: recipientsOf(mail) }, async () => {
    // The new one first, so that a failure in between leaves two and never none.
    const { listed, messageId } = await save(call, account, mail, files);
    db.transaction(() => {
      relocate(db, message.id, listed);
      db.run("update messages set message_id = ? where id = ?", messageId, message.id);
      keepDraft(db, message.id, call.agent.handle, { letter, answer, original });
    });
    await provider.move([earlier], await provider.folderFor("trash"));
    return { id, folder: listed.folder };
  });
};
