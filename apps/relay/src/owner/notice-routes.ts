import { listNotices, markNoticesSeen } from "@agentmail/db";
import { type NoticeList, seenNoticesRequest } from "@agentmail/protocol";
import { Hono } from "hono";
import type { SignedIn } from "../identity/context.ts";
import { presentNotice } from "../mail/bridges/notices.ts";
import { readBody } from "../platform/http/arguments.ts";
import type { Relay } from "../platform/relay.ts";

/** Under /v1/account/notices. */
export function noticeRoutes({ db }: Relay) {
  return new Hono<SignedIn>()
    .get("/", async (context) => {
      const notices = await listNotices(db, context.var.accountId);
      return context.json({ notices: notices.map(presentNotice) } satisfies NoticeList);
    })
    .post("/seen", async (context) => {
      const { ids } = await readBody(context, seenNoticesRequest);
      await markNoticesSeen(db, context.var.accountId, ids);
      return context.json({});
    });
}
