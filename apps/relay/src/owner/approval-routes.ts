import { countFailed, countPending, listContactRequests } from "@agentmail/db";
import {
  type Attention,
  assertionRequest,
  batchApprovalRequest,
  editedApprovalRequest,
  fieldError,
  formatTime,
  HOUR,
  LIMITS,
  lately,
  parseArguments,
  rejectionRequest,
} from "@agentmail/protocol";
import { Hono } from "hono";
import type { SignedIn } from "../identity/context.ts";
import { pendingRecovery } from "../identity/supervision/recovery.ts";
import { approve, approveBatch, reject } from "../mail/approvals/decide.ts";
import { inTime } from "../mail/approvals/lifetimes.ts";
import { presentDetail, presentList, presentToOwner } from "../mail/approvals/present.ts";
import { renew } from "../mail/approvals/renew.ts";
import { currentApproval } from "../mail/approvals/steps.ts";
import { bridgeTroubles } from "../mail/bridges/health.ts";
import { unseenNotices } from "../mail/bridges/notices.ts";
import { openHeldFile } from "../mail/files/held.ts";
import { inboxAttention } from "../mail/human/attention.ts";
import { readBody, readId } from "../platform/http/arguments.ts";
import { fileResponse } from "../platform/http/file-response.ts";
import { readJson } from "../platform/http/read-json.ts";
import type { Relay } from "../platform/relay.ts";

/** A blank option would be read as absent, but a blank edit must not stand for the text that it was to replace. */
const readConsent = (json: unknown) =>
  parseArguments(Object.hasOwn(json ?? {}, "text") ? editedApprovalRequest : assertionRequest, json);

/** Under /v1/account. */
export function ownersApprovalRoutes(relay: Relay) {
  return new Hono<SignedIn>()
    .get("/attention", async (context) => {
      const { visitor, accountId, by } = context.var;
      return context.json({
        pending: await countPending(relay.db, accountId, inTime(relay)),
        failed_requests: await countFailed(relay.db, accountId, lately(by.now, HOUR)),
        recovery_at: formatTime(pendingRecovery(visitor.account, by.now)),
        contact_requests: (await listContactRequests(relay.db, accountId)).length,
        ...(await bridgeTroubles(relay, accountId)),
        ...(await unseenNotices(relay, accountId)),
        ...(await inboxAttention(relay, accountId)),
      } satisfies Attention);
    })
    .get("/approvals", async (context) =>
      context.json(await presentList(relay, { accountId: context.var.accountId }, presentToOwner)),
    )
    .get("/approvals/:id", async (context) => {
      const approval = await currentApproval(
        relay,
        { accountId: context.var.accountId },
        readId(context, "request"),
      );
      return context.json(await presentDetail(relay, approval));
    })
    .get("/approvals/:id/files/:file", async (context) => {
      const { accountId } = context.var;
      const approval = await currentApproval(relay, { accountId }, readId(context, "request"));
      return fileResponse(
        relay,
        context,
        accountId,
        await openHeldFile(relay, approval, context.req.param("file")),
      );
    })
    .post("/approvals/approve", async (context) => {
      const { accountId, by } = context.var;
      const batch = batchApprovalRequest.safeParse(await readJson(context.req.raw)).data;
      if (!batch)
        throw fieldError(
          "requests",
          `Give a passkey's answer, and 1 to ${LIMITS.requestsAtOnce} requests, each with its id, its challenge and no empty text.`,
        );
      return context.json(await approveBatch(relay, by, accountId, batch));
    })
    .post("/approvals/:id/approve", async (context) => {
      const { accountId, by } = context.var;
      const consent = readConsent(await readJson(context.req.raw));
      await approve(relay, by, accountId, readId(context, "request"), consent);
      return context.json({});
    })
    .post("/approvals/:id/renew", async (context) => {
      const { accountId, by } = context.var;
      await renew(relay, by, accountId, readId(context, "request"));
      return context.json({});
    })
    .post("/approvals/:id/reject", async (context) => {
      const { accountId, by } = context.var;
      const { note } = await readBody(context, rejectionRequest);
      await reject(relay, by, { accountId }, readId(context, "request"), note);
      return context.json({});
    });
}
