import { type ApprovalList, type ApprovalSummary, isOwnRequest, withoutDomain } from "@agentmail/protocol";
import { Cable, Globe, ShieldCheck } from "lucide-react";
import { Link } from "wouter";
import { useAccountQuery } from "../api/queries.ts";
import { PushCard } from "../push/push-card.tsx";
import { Avatar, Badge, Card, Page, Row, RowIcon } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { ASKERS, DEEDS, isBridgeDeed } from "./bridge-words.ts";
import { RuleNotices } from "./rule-notices.tsx";
import { StateBadge } from "./state-badge.tsx";

function RequestRow({ request }: { request: ApprovalSummary }) {
  const { request_id, agent, tool, recipients, created_at } = request;
  const badge = isBridgeDeed(tool) && DEEDS[tool].badge;
  return (
    <Row
      lead={isOwnRequest(tool) ? <RowIcon icon={Cable} /> : <Avatar name={withoutDomain(agent)} />}
      title={
        <>
          <Link href={`/approvals/${request_id}`}>
            {isBridgeDeed(tool)
              ? `${isOwnRequest(tool) ? ASKERS[tool] : agent}: ${DEEDS[tool].name}`
              : `${agent} to ${recipients.join(", ")}`}
          </Link>
          {badge && <Badge icon={Globe}>{badge}</Badge>}
          <StateBadge {...request} />
        </>
      }
      detail={<Time value={created_at} />}
    />
  );
}

function Requests({ requests }: { requests: ApprovalSummary[] }) {
  return (
    <ul className="rows">
      {requests.map((request) => (
        <RequestRow key={request.request_id} request={request} />
      ))}
    </ul>
  );
}

export function ApprovalsPage() {
  const query = useAccountQuery<ApprovalList>("/approvals", { live: true });
  return (
    <Page title="Approvals" description="What your agents and reply rules may do only with your passkey.">
      <Loaded query={query}>
        {({ pending, recent }) => (
          <>
            <Card title="Waiting for you">
              {pending.length > 0 ? (
                <Requests requests={pending} />
              ) : (
                <Empty icon={ShieldCheck} title="Nothing is waiting">
                  <p>Choose which of an agent's messages need approval under its Settings.</p>
                </Empty>
              )}
            </Card>
            <RuleNotices />
            <PushCard />
            {recent.length > 0 && (
              <Card title="Earlier">
                <Requests requests={recent} />
              </Card>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
