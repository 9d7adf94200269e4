// Drive's tools for the files that are there.
import { refuse } from "@agentmail/keystore/refuse";
import { countFitting, jsonBytes, noticeFor } from "@agentmail/mailbox";
import { formatTime } from "@agentmail/protocol";
import { READING_LIMITS } from "@agentmail/reader/limits";
import { sizeInWords } from "../actions/approved-files.ts";
import { driveOf } from "../core/mail-account.ts";
import { screenDriveFile } from "../mail/screen-items.ts";
import type { DriveFile } from "../providers/drive-provider.ts";
import { itemGone } from "../store/items.ts";
import { withContent } from "./attachments.ts";
import { accountFor, type Call, type Handler, itemFor, propose, withIds } from "./call.ts";
import { continuing, parseCursor } from "./cursor.ts";

const factsOf = (id: string, { size, modifiedAt }: DriveFile) => ({
  id,
  size,
  modified_at: formatTime(modifiedAt),
  trust: "external" as const,
});

async function fileFor(call: Call, id: string, accountId: number | undefined) {
  const { account, ref } = itemFor(call, "drive", id, accountId);
  const file = await driveOf(account).describe(ref);
  if (!file) throw itemGone("drive");
  // Trashing one would take along files that the bridge cannot see, and so cannot show to the owner.
  if (file.isFolder) throw refuse("That is a folder. Name a file.");
  return { account, file };
}

export const driveListFiles: Handler<"drive_list_files"> = async (
  call,
  { name, limit, before, account_id },
) => {
  const account = accountFor(call, "drive", account_id);
  const { skip } = parseCursor(before);
  const found = await driveOf(account).list(name && account.restore(name), { offset: skip, limit });
  const rows = [];
  for (const file of withIds(call, account, "drive", found.files))
    rows.push({ ...factsOf(file.id, file), ...(await screenDriveFile(call.bridge, account, file)) });
  const files = rows.slice(0, countFitting(rows, jsonBytes));
  return {
    files,
    ...continuing(found.hasMore || files.length < rows.length, { skip: skip + files.length }),
    notice: noticeFor(files),
  };
};

export const driveReadFile: Handler<"drive_read_file"> = async (call, { file_id, offset, account_id }) => {
  const { account, file } = await fileFor(call, file_id, account_id);
  // In turn, so that memory is bounded however many calls are open.
  return account.inTurn(async () => {
    const given = await driveOf(account).read(file, READING_LIMITS.messageBytes);
    const read = await call.bridge.reader.text(given);
    const facts = factsOf(file_id, file);
    const described = {
      ...facts,
      ...(await screenDriveFile(call.bridge, account, file, read)),
      notice: noticeFor([facts]),
    };
    return withContent(
      account,
      described,
      { text: read.text && account.mask(read.text), content: given.content },
      offset,
    );
  });
};

export const proposeTrashFile: Handler<"drive_trash_file"> = async (call, { file_id, account_id }) => {
  const { account, file } = await fileFor(call, file_id, account_id);
  const { name } = await screenDriveFile(call.bridge, account, file);
  return propose(call, "drive_trash_file", {
    account,
    action: {
      title: "Move this file to Drive's Trash?",
      fields: [
        ["Drive", [account.address]],
        ["File", [file.size === null ? file.name : `${file.name} (${sizeInWords(file.size)})`]],
        ["Last changed", [formatTime(file.modifiedAt)]],
      ],
      text: null,
    },
    plan: { kind: "trash_file", ref: file.ref },
    preview: { action: `Move ${name ?? "a withheld file"} to Drive's Trash` },
  });
};
