import { counted, formatTime } from "@agentmail/protocol";
import { contentsOf, fingerprintOf } from "../actions/trash.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { locateAll } from "../mail/locate.ts";
import { requireFolder } from "../mail/moving.ts";
import type { KnownMessage } from "../store/messages.ts";
import { accountFor, type Call, type Handler, messagesFor, propose } from "./call.ts";

/** With `junk`, they go to that folder instead. */
export async function proposeBinning(
  call: Call,
  account: MailAccount,
  messages: KnownMessage[],
  junk?: string,
) {
  const { db, reader } = call.bridge;
  const ordered = messages.toSorted((one, other) => one.id - other.id);
  const lines = [];
  for (const { head, folder, receivedAt } of await locateAll(db, account, ordered)) {
    const { from, subject } = await reader.head(head);
    lines.push(
      `${folder}, ${formatTime(receivedAt).slice(0, 10)}, from ${from?.address.slice(0, 254) ?? "nobody"}: ${subject}`,
    );
  }
  const move = `Move ${counted(lines.length, "message")} to ${junk ? "Junk" : "Trash"}`;
  const ids = ordered.map(({ id }) => id);
  return propose(call, junk ? "move_messages" : "trash_messages", {
    account,
    action: {
      title: `${move}?`,
      fields: [
        ["Account", [account.address]],
        ["Messages", lines],
      ],
      text: null,
    },
    plan: junk
      ? { kind: "junk_messages", messages: ids, folder: junk }
      : { kind: "trash_messages", messages: ids },
    preview: { action: move },
  });
}

export const proposeTrashMessages: Handler<"trash_messages"> = (call, { message_ids, account_id }) => {
  const { account, messages } = messagesFor(call, "organize", message_ids, account_id);
  return proposeBinning(call, account, messages);
};

export const proposeTrashFolder: Handler<"trash_folder"> = async (call, args) => {
  const account = accountFor(call, "organize", args.account_id);
  const { folder, lines, contents } = await account.inTurn(async () => {
    const { path } = requireFolder(await account.provider.folders(), args.folder);
    // Before the counts, so that mail which they leave out voids the request.
    const contents = await fingerprintOf(account, path);
    return { folder: path, contents, lines: (await contentsOf(account, path)).lines };
  });
  return propose(call, "trash_folder", {
    account,
    action: {
      title: "Move this folder to Trash?",
      fields: [
        ["Account", [account.address]],
        ["Folders", lines],
      ],
      text: null,
    },
    plan: { kind: "trash_folder", folder, contents },
    preview: { action: `Move ${folder} to Trash, with ${counted(lines.length - 1, "subfolder")}` },
  });
};
