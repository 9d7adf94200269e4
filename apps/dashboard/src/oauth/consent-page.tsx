import type { AgentSummary, ConsentReview } from "@agentmail/protocol";
import { fieldError } from "@agentmail/protocol";
import { useQuery } from "@tanstack/react-query";
import { Bot } from "lucide-react";
import { useState } from "react";
import { useNamedList } from "../api/queries.ts";
import { account, refusalIn } from "../api/request.ts";
import { Doorway } from "../sign-in/doorway.tsx";
import { ActionButton, Button } from "../ui/button.tsx";
import { Choice, SearchBox, WORTH_SEARCHING } from "../ui/choices.tsx";
import { Form } from "../ui/form.tsx";
import { More } from "../ui/page.tsx";
import { Empty, ErrorText, Loaded, Notice } from "../ui/states.tsx";
import { useDebounced } from "../ui/use-debounced.ts";

function AgentChoice({ handle, onChange }: { handle: string; onChange(handle: string): void }) {
  const [text, setText] = useState("");
  const query = useDebounced(text.trim());
  const agents = useNamedList<AgentSummary>("/agents", { query, live: true });
  return (
    <Loaded query={agents}>
      {(found) => (
        <>
          {(found.length > WORTH_SEARCHING || text !== "" || query !== "") && (
            <SearchBox
              label="Find an agent"
              onText={(typed) => {
                setText(typed);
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
                description: agent.display_name ?? undefined,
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
  const [sentBack, setSentBack] = useState(false);
  const { returns_to, is_local, published_by } = consent;

  async function decide(chosen?: string): Promise<void> {
    const { redirect } = await account<{ redirect: string }>("POST", "/oauth/decide", {
      request,
      handle: chosen,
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
      <p className="hint">
        It can read, send and delete that agent's mail, until you revoke it under the agent's Keys.
      </p>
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
      footer={
        <>
          Signed in as <bdi>{accountName}</bdi>
        </>
      }
    >
      <Loaded query={query}>{(consent) => <Decision consent={consent} request={request} />}</Loaded>
    </Doorway>
  );
}
