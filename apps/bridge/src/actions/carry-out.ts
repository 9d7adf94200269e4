// What each kind of approved action does, and how it is found again when its answer was lost.

import { randomBytes } from "node:crypto";
import type { Bridge } from "../core/bridge.ts";
import { calendarOf, driveOf, type MailAccount } from "../core/mail-account.ts";
import { type Item, nameItem } from "../store/items.ts";
import { type Executed, type HeldRequest, leaveTrace } from "../store/requests.ts";
import { end, executed } from "./ending.ts";
import { deleteEvent } from "./events.ts";
import { sendMail, tidyAfterSending } from "./send-mail.ts";
import { junkMessages, trashFolder, trashMessages } from "./trash.ts";
import { approvedFile } from "./upload.ts";

type Result = Executed["provider_result"];

function made(bridge: Bridge, { agent, account }: HeldRequest, kind: Item["kind"], { ref }: { ref: string }) {
  const id = nameItem(bridge, { agent, account, kind, ref });
  return kind === "calendar" ? { event_id: id } : { file_id: id };
}

export async function carryOut(bridge: Bridge, account: MailAccount, request: HeldRequest): Promise<void> {
  const { id, plan } = request;
  const trace = (value: string) => leaveTrace(bridge.db, id, value);
  const finish = (result: Result, success?: boolean) =>
    end(bridge, account, request, executed(result, success));
  switch (plan.kind) {
    case "mail":
      await sendMail(bridge, account, request, plan);
      return tidyAfterSending(bridge, account, id, plan);
    case "trash_messages":
      return finish(await trashMessages(bridge, account, plan.messages));
    case "junk_messages":
      return finish(await junkMessages(bridge, account, plan));
    case "trash_folder":
      return finish(await account.inTurn(() => trashFolder(bridge, account, plan)));
    case "one_click": {
      const http_status = await unsubscribeByPost(bridge, plan.url);
      return finish({ http_status }, http_status >= 200 && http_status < 300);
    }
    case "create_event": {
      const key = trace(randomBytes(16).toString("hex"));
      return finish(
        made(bridge, request, "calendar", await calendarOf(account).provider.create(plan.event, key)),
      );
    }
    case "delete_event":
      trace(plan.ref);
      await deleteEvent(account, plan, request.action);
      return finish({});
    case "upload": {
      const drive = driveOf(account);
      const file = await approvedFile(bridge, account, plan);
      return finish(made(bridge, request, "drive", await drive.upload(trace(await drive.reserve()), file)));
    }
    case "trash_file":
      await driveOf(account).trash(trace(plan.ref));
      return finish({ trashed: 1 });
  }
}

/** The result, where the provider shows that it was done. Finding nothing proves nothing: it may still be under way there. */
export async function lookForResult(bridge: Bridge, account: MailAccount, request: HeldRequest) {
  const { plan, trace } = request;
  const { provider, calendar, drive } = account;
  if (!trace) return undefined;
  // Only a provider that files its own copy in Sent thereby shows that it took the message.
  if (plan.kind === "mail") {
    const filed = await provider.findSent(trace);
    return (
      filed && { message_id: (await bridge.reader.head(filed.head)).messageId ?? trace, saved_to_sent: true }
    );
  }
  if (plan.kind === "create_event") {
    const event = await calendar?.provider.findCreated(plan.event, trace);
    return event && made(bridge, request, "calendar", event);
  }
  if (plan.kind === "delete_event" && calendar)
    return (await calendar.provider.removal(trace, calendar.zone)) ? undefined : {};
  if (!drive) return undefined;
  const file = await drive.describe(trace);
  if (plan.kind === "upload") return file && made(bridge, request, "drive", file);
  return plan.kind === "trash_file" && !file ? { trashed: 1 } : undefined;
}

/** RFC 8058 §3.1 and §3.2: this body, no cookie or credential, and no redirect. */
async function unsubscribeByPost({ fetchPublic }: Bridge, url: string): Promise<number> {
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  return (
    await fetchPublic(url, { method: "POST", headers, body: "List-Unsubscribe=One-Click", largestBytes: 0 })
  ).status;
}
