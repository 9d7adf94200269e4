import type { NoticeList, RuleNews, RuleNotice } from "@agentmail/protocol";
import { CircleAlert, CirclePause, CircleStop, type LucideIcon, Reply } from "lucide-react";
import { useState } from "react";
import { account, refresh, useAccountQuery } from "../api/index.ts";
import { ActionButton, Badge, Button, Card, Loaded, Row, Time } from "../ui/index.ts";
import { BridgeName } from "./bridge-request.tsx";
import { describeNotice } from "./notice-words.ts";

/** Of those that have been seen, until all are asked for. */
const SEEN_SHOWN = 3;

const ICONS: Record<RuleNews, LucideIcon> = {
  replied: Reply,
  not_drafted: CircleAlert,
  not_sent: CircleAlert,
  ended: CircleStop,
  suspended: CirclePause,
};

function NextStep({ rule, news }: RuleNotice) {
  const log = <code>agentmail bridge rules log</code>;
  const start = <code>agentmail bridge rules start {rule}</code>;
  if (news === "replied") return <>See what it did with {log}.</>;
  if (news === "ended") return <>Start it again with {start}.</>;
  if (news === "suspended")
    return (
      <>
        See why with {log}, and resume it with {start}.
      </>
    );
  return <>See why with {log}. The mail may still need your answer.</>;
}

function NoticeRow({ notice }: { notice: RuleNotice }) {
  return (
    <Row
      icon={ICONS[notice.news]}
      title={
        <>
          <span>{describeNotice(notice)}</span>
          {!notice.seen && <Badge tone={notice.news === "replied" ? "accent" : "warning"}>New</Badge>}
        </>
      }
      detail={
        <>
          <p>
            <NextStep {...notice} />
          </p>
          <p>
            <BridgeName handle={notice.bridge} /> · <Time value={notice.created_at} />
          </p>
        </>
      }
    />
  );
}

function NoticeCard({ notices }: NoticeList) {
  const [showsAll, setShowsAll] = useState(false);
  const ids = notices.filter(({ seen }) => !seen).map(({ id }) => id);
  const listed = notices.filter(({ seen }, at) => showsAll || !seen || at < SEEN_SHOWN);
  const markSeen = () => account("POST", "/notices/seen", { ids }).then(refresh);
  return (
    <Card
      title="From your reply rules"
      description="The commands are for the bridge's machine."
      action={ids.length > 0 && <ActionButton action={markSeen}>Mark as seen</ActionButton>}
    >
      <ul className="rows">
        {listed.map((notice) => (
          <NoticeRow key={notice.bridge + notice.id} notice={notice} />
        ))}
      </ul>
      {listed.length < notices.length && (
        <div className="more">
          <Button onClick={() => setShowsAll(true)}>Show earlier notices</Button>
        </div>
      )}
    </Card>
  );
}

/** Nothing, for an owner whose rules have said nothing. */
export function RuleNotices() {
  const query = useAccountQuery<NoticeList>("/notices", { live: true });
  if (query.data ? query.data.notices.length === 0 : !query.error) return null;
  return <Loaded query={query}>{({ notices }) => <NoticeCard notices={notices} />}</Loaded>;
}
