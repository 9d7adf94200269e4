// The links that `upload_file` and `read_attachment` give out. The address is the only credential.
import { markFileLink } from "@agentmail/db";
import { openFile, uploadFile } from "@agentmail/mailbox";
import { MailError } from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import { requireStillAllowed } from "../identity/authenticate.ts";
import { followLink } from "../mail/files/links.ts";
import { hostedMailbox } from "../mail/hosted-mailbox.ts";
import { fileResponse } from "../platform/http/file-response.ts";
import { logOf } from "../platform/http/observe.ts";
import { streamBody } from "../platform/http/stream-body.ts";
import type { Relay } from "../platform/relay.ts";

const misused = (advice: string) => new MailError("VALIDATION_ERROR", `This link is for ${advice}`);
const forUploading = () => misused("uploading. PUT the file's bytes as the body, as with: curl -T FILE URL");

export function fileRoutes(relay: Relay): Hono {
  async function follow(context: Context) {
    const link = await followLink(relay, context.req.param("secret") ?? "", logOf(relay, context.req.raw));
    const refusal = relay.callLimit.count(link.caller.handle);
    if (refusal) throw refusal;
    return { ...link, mailbox: hostedMailbox(relay, link.caller) };
  }

  return new Hono()
    .on(["PUT", "POST"], "/:secret", async (context) => {
      const { hash, caller, mailbox, purpose } = await follow(context);
      if (!("upload" in purpose)) throw misused("downloading. GET it, as with: curl -fo FILE URL");
      // A form would be stored with its wrapping.
      if (context.req.method !== "PUT") throw forUploading();
      if (!(await markFileLink(relay.db, hash, true))) {
        throw new MailError(
          "IDEMPOTENCY_CONFLICT",
          "This link has been used, and takes one file only. Attach its file_id, or call upload_file for a new link.",
        );
      }
      try {
        const result = await streamBody(context, caller.accountId, (body, size) =>
          uploadFile(mailbox, { ...purpose.upload, size }, body),
        );
        return context.json({ result });
      } catch (error) {
        // Nothing was stored, so the link may be tried again.
        await markFileLink(relay.db, hash, false).catch(mailbox.reportFault);
        throw error;
      }
    })
    .get("/:secret", async (context) => {
      const { caller, mailbox, purpose } = await follow(context);
      if (!("download" in purpose)) throw forUploading();
      const file = await openFile(mailbox, purpose.download.id, purpose.download.name);
      async function* read() {
        for await (const piece of file.read()) {
          await requireStillAllowed(relay, caller);
          yield piece;
        }
      }
      return fileResponse(relay, context, caller.accountId, { ...file, read });
    });
}
