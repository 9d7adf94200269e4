import { type AgentUsage, LIMITS } from "@agentmail/protocol";
import { useId } from "react";
import { formatBytes } from "../ui/index.ts";

function Gauge({ label, text, used, limit }: { label: string; text: string; used: number; limit: number }) {
  const id = useId();
  return (
    <div className="gauge">
      <span id={id}>{label}</span>
      <span>{text}</span>
      <meter aria-labelledby={id} value={limit ? used / limit : 0} high={LIMITS.warningShare} optimum={0} />
    </div>
  );
}

export function Usage({ usage, inFull }: { usage: AgentUsage; inFull?: boolean }) {
  const { received_bytes, stranger_bytes, kept_sent_bytes, quota_bytes, sent_today, daily_limit } = usage;
  const ofQuota = (used: number, limit = quota_bytes) => ({
    used,
    limit,
    text: `${formatBytes(used)} of ${formatBytes(limit)}`,
  });
  const strangers = ofQuota(stranger_bytes, Math.floor(quota_bytes * LIMITS.strangerShare));
  const isCrowded = strangers.used >= strangers.limit * LIMITS.warningShare;
  return (
    <div className="gauges">
      <Gauge label="Mailbox" {...ofQuota(received_bytes)} />
      {(inFull || isCrowded) && <Gauge label="Strangers" {...strangers} />}
      {inFull && <Gauge label="Sent, kept only here" {...ofQuota(kept_sent_bytes)} />}
      <Gauge
        label="Sent today"
        used={sent_today}
        limit={daily_limit}
        text={daily_limit ? `${sent_today} of ${daily_limit}` : `${sent_today}, no limit`}
      />
    </div>
  );
}
