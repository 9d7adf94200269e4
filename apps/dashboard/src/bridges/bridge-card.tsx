import type { BridgeSummary, Toolset } from "@agentmail/protocol";
import { Link } from "wouter";
import { account, agentPath } from "../api/index.ts";
import { Avatar, Badge, Card, counted, FormButton, Notice, Row, Time } from "../ui/index.ts";
import { PasskeyTrust } from "./passkey-trust.tsx";
import { type Passkey, trustedBy } from "./use-bridges.ts";

const TOOLSET_NAMES: Record<Toolset, string> = {
  read: "Read",
  draft: "Draft",
  send: "Send, with approval",
  organize: "Organize",
  knowledge: "Knowledge",
  calendar: "Calendar",
  drive: "Drive",
};

interface BridgeProps {
  bridge: BridgeSummary;
  passkeys: Passkey[];
}

function Condition({ bridge, passkeys }: BridgeProps) {
  if (bridge.silent) return <Badge tone="bad">Silent</Badge>;
  if (!bridge.running && bridge.mail_accounts > 0) return <Badge tone="warning">Not running</Badge>;
  if (bridge.lapsed_sign_ins + bridge.troubled > 0 || trustedBy(bridge, passkeys).length === 0)
    return <Badge tone="warning">Needs attention</Badge>;
  return bridge.mail_accounts === 0 ? <Badge>Not set up yet</Badge> : <Badge tone="good">Active</Badge>;
}

/** The relay has only counts, so each points to the command that knows more. */
function Troubles({ silent, running, mail_accounts, lapsed_sign_ins, troubled }: BridgeSummary) {
  const status = <code>agentmail bridge status</code>;
  const addAccount = <code>agentmail bridge accounts add ADDRESS</code>;
  return (
    <>
      {silent && (
        <Notice tone="warning">
          It has stopped checking in, so its agents get no new mail. See that its machine is on and runs{" "}
          <code>agentmail bridge run</code>. There, {status} says what is wrong.
        </Notice>
      )}
      {!silent && !running && mail_accounts > 0 && (
        <Notice tone="warning">
          Its agents get no new mail, and nothing that you approve is sent, until its machine runs{" "}
          <code>agentmail bridge run</code>.
        </Notice>
      )}
      {lapsed_sign_ins > 0 && (
        <Notice tone="warning">
          The sign-in of {counted(lapsed_sign_ins, "mail account")} has lapsed. On its machine, {status} says
          which, and how to sign in again.
        </Notice>
      )}
      {troubled > 0 && (
        <Notice tone="warning">
          {counted(troubled, "mail account has", "mail accounts have")} a problem, such as a lost connection
          or a missing folder. On its machine, {status} says what it is.
        </Notice>
      )}
      {mail_accounts === 0 && (
        <Notice>It has no mail account yet. Add one on its machine with {addAccount}.</Notice>
      )}
    </>
  );
}

function Agents({ agents }: Pick<BridgeSummary, "agents">) {
  if (agents.length === 0) {
    return (
      <p className="hint">
        No agent can use it yet. Grant one a mail account on its machine, with{" "}
        <code>agentmail bridge grant AGENT</code>.
      </p>
    );
  }
  return (
    <ul className="rows" aria-label="Agents">
      {agents.map(({ handle, toolsets }) => (
        <Row
          key={handle}
          lead={<Avatar name={handle} />}
          title={<Link href={agentPath(handle)}>{handle}</Link>}
        >
          {toolsets.map((toolset) => (
            <Badge key={toolset}>{TOOLSET_NAMES[toolset]}</Badge>
          ))}
        </Row>
      ))}
    </ul>
  );
}

export function BridgeCard({ bridge, passkeys }: BridgeProps) {
  const { handle, name, open_requests } = bridge;
  const facts = {
    "Last contact": <Time value={bridge.last_contact_at} />,
    "Mail accounts": bridge.mail_accounts,
    Paired: <Time value={bridge.created_at} />,
    Fingerprint: <span className="mono">{bridge.fingerprint}</span>,
  };
  return (
    <Card
      title={name}
      description={
        <span className="dotted">
          <Condition bridge={bridge} passkeys={passkeys} />
          <span className="mono">{handle}</span>
        </span>
      }
      action={
        <FormButton
          label="Revoke"
          button={{ "aria-label": `Revoke ${name}` }}
          title={`Revoke “${name}”?`}
          submit="Revoke bridge"
          tone="danger"
          onSubmit={() => account("DELETE", `/bridges/${handle}`)}
        >
          <p>Its agents lose its tools at once, and get no more mail from it. What it has delivered stays.</p>
          {open_requests > 0 && (
            <Notice tone="warning">
              This withdraws {counted(open_requests, "request")}, waiting or approved, that it has not carried
              out. Its rules put their drafts before you again if you pair it again.
            </Notice>
          )}
          <p>
            Its machine still holds your mail passwords. If that was lost or stolen, change them at your
            provider too.
          </p>
        </FormButton>
      }
    >
      <Troubles {...bridge} />
      <PasskeyTrust bridge={bridge} passkeys={passkeys} />
      <dl className="facts">
        {Object.entries(facts).map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <Agents agents={bridge.agents} />
    </Card>
  );
}
