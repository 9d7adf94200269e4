// What follows from the owner's decision on a request.
import { forbidden, isUnexpired } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { learnFromEdit, learnFromNote } from "../knowledge/memory/lessons.ts";
import { amendRequest, findRequest, type HeldRequest, markDecided } from "../store/requests.ts";
import { execute, RETRY_MS } from "./execute.ts";
import { claimApproval, objectionTo } from "./verify.ts";

type Context = Pick<Bridge, "db" | "clock">;

const lessonOn = ({ clock }: Context, { account, action, plan }: HeldRequest) =>
  action.editable && plan.kind === "mail"
    ? { account, correspondents: plan.mail.to, at: clock() }
    : undefined;

/** `note` is the owner's own. */
export function applyRejection(bridge: Context, request: HeldRequest, note: string | null): void {
  const { db } = bridge;
  const lesson = lessonOn(bridge, request);
  db.transaction(() => {
    if (markDecided(db, request.id, "rejected", note) && lesson && note)
      learnFromNote(db, { ...lesson, note });
  });
}

function applyEdit(bridge: Context, request: HeldRequest, text: string): HeldRequest {
  const { db } = bridge;
  const { action, plan } = request;
  const lesson = lessonOn(bridge, request);
  if (!lesson || plan.kind !== "mail" || text === plan.mail.body) return request;
  const edited = {
    ...request,
    action: { ...action, text },
    plan: { ...plan, mail: { ...plan.mail, body: text }, isEdited: true as const },
  };
  db.transaction(() => {
    if (amendRequest(db, edited)) learnFromEdit(db, { ...lesson, before: plan.mail.body, after: text });
  });
  return edited;
}

const overtaken = () => forbidden("The bridge had this down as rejected or expired, so nothing was done.");

/** Between two attempts. A time further ahead than any pause was set by a wrong clock. */
export const isResting = ({ clock }: Context, { retryAt }: HeldRequest) =>
  retryAt !== null && isUnexpired(retryAt, clock(), Math.max(...RETRY_MS));

/** Carries the request out if it is approved. Otherwise gives what the relay says of it. */
export async function applyDecision(bridge: Bridge, account: MailAccount, held: HeldRequest) {
  if (isResting(bridge, held)) return undefined;
  const claimed = await claimApproval(bridge, held);
  if (claimed.state === "rejected")
    applyRejection(bridge, held, claimed.by === "owner" ? claimed.note : null);
  if (claimed.state !== "approved") return claimed;
  const current = () => findRequest(bridge.db, held.id) ?? held;
  const objection =
    (await objectionTo(bridge, current(), claimed)) ?? (current().decision ? overtaken() : undefined);
  // Another caller has tried it meanwhile, and has given the claim back.
  if (current().attempts !== held.attempts) return undefined;
  const { text } = claimed;
  const request = objection || text === undefined ? current() : applyEdit(bridge, current(), text);
  await execute(bridge, account, request, objection);
  return undefined;
}
