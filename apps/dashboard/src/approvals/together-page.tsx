// Several requests on one page, approved with one touch of a passkey.
import { type ApprovalDetail, type BatchApproval, LIMITS, type OwnersSummary } from "@agentmail/protocol";
import { useQueries } from "@tanstack/react-query";
import { Fingerprint, ShieldCheck } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { refresh } from "../api/index.ts";
import { reveal } from "../mail/reveal.ts";
import { PasskeyObstacle } from "../sign-in/passkeys.tsx";
import {
  Button,
  counted,
  Empty,
  ErrorText,
  LinkButton,
  Loaded,
  messageOf,
  Notice,
  Page,
  useAction,
} from "../ui/index.ts";
import { approveTogether, pathOf } from "./answers.ts";
import { isBatchable, titleOf } from "./approvals-page.tsx";
import { Refusals } from "./decision.tsx";
import { asShown, editOf, keepEdit } from "./edits.ts";
import { gapsIn, Proposal } from "./proposal.tsx";
import { StateBadge } from "./state-badge.tsx";
import { requestQuery, useRequests } from "./use-request.ts";

function Decided({ request }: { request: ApprovalDetail }) {
  return (
    <p role="status">
      <StateBadge {...request} /> <Link href={pathOf(request.request_id)}>{reveal(titleOf(request))}</Link>{" "}
      {request.failure && reveal(request.failure)}
    </p>
  );
}

function Batch({ pending, onNext }: { pending: OwnersSummary[]; onNext(): void }) {
  // What arrives while the owner reads must not slip in among what they have read.
  const [ids] = useState(() => pending.slice(0, LIMITS.requestsAtOnce).map(({ request_id }) => request_id));
  const [edits, setEdits] = useState(() => Object.fromEntries(ids.map((id) => [id, editOf(id)])));
  const [choices, setChoices] = useState<Record<string, boolean>>({});
  const [refused, setRefused] = useState<BatchApproval["refused"]>([]);
  const list = useRequests().data;
  const queries = useQueries({ queries: ids.map((id) => requestQuery(id, list)) });

  const chosen = queries
    .flatMap(({ data }) =>
      data?.status === "pending" && data.passkeys.length > 0 ? asShown(data, edits[data.request_id]) : [],
    )
    .filter(({ request }) => choices[request.request_id] ?? gapsIn(request) === 0);
  const approval = useAction<void>(async () => {
    setRefused((await approveTogether(chosen)).refused);
    await refresh();
  });
  const others = pending.filter(({ request_id }) => !ids.includes(request_id)).length;

  function cardOf(request: ApprovalDetail) {
    const { request_id: id, status, action } = request;
    if (status !== "pending") return <Decided request={request} />;
    function onEdit(text: string | undefined): void {
      keepEdit(id, text);
      setEdits({ ...edits, [id]: text });
    }
    const refusal = refused.find(({ request_id }) => request_id === id);
    return (
      <>
        <h2>{reveal(action?.title ?? "Send this message?")}</h2>
        <Proposal request={request} edit={edits[id]} isLocked={approval.busy} onEdit={onEdit} />
        {refusal && <ErrorText>{refusal.reason}</ErrorText>}
        <div className="actions">
          <label className="include">
            <input
              type="checkbox"
              checked={chosen.some((shown) => shown.request.request_id === id)}
              disabled={approval.busy || request.passkeys.length === 0}
              onChange={({ target }) => setChoices({ ...choices, [id]: target.checked })}
            />
            Approve this one
          </label>
          <Refusals request={request} />
        </div>
      </>
    );
  }

  if (ids.length === 0 && others === 0) return <Empty icon={ShieldCheck} title="Nothing to approve" />;
  return (
    <>
      {[...queries.entries()].map(([at, query]) => (
        <section
          key={ids[at]}
          className="card narrow stack"
          aria-label={`Request ${at + 1} of ${ids.length}`}
        >
          <Loaded query={query}>{cardOf}</Loaded>
        </section>
      ))}
      <div className="card narrow stack">
        <PasskeyObstacle />
        {others > 0 && (
          <Notice action={<Button onClick={onNext}>Show all that wait</Button>}>
            {counted(others, "more request waits", "more requests wait")}.
          </Notice>
        )}
        <div className="actions decision">
          {chosen.length > 0 && (
            <Button tone="primary" icon={Fingerprint} busy={approval.busy} onClick={() => approval.run()}>
              Approve {counted(chosen.length, "request")}
            </Button>
          )}
          {approval.error !== undefined && <ErrorText>{messageOf(approval.error)}</ErrorText>}
          <LinkButton href="/approvals">All requests</LinkButton>
        </div>
      </div>
    </>
  );
}

export function TogetherPage() {
  const query = useRequests();
  const [round, setRound] = useState(0);
  function showNext(): void {
    setRound(round + 1);
    scrollTo(0, 0);
  }
  return (
    <Page
      title="Approve several"
      description="Read each, and approve those that are ticked with one touch of your passkey."
    >
      <Loaded query={query}>
        {({ pending }) => <Batch key={round} pending={pending.filter(isBatchable)} onNext={showNext} />}
      </Loaded>
    </Page>
  );
}
