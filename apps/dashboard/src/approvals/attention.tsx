// What an owner has to hear of on every page.

import type { Attention } from "@agentmail/protocol";
import { Cable, Globe, Reply, ShieldAlert, ShieldQuestion } from "lucide-react";
import { useLocation } from "wouter";
import { account, refresh, useAccountQuery } from "../api/index.ts";
import { InboxNotices } from "../inbox/inbox-notices.tsx";
import { ActionButton, counted, LinkButton, Notice, Time } from "../ui/index.ts";
import { describeUnseen } from "./notice-words.ts";

/** One caller keeps it `live` for all. */
export const useAttention = ({ live = false } = {}) =>
  useAccountQuery<Attention>("/attention", { live }).data;

export function AttentionNotices() {
  const {
    pending = 0,
    failed_requests = 0,
    recovery_at,
    silent_bridges = 0,
    lapsed_sign_ins = 0,
    unseen_notices = 0,
    contact_requests = 0,
    newest_notice,
    ...inbox
  }: Partial<Attention> = useAttention({ live: true }) ?? {};
  const [path] = useLocation();
  const review = <LinkButton href="/approvals">Review</LinkButton>;
  const bridges = <LinkButton href="/bridges">See bridges</LinkButton>;
  const notices = <LinkButton href="/approvals">See notices</LinkButton>;
  const cancel = (
    <ActionButton action={() => account("DELETE", "/recovery").then(refresh)}>Cancel it</ActionButton>
  );
  return (
    <div className="attention" aria-live="polite">
      {recovery_at && (
        <Notice tone="warning" icon={ShieldAlert} action={cancel}>
          The relay's operator has asked to give this account a new passkey, which is possible from{" "}
          <Time value={recovery_at} exact />. If you did not ask for that, cancel it.
        </Notice>
      )}
      {pending > 0 && !path.startsWith("/approvals") && (
        <Notice icon={ShieldQuestion} action={review}>
          {counted(pending, "request waits", "requests wait")} for your approval.
        </Notice>
      )}
      {failed_requests > 0 && !path.startsWith("/approvals") && (
        <Notice tone="warning" icon={ShieldAlert} action={review}>
          {counted(failed_requests, "request that you approved has", "requests that you approved have")} not
          gone through.
        </Notice>
      )}
      {contact_requests > 0 && path !== "/approvals" && (
        <Notice icon={Globe} action={<LinkButton href="/approvals">See who</LinkButton>}>
          {counted(contact_requests, "agent on another relay asks", "agents on other relays ask")} to write to
          yours.
        </Notice>
      )}
      <InboxNotices {...inbox} />
      {newest_notice && path !== "/approvals" && (
        <Notice tone={newest_notice.news === "replied" ? "info" : "warning"} icon={Reply} action={notices}>
          {describeUnseen(newest_notice, unseen_notices)}
        </Notice>
      )}
      {silent_bridges + lapsed_sign_ins > 0 && path !== "/bridges" && (
        <Notice tone="warning" icon={Cable} action={bridges}>
          {silent_bridges > 0 && `${counted(silent_bridges, "bridge has", "bridges have")} gone silent. `}
          {lapsed_sign_ins > 0 && `The sign-in of ${counted(lapsed_sign_ins, "mail account")} has lapsed. `}
          Your agents may be missing mail.
        </Notice>
      )}
    </div>
  );
}
