import type { AgentSummary, ConsentReview, Scope } from "@agentmail/protocol";
import { fieldError } from "@agentmail/protocol";
import { useQuery } from "@tanstack/react-query";
import { Bot } from "lucide-react";
import { useState } from "react";
import { account, refusalIn } from "../api/index.ts";
import { ScopeChoice } from "../keys/terms-fields.tsx";
import { useResumedPushes } from "../push/subscription.ts";
import { Doorway } from "../sign-in/doorway.tsx";
import { SignOutButton } from "../sign-in/sign-out.tsx";
import {
  ActionButton,
  Button,
  Choice,
  Empty,
  ErrorText,
  Form,
  Loaded,
  More,
  Notice,
  SearchBox,
  useSearchedList,
  WORTH_SEARCHING,
} from "../ui/index.ts";

function AgentChoice({ handle, onChange }: { handle: string; onChange(handle: string): void }) {
  const {
    list: agents,
    query,
    onText,
    isSearching,
  } = useSearchedList<AgentSummary>("/agents", { live: true });
  return (
    <Loaded query={agents}>
      {(found) => (
        <>
          {(found.length > WORTH_SEARCHING || isSearching) && (
            <SearchBox
              label="Find an agent"
              onText={(typed) => {
                onText(typed);
                onChange("");
              }}
            />
          )}
          {found.length === 0 ? (
            <Empty icon={Bot} title={query ? "No agent matches" : "No agents yet"} />
          ) : (
            <Choice
              legend="The agent that it acts as"
              name="handle"
              look="cards"
              options={found.map((agent) => ({
                value: agent.handle,
                label: agent.address,
                disabled: agent.custody === "local",
                description:
                  agent.custody === "local"
                    ? "Its keys are on your machine, so an app cannot act as it."
                    : (agent.display_name ?? undefined),
              }))}
              value={handle}
              onChange={onChange}
            />
          )}
          <More query={agents} />
          <a href="/new" target="_blank" rel="noopener">
            Make a new agent for it
          </a>
        </>
      )}
    </Loaded>
  );
}

/** No agent is chosen at first, so that no single click, tricked or careless, grants anything. */
function Decision({ consent, request }: { consent: ConsentReview; request: string }) {
  const [handle, setHandle] = useState("");
  const [scope, setScope] = useState<Scope>("full");
  const [sentBack, setSentBack] = useState(false);
  const { returns_to, is_local, published_by } = consent;

  async function decide(chosen?: string): Promise<void> {
    const { redirect } = await account<{ redirect: string }>("POST", "/oauth/decide", {
      request,
      handle: chosen,
      scope: chosen && scope,
    });
    setSentBack(true);
    location.assign(redirect);
  }

  // An app's own scheme opens the app, and leaves this page where it is.
  if (sentBack) return <p role="status">Your answer is on its way to the app. You can close this page.</p>;
  return (
    <Form
      submit="Allow"
      aside={<ActionButton action={() => decide()}>Deny</ActionButton>}
      onSubmit={async () => {
        if (handle === "") throw fieldError("handle", "Choose an agent first.");
        await decide(handle);
      }}
    >
      <Notice tone="warning">
        Access goes to {is_local && "a program on this device, at "}
        <strong>{returns_to}</strong>.{" "}
        {published_by ? `Its name is published by ${published_by}.` : "The app chose its own name."} Allow it
        only if you have just asked it to connect.
      </Notice>
      <AgentChoice handle={handle} onChange={setHandle} />
      <ScopeChoice value={scope} onChange={setScope} />
      <p className="hint">It has that access until you revoke it under the agent's Keys.</p>
    </Form>
  );
}

export function ConsentPage({ accountName }: { accountName: string }) {
  const request = location.search.slice(1);
  const query = useQuery({
    queryKey: ["consent", request],
    queryFn: () => account<ConsentReview>("POST", "/oauth/review", { request }),
    staleTime: Number.POSITIVE_INFINITY,
  });
  useResumedPushes();
  const problem = query.data?.problem;
  const refusal = problem?.message ?? refusalIn(query.error);
  if (refusal) {
    return (
      <Doorway title="This app cannot connect">
        <ErrorText>{refusal}</ErrorText>
        {problem && (
          <Button onClick={() => location.assign(problem.redirect)}>
            Go back to {query.data?.returns_to}
          </Button>
        )}
      </Doorway>
    );
  }
  return (
    <Doorway
      title="Connect an app"
      description={
        query.data && (
          <>
            <strong>
              <bdi>{query.data.client_name}</bdi>
            </strong>{" "}
            asks to act as one of your agents.
          </>
        )
      }
    >
      <div className="signed-in-as">
        <span>
          Signed in as <bdi>{accountName}</bdi>
        </span>
        <SignOutButton page={`${location.pathname}?${request}`}>Switch account</SignOutButton>
      </div>
      <Loaded query={query}>{(consent) => <Decision consent={consent} request={request} />}</Loaded>
    </Doorway>
  );
}
