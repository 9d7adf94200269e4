// A file goes to Drive only from the owner's registered files or from mail, and only as the bytes that were approved.
import { refuse } from "@agentmail/keystore/refuse";
import { type ArgumentsOf, fieldError, isAttachmentName, MailError } from "@agentmail/protocol";
import { driveOf, type MailAccount } from "../accounts/mail-account.ts";
import type { Bridge } from "../bridge.ts";
import { digestOf, requireUnchanged, sizeInWords } from "../gate/approved-files.ts";
import { propose } from "../gate/propose.ts";
import { readKnowledge } from "../knowledge/files.ts";
import { messageGone } from "../mail/locate.ts";
import type { GivenFile } from "../pipeline/mail.ts";
import { findKnown } from "../store/messages.ts";
import type { FileSource, Upload } from "../store/requests.ts";
import { openFile } from "./attachments.ts";
import { accountFor, type Call, type Handler, messageFor } from "./call.ts";

function sourceOf(
  call: Call,
  { file, message_id, attachment, account_id }: ArgumentsOf<"drive_upload_file">,
) {
  if (file !== undefined && (message_id ?? attachment) === undefined) {
    const account = accountFor(call, "drive", account_id);
    return { account, source: { registered: account.restore(file) } };
  }
  if (file === undefined && message_id !== undefined && attachment !== undefined) {
    // In the message's own account, or another account's Drive would give out what this one masks.
    const { account, message } = messageFor(call, "drive", message_id, account_id);
    return { account, source: { message: message.id, attachment } };
  }
  throw refuse('Give either "file", which your user has registered, or "message_id" and "attachment".');
}

async function load(
  bridge: Bridge,
  account: MailAccount,
  source: FileSource,
  asGiven?: string,
): Promise<{ file: GivenFile; origin: string }> {
  if ("registered" in source)
    return {
      file: await readKnowledge(
        bridge,
        account.id,
        source.registered,
        asGiven ?? account.mask(source.registered),
      ),
      origin: `Your registered file ${source.registered}`,
    };
  const message = findKnown(bridge.db, source.message);
  if (!message) throw messageGone();
  const { file, shown, mail } = await openFile(bridge, account, message, source.attachment);
  if (shown.withheld) throw new MailError("FORBIDDEN", shown.warnings.join(" "));
  return {
    file,
    origin: `The attachment ${file.name} of mail from ${mail.from?.address ?? "nobody"}: ${mail.subject}`,
  };
}

export const proposeUpload: Handler<"drive_upload_file"> = async (call, args) => {
  const { account, source } = sourceOf(call, args);
  driveOf(account);
  if (args.name !== undefined && !isAttachmentName(args.name))
    throw fieldError("name", '"name" is not a plain file name. Leave out folders and control characters.');
  const { file, origin } = await load(call.bridge, account, source, args.file);
  const name = args.name === undefined ? file.name : account.restore(args.name);
  const [size, sha256] = [file.content.length, digestOf(file)];
  const shownName = args.name ?? account.mask(name);
  return propose(call, "drive_upload_file", {
    account,
    action: {
      title: "Put this file in your Google Drive?",
      fields: [
        ["Drive", [account.address]],
        ["Name", [name]],
        ["From", [origin]],
        ["Size", [sizeInWords(size)]],
        ["SHA-256", [sha256]],
      ],
      text: null,
    },
    plan: { kind: "upload", source, name, sha256 },
    preview: { action: `Put ${shownName} in Drive`, name: shownName, size },
  });
};

export async function approvedFile(
  bridge: Bridge,
  account: MailAccount,
  { source, name, sha256 }: Upload,
): Promise<GivenFile> {
  const { file } = await load(bridge, account, source);
  return { ...requireUnchanged(file, sha256), name };
}
