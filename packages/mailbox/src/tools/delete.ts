import { MailError, notFound } from "@agentmail/protocol";
import type { Handler } from "./handler.ts";

export const deleteMessage: Handler<"delete_message"> = async ({ postOffice }, { id: given }) => {
  const isOne = given.length === 1;
  const { deleted, unknown } = await postOffice.delete({ ids: [...new Set(given)] });
  if (isOne && unknown[0]) {
    if (await postOffice.dropUpload({ id: unknown[0] })) return { deleted: true };
    throw notFound("message");
  }
  if (unknown.length > 0) {
    const message = `Nothing was deleted, because your mailbox has no message with these ids: ${unknown.join(", ")}. Call again without them.`;
    throw new MailError("NOT_FOUND", message);
  }
  return {
    deleted: true,
    deleted_count: isOne ? undefined : deleted,
    already_deleted: deleted === 0 || undefined,
  };
};
