import type { ApprovalDetail, ApprovalState } from "@agentmail/protocol";
import { useQuery } from "@tanstack/react-query";
import { refresh } from "../api/index.ts";
import { reveal } from "../mail/reveal.ts";
import { ActionButton, LinkButton, Loaded, Page } from "../ui/index.ts";
import { reject } from "./answers.ts";
import { BridgeOutcome, isForBridge } from "./bridge-request.tsx";
import { NO_NEW_DRAFT } from "./bridge-words.ts";
import { Decision } from "./decision.tsx";
import { OutlineFields } from "./outline-fields.tsx";
import { Renewal } from "./renewal.tsx";
import { StateBadge } from "./state-badge.tsx";
import { requestQuery, useRequests } from "./use-request.ts";

const OUTCOMES: Partial<Record<ApprovalState, string>> = {
  approved: "It is about to be sent.",
  executing: "It is being sent.",
  executed: "It was sent, and is among the agent's sent mail.",
  rejected: "Nothing was sent.",
  expired: "The time ran out, and nothing was sent.",
  failed: "It was approved, but could not be sent.",
  unknown: "The relay failed while sending it. See whether it is among the agent's sent mail.",
};

function MailOutcome({ request }: { request: ApprovalDetail }) {
  const { status, agent, recipients, failure, outline } = request;
  return (
    <>
      <p role="status">
        <StateBadge {...request} /> {OUTCOMES[status]} {failure}
      </p>
      <dl className="held-fields">
        <dt>From</dt>
        <dd>{agent}</dd>
        <dt>To</dt>
        <dd>{recipients.join(", ")}</dd>
        <OutlineFields outline={outline} />
      </dl>
    </>
  );
}

function Outcome({ request }: { request: ApprovalDetail }) {
  const { request_id, tool, status, note, withdrawn, takes_note } = request;
  return (
    <>
      {isForBridge(request) ? <BridgeOutcome request={request} /> : <MailOutcome request={request} />}
      {note && <pre className="held-text">{note}</pre>}
      {note && !withdrawn && tool === "rule_reply" && (
        <p className="hint">
          {takes_note
            ? "The rule writes a new draft with your note. It will wait under All requests."
            : NO_NEW_DRAFT}
        </p>
      )}
      <Renewal request={request} />
      <div className="actions">
        <LinkButton href="/approvals">All requests</LinkButton>
        {status === "approved" && (
          <ActionButton tone="danger" action={() => reject(request_id).then(refresh)}>
            Take it back
          </ActionButton>
        )}
      </div>
    </>
  );
}

export function RequestPage({ id }: { id: string }) {
  const query = useQuery(requestQuery(id, useRequests().data));
  const { mail, action } = query.data ?? {};
  return (
    <Page title={mail ? "Send this message?" : reveal(action?.title ?? "Request")}>
      <div className="card narrow stack">
        <Loaded query={query}>
          {(request) =>
            request.mail || request.action ? <Decision request={request} /> : <Outcome request={request} />
          }
        </Loaded>
      </div>
    </Page>
  );
}
