// Files to and from the dashboard as plain bytes, for a mailbox whose keys the relay has.
import { type Mailbox, openFile, uploadFile } from "@agentmail/mailbox";
import { attachmentQuery, fileToUpload } from "@agentmail/protocol";
import type { Context } from "hono";
import { readQuery } from "../../platform/http/arguments.ts";
import { fileResponse } from "../../platform/http/file-response.ts";
import { streamBody } from "../../platform/http/stream-body.ts";
import type { Relay } from "../../platform/relay.ts";

/** For `PUT ...?name=&content_type=`. */
export async function receiveFile(context: Context, accountId: string, mailbox: Mailbox) {
  const { name, content_type: contentType } = readQuery(context, fileToUpload);
  return context.json(
    await streamBody(context, accountId, (body, size) =>
      uploadFile(mailbox, { name, contentType, size }, body),
    ),
  );
}

/** For `GET ...?id=&name=`. */
export async function serveFile(relay: Relay, context: Context, accountId: string, mailbox: Mailbox) {
  const { id, name } = readQuery(context, attachmentQuery);
  return fileResponse(relay, context, accountId, await openFile(mailbox, id, name));
}
