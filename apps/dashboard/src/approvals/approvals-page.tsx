import { isOwnRequest, type OwnersSummary, withoutDomain } from "@agentmail/protocol";
import { Cable, Globe, ShieldCheck } from "lucide-react";
import { Link } from "wouter";
import { ContactRequests } from "../contacts/contact-requests.tsx";
import { reveal } from "../mail/reveal.ts";
import { PushCard } from "../push/push-card.tsx";
import { Avatar, Badge, Card, Empty, LinkButton, Loaded, Page, Row, RowIcon, Time } from "../ui/index.ts";
import { ACTION_WORDS, ASKERS, isBridgeAction } from "./bridge-words.ts";
import { RuleNotices } from "./rule-notices.tsx";
import { StateBadge } from "./state-badge.tsx";
import { useRequests } from "./use-request.ts";

/** Whom it goes to and what it is about, or where that is not known, who asks for what. */
export function titleOf({ agent, tool, recipients, outline }: OwnersSummary): string {
  const subject = outline?.subject && `“${outline.subject}”`;
  if (!isBridgeAction(tool))
    return [`${agent} to ${recipients.join(", ")}`, subject].filter(Boolean).join(": ");
  const [first, ...others] = outline?.to ?? [];
  const to = first && `To ${first}${others.length > 0 ? ` and ${others.length} more` : ""}`;
  const { name, sends } = ACTION_WORDS[tool];
  return [sends && to ? to : name, subject].filter(Boolean).join(": ");
}

function askerOf({ agent, tool, outline }: OwnersSummary): string {
  if (outline?.rule) return `The rule ${outline.rule}`;
  return isOwnRequest(tool) ? ASKERS[tool] : agent;
}

function RequestRow({ request }: { request: OwnersSummary }) {
  const { request_id, agent, tool, created_at } = request;
  const words = isBridgeAction(tool) ? ACTION_WORDS[tool] : undefined;
  return (
    <Row
      lead={isOwnRequest(tool) ? <RowIcon icon={Cable} /> : <Avatar name={withoutDomain(agent)} />}
      title={
        <>
          <Link href={`/approvals/${request_id}`}>{reveal(titleOf(request))}</Link>
          {words?.badge && <Badge icon={Globe}>{words.badge}</Badge>}
          <StateBadge {...request} />
        </>
      }
      detail={
        <span className="dotted">
          {words && <span>{reveal(askerOf(request))}</span>}
          {words?.sends && <span>{words.name}</span>}
          <Time value={created_at} />
        </span>
      }
    />
  );
}

/** A change to the bridge's own powers is approved by itself. */
export const isBatchable = ({ tool }: OwnersSummary) => tool !== "start_rule" && tool !== "enable_telegram";

function Requests({ requests }: { requests: OwnersSummary[] }) {
  return (
    <ul className="rows">
      {requests.map((request) => (
        <RequestRow key={request.request_id} request={request} />
      ))}
    </ul>
  );
}

export function ApprovalsPage() {
  const query = useRequests();
  return (
    <Page title="Approvals" description="What your agents and reply rules may do only with your passkey.">
      <Loaded query={query}>
        {({ pending, recent }) => (
          <>
            <ContactRequests />
            <Card
              title="Waiting for you"
              action={
                pending.filter(isBatchable).length > 1 && (
                  <LinkButton href="/approvals/together">Read them together</LinkButton>
                )
              }
            >
              {pending.length > 0 ? (
                <Requests requests={pending} />
              ) : (
                <Empty icon={ShieldCheck} title="Nothing to approve">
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
