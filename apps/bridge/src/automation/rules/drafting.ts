// Takes matched messages from the queue, one at a time, and has each one's reply written.
import { MailError, MINUTE } from "@agentmail/protocol";
import { answering, originalInWords } from "../../actions/sending/answering.ts";
import { finish } from "../../actions/sending/prepare.ts";
import type { Bridge } from "../../core/bridge.ts";
import { isAway, type MailAccount } from "../../core/mail-account.ts";
import { writingIn } from "../../knowledge/identity.ts";
import { ProviderError } from "../../providers/mail-provider.ts";
import { dueReplies, type Reply, updateReply } from "../../store/replies.ts";
import { permission } from "./caps.ts";
import { examine } from "./checks/examine.ts";
import { DrafterError, runDrafter } from "./drafter.ts";
import { endReply, skipReply } from "./endings.ts";
import { readDraft } from "./gaps.ts";
import { briefFor } from "./prompt.ts";

/** After each failed attempt but the last. */
const RETRY_MS = [MINUTE, 10 * MINUTE];

async function write(bridge: Bridge, account: MailAccount, reply: Reply, signal: AbortSignal): Promise<void> {
  const { db, clock } = bridge;
  const allowed = permission(bridge, reply);
  if ("refusal" in allowed) return skipReply(bridge, reply, allowed.refusal);
  const { rule } = allowed;
  const examined = await examine(bridge, account, rule, reply);
  if (examined.skip !== undefined) return skipReply(bridge, reply, examined.skip);

  const { prompt, quotable, doubts } = await briefFor(bridge, account, rule, reply, examined);
  const { text, hasGap } = readDraft(account, await runDrafter(rule.terms, prompt, signal), quotable);
  // The output is the body and nothing else. Its placeholders are restored already.
  const writer = { ...writingIn(db, account, reply.folder), restore: (same: string) => same };
  const mail = { ...finish(writer, { body: text }, answering(examined.mail)), isAutomatic: true as const };
  const gap = hasGap ? ["It has a gap. Fill that in before you approve."] : [];
  const draft = {
    text,
    mail,
    original: originalInWords(examined.mail),
    hasGap,
    doubts: [...gap, ...examined.doubts, ...doubts],
  };
  updateReply(db, reply, { state: "drafted", draft, reason: null, countedAt: reply.countedAt ?? clock() });
}

function reasonFor({ log }: Bridge, error: unknown): string {
  if (error instanceof DrafterError) return error.message;
  if (!(error instanceof MailError || error instanceof ProviderError)) log.fault("draft.failed", error);
  return "The message or the rule's files could not be read.";
}

function putOff(bridge: Bridge, reply: Reply, error: unknown): void {
  const { db, clock } = bridge;
  const rest = RETRY_MS[reply.attempts];
  if (isAway(error))
    updateReply(db, reply, { dueAt: clock() + MINUTE, reason: "The provider cannot be reached." });
  else if (rest === undefined) endReply(bridge, reply, "failed", reasonFor(bridge, error), "not_drafted");
  else
    updateReply(db, reply, {
      attempts: reply.attempts + 1,
      dueAt: clock() + rest,
      reason: reasonFor(bridge, error),
    });
}

/** True if it took one. The message itself stays as it is, whatever happens here. */
export async function draftNext(bridge: Bridge, signal: AbortSignal): Promise<boolean> {
  const [reply] = dueReplies(bridge.db, "queued", bridge.clock(), 1);
  const account = reply && bridge.accounts.get(reply.account);
  if (!account) return false;
  await write(bridge, account, reply, signal).catch(
    (error) => signal.aborted || putOff(bridge, reply, error),
  );
  return true;
}
