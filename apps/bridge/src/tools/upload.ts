// A file goes to Drive only from the owner's registered files or from mail, and only as the bytes that were approved.

import { refuse } from "@agentmail/keystore/refuse";
import { type ArgumentsOf, fieldError, isAttachmentName } from "@agentmail/protocol";
import { digestOf, sizeInWords } from "../actions/approved-files.ts";
import { loadSource } from "../actions/upload.ts";
import { driveOf } from "../core/mail-account.ts";
import { accountFor, type Call, type Handler, messageFor, propose } from "./call.ts";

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

export const proposeUpload: Handler<"drive_upload_file"> = async (call, args) => {
  const { account, source } = sourceOf(call, args);
  driveOf(account);
  if (args.name !== undefined && !isAttachmentName(args.name))
    throw fieldError("name", '"name" is not a plain file name. Leave out folders and control characters.');
  const { file, origin } = await loadSource(call.bridge, account, source, args.file);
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
