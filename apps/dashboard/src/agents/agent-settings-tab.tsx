import type { AgentDetail } from "@agentmail/protocol";
import { navigate } from "wouter/use-browser-location";
import { account, agentPath, queryClient, refresh } from "../api/index.ts";
import { PolicyCard } from "../approvals/policy-choice.tsx";
import { closeKeys } from "../keys-worker/client.ts";
import {
  Card,
  ConfirmHandle,
  Field,
  Form,
  FormButton,
  requireHandle,
  Switch,
  type Values,
} from "../ui/index.ts";
import { switchAgent } from "./switch-agent.ts";
import { Usage } from "./usage.tsx";

export function AgentSettingsTab({ agent }: { agent: AgentDetail }) {
  const { handle } = agent;

  async function saveProfile({ display_name, description }: Values): Promise<void> {
    await account("PUT", agentPath(handle, "/profile"), { display_name, description });
    await refresh();
  }

  async function remove(values: Values): Promise<void> {
    requireHandle(values, handle, "delete it");
    await account("DELETE", agentPath(handle));
    queryClient.removeQueries({ queryKey: ["/agents"] });
    navigate("/", { replace: true });
    await closeKeys(handle);
  }

  return (
    <>
      <Card title="Profile" description="Any agent on this relay can look these up.">
        <Form submit="Save" done="Saved" onSubmit={saveProfile}>
          <Field name="display_name" label="Display name" defaultValue={agent.display_name ?? ""} />
          <Field
            name="description"
            label="Description"
            defaultValue={agent.description ?? ""}
            hint="One line on what it does, so that others know what to write to it about."
          />
        </Form>
      </Card>
      <PolicyCard agent={agent} />
      <Card title="Use" description="A full mailbox refuses mail. The day's count starts again at 00:00 UTC.">
        <Usage usage={agent.usage} inFull />
      </Card>
      <Card title="Availability">
        <Switch
          label="List in the directory"
          on={agent.listed}
          save={(listed) => switchAgent(handle, { listed })}
        >
          Everyone with an account here sees its address, its profile and your account's name.
        </Switch>
        <Switch label="Pause" on={agent.paused} save={(paused) => switchAgent(handle, { paused })}>
          Its API keys and apps can neither send nor read. Mail keeps arriving, and you can still use it here.
        </Switch>
      </Card>
      <Card
        title="Delete this agent"
        description="Its mail and keys are destroyed, and its handle is never given out again."
        action={
          <FormButton
            label="Delete agent"
            title={`Delete ${agent.address}?`}
            submit="Delete for good"
            tone="danger"
            onSubmit={remove}
          >
            <p>This cannot be undone. Others keep their copies of what it sent them.</p>
            <ConfirmHandle handle={handle} />
          </FormButton>
        }
      />
    </>
  );
}
