import type { AgentDetail, SavedWebhook, WebhookState } from "@agentmail/protocol";
import { account, agentPath, refresh, useAccountQuery } from "../api/index.ts";
import { requestSecret } from "../secrets/request-secret.tsx";
import type { Secret } from "../secrets/secret-dialog.tsx";
import { Card, CodeBlock, Field, Form, FormButton, Loaded, Notice, type Values } from "../ui/index.ts";
import { DeliveriesCard } from "./deliveries-card.tsx";

function show({ secret }: SavedWebhook): Secret | null {
  if (!secret) return null;
  return {
    title: "Signing secret",
    content: (
      <>
        <p>
          It is shown only this once. Give it to a Standard Webhooks library in your receiver, to verify each
          call.
        </p>
        <CodeBlock text={secret} what="signing secret" />
      </>
    ),
  };
}

export const WebhookTab = ({ agent }: { agent: AgentDetail }) => (
  <WebhookCards path={agentPath(agent.handle, "/webhook")} title="Webhook" />
);

export function WebhookCards({ path, title }: { path: string; title: string }) {
  const query = useAccountQuery<WebhookState>(path, { live: true });
  const current = query.data?.webhook;

  async function save({ url }: Values): Promise<void> {
    const [risk, remedy] = current
      ? ["The address may have been saved.", "Reload this page to see which address is in force."]
      : [
          "The webhook may have been saved, but its signing secret has not reached you.",
          "If it appears here, press New secret to get one.",
        ];
    await requestSecret({ method: "PUT", path, body: { url }, risk, remedy, show });
    await refresh();
  }

  const actions = (
    <>
      <FormButton
        label="New secret"
        title="Make a new signing secret?"
        submit="Make secret"
        onSubmit={() =>
          requestSecret({
            path: `${path}/rotate`,
            risk: "Calls may now be signed with a new secret, which has not reached you.",
            remedy: "Make a new secret later. Until then, your receiver may refuse the calls.",
            show,
          })
        }
      >
        <p>
          Every call is signed with it from now on. Those that your receiver refuses meanwhile are tried
          again.
        </p>
      </FormButton>
      <FormButton
        label="Remove"
        title="Remove the webhook?"
        submit="Remove webhook"
        tone="danger"
        onSubmit={() => account("DELETE", path)}
      >
        <p>Its secret, its log and any calls that are still to be made go with it. The mail stays.</p>
      </FormButton>
    </>
  );

  return (
    <>
      <Card
        title={title}
        description="The relay calls this address when mail arrives or a task changes. It says who wrote and when, and never what."
        action={current && actions}
      >
        <Loaded query={query}>
          {({ webhook }) => (
            <Form key={webhook ? "set" : "unset"} submit="Save" done="Saved" onSubmit={save}>
              {webhook?.enabled === false && (
                <Notice tone="warning">
                  It is off, because the receiver answered 410 Gone. Save to turn it on again.
                </Notice>
              )}
              <Field
                name="url"
                label="Address"
                inputMode="url"
                placeholder="https://example.com/hooks/agentmail"
                defaultValue={webhook?.url}
                required
                verbatim
              />
            </Form>
          )}
        </Loaded>
      </Card>
      {current && <DeliveriesCard path={path} enabled={current.enabled} />}
    </>
  );
}
