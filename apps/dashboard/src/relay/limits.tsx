import type { ManagedAccount, ManagedAgent } from "@agentmail/protocol";
import { Bot } from "lucide-react";
import { Usage } from "../agents/usage.tsx";
import { account, refresh } from "../api/index.ts";
import {
  Badge,
  Empty,
  Field,
  Form,
  FormButton,
  formatBytes,
  Row,
  Rows,
  SearchBox,
  useSearchedList,
  type Values,
} from "../ui/index.ts";
import { bytesIn, countIn, inMib } from "./limit-values.ts";

function AgentLimitsRow({ agent }: { agent: ManagedAgent }) {
  const { handle, address, usage, own_limits, default_limits } = agent;
  const save = async ({ daily_limit, quota_bytes }: Values) =>
    account("PUT", `/relay/agents/${handle}/limits`, {
      daily_limit: countIn("daily_limit", daily_limit),
      quota_bytes: bytesIn("quota_bytes", quota_bytes),
    });
  const hasOwn = own_limits.daily_limit !== null || own_limits.quota_bytes !== null;
  return (
    <Row
      title={
        <>
          {address}
          {hasOwn && <Badge tone="accent">Own limits</Badge>}
        </>
      }
      detail={<Usage usage={usage} />}
    >
      <FormButton
        label="Edit"
        button={{ "aria-label": `Edit limits of ${address}` }}
        title={`Limits of ${address}`}
        submit="Save limits"
        onSubmit={save}
      >
        <Field
          name="daily_limit"
          label="Messages a day"
          inputMode="numeric"
          defaultValue={own_limits.daily_limit ?? ""}
          hint={`0 for no limit. Empty for the relay's setting, ${default_limits.daily_limit}.`}
        />
        <Field
          name="quota_bytes"
          label="Mailbox size"
          suffix="MiB"
          inputMode="decimal"
          defaultValue={own_limits.quota_bytes === null ? "" : inMib(own_limits.quota_bytes)}
          hint={`Empty for the relay's setting, ${formatBytes(default_limits.quota_bytes)}. Lowering it deletes no received mail.`}
        />
      </FormButton>
    </Row>
  );
}

export function Limits({ member }: { member: ManagedAccount }) {
  const path = `/relay/accounts/${member.id}`;
  const { list, onText } = useSearchedList<ManagedAgent>(`${path}/agents`);
  return (
    <>
      <Form
        inline
        submit="Save"
        tone="plain"
        done="Saved"
        onSubmit={({ agent_limit }) =>
          account("PUT", `${path}/limits`, { agent_limit: countIn("agent_limit", agent_limit) }).then(refresh)
        }
      >
        <Field
          name="agent_limit"
          label="Most agents"
          inputMode="numeric"
          placeholder="No limit"
          defaultValue={member.agent_limit ?? ""}
        />
      </Form>
      {member.agents > 10 && <SearchBox label="Search its agents" onText={onText} />}
      <Rows query={list} look="boxed" empty={<Empty icon={Bot} title="No agents" />}>
        {(agent) => <AgentLimitsRow key={agent.handle} agent={agent} />}
      </Rows>
    </>
  );
}
