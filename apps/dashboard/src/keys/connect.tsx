import {
  type AgentDetail,
  type ApiKeySummary,
  clientSnippets,
  type IssuedApiKey,
  serverNameOf,
  type WebmailPage,
} from "@agentmail/protocol";
import { Send } from "lucide-react";
import { useState } from "react";
import { agentPath, useAccountQuery, useItems, useSession, withQuery } from "../api/index.ts";
import { sendTestMessage } from "../mail/test-message.ts";
import type { Secret } from "../secrets/secret-dialog.tsx";
import { ActionButton, Choice, CodeBlock, ErrorText } from "../ui/index.ts";
import { UnlockButton } from "./passphrase-card.tsx";
import { Step, Steps } from "./steps.tsx";

function Snippets({ handle, api_key: apiKey }: IssuedApiKey) {
  const snippets = clientSnippets({ name: serverNameOf(handle), publicUrl: useSession().public_url, apiKey });
  const [client, setClient] = useState(snippets[0]?.client ?? "");
  const snippet = snippets.find((candidate) => candidate.client === client);
  const options = snippets.map(({ client }) => ({ value: client, label: client }));
  return (
    <>
      <Choice legend="Client" look="pills" options={options} value={client} onChange={setClient} />
      {snippet && (
        <>
          <p className="hint">
            {snippet.instruction} {snippet.file && <code>{snippet.file}</code>}
          </p>
          <CodeBlock text={snippet.text} what="snippet" />
        </>
      )}
    </>
  );
}

function TestMessageSent({ handle, id }: { handle: string; id: string }) {
  const path = withQuery(agentPath(handle, "/mail"), { folder: "thread", thread_id: id });
  const { data } = useAccountQuery<WebmailPage>(path, { live: true });
  if (data?.messages.some((message) => message.id === id && message.read)) {
    return <Step title="The agent has read the test message" state="done" />;
  }
  return (
    <Step title="The test message is in its inbox" state="waiting">
      <p className="hint">Now tell the agent: “Check your AgentMail inbox and read what is there.”</p>
    </Step>
  );
}

function UnlockStep({ handle }: { handle: string }) {
  const agent = useAccountQuery<AgentDetail>(agentPath(handle)).data;
  if (agent?.custody !== "passphrase") return null;
  if (agent.unlocked_until) return <Step title="Unlocked for the agent" state="done" />;
  return (
    <Step title="Unlock it, so that the agent can read and send">
      <div className="actions">
        <UnlockButton handle={handle} />
      </div>
    </Step>
  );
}

export function useFirstConnection(issued: IssuedApiKey) {
  const path = agentPath(issued.handle, "/api-keys");
  const { data, error } = useItems<ApiKeySummary>(path, { live: true });
  const connected = Boolean(data?.some(({ id, last_used_at }) => id === issued.id && last_used_at));
  return { connected, error };
}

export const apiKeySecret = (issued: IssuedApiKey, address: string): Secret => ({
  title: `Connect ${address}`,
  wide: true,
  content: <Connect issued={issued} />,
  confirm: "I have saved the key",
});

/** From a new API key to a first message. */
export function Connect({ issued }: { issued: IssuedApiKey }) {
  const { handle } = issued;
  const { connected, error } = useFirstConnection(issued);
  const [testId, setTestId] = useState<string | null>(null);
  const isLocal = useAccountQuery<AgentDetail>(agentPath(handle)).data?.custody === "local";
  return (
    <Steps label="Steps to connect">
      <Step title="Its API key, shown only this once" state="done">
        <CodeBlock text={issued.api_key} what="API key" />
      </Step>
      <Step title="Add it to a client" state={connected ? "done" : undefined}>
        {isLocal ? (
          <CodeBlock text={`agentmail connect claude-code --profile ${handle} --key-stdin`} what="command" />
        ) : (
          <Snippets {...issued} />
        )}
        {isLocal && (
          <p className="hint">Run it on the machine that holds its keys, and give it the API key.</p>
        )}
      </Step>
      <Step
        title={connected ? "Connected" : "Waiting for its first connection"}
        state={connected ? "done" : "waiting"}
      >
        {!connected && <p className="hint">Start or restart the client. This page notices by itself.</p>}
        {error && <ErrorText>{error.message}</ErrorText>}
      </Step>
      <UnlockStep handle={handle} />
      {testId ? (
        <TestMessageSent handle={handle} id={testId} />
      ) : (
        <Step title="Try it">
          <div className="actions">
            <ActionButton
              tone={connected ? "primary" : undefined}
              icon={Send}
              action={async () => setTestId((await sendTestMessage(handle)).id)}
            >
              Send a test message
            </ActionButton>
          </div>
        </Step>
      )}
    </Steps>
  );
}
