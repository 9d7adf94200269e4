// What follows from the owner's decision on a request.
import { MailError } from "@agentmail/protocol";
import type { MailAccount } from "../accounts/mail-account.ts";
import type { Bridge } from "../bridge.ts";
import { learnFromEdit, learnFromNote } from "../memory/lessons.ts";
import { amendRequest, findRequest, type HeldRequest, markDecided } from "../store/requests.ts";
import { execute } from "./execute.ts";
import { claimApproval, objectionTo } from "./verify.ts";

type Learner = Pick<Bridge, "db" | "clock">;

const lessonOn = ({ clock }: Learner, { account, action, plan }: HeldRequest) =>
  action.editable && plan.kind === "mail"
    ? { account, correspondents: plan.mail.to, at: clock() }
    : undefined;

/** `note` is the owner's own. */
export function takeRejection(bridge: Learner, request: HeldRequest, note: string | null): void {
  const { db } = bridge;
  const lesson = lessonOn(bridge, request);
  db.transaction(() => {
    if (markDecided(db, request.id, "rejected", note) && lesson && note)
      learnFromNote(db, { ...lesson, note });
  });
}

function takeEdit(bridge: Learner, request: HeldRequest, text: string): HeldRequest {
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

const overtaken = () =>
  new MailError("FORBIDDEN", "The bridge had this down as rejected or expired, so nothing was done.");

/** Carries the request out if it is approved. Otherwise gives what the relay says of it. */
export async function takeUp(bridge: Bridge, account: MailAccount, held: HeldRequest) {
  const claimed = await claimApproval(bridge, held);
  if (claimed.state === "rejected") takeRejection(bridge, held, claimed.byOwner ? claimed.note : null);
  if (claimed.state !== "approved") return claimed;
  const current = () => findRequest(bridge.db, held.id) ?? held;
  const objection =
    (await objectionTo(bridge, current(), claimed)) ?? (current().decision ? overtaken() : undefined);
  const { text } = claimed;
  const request = objection || text === undefined ? current() : takeEdit(bridge, current(), text);
  await execute(bridge, account, request, objection);
  return undefined;
}
