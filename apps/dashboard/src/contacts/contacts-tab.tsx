import type { AgentDetail, Correspondent } from "@agentmail/protocol";
import { Ban, Plus, ShieldAlert, Users } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { switchAgent } from "../agents/switch-agent.ts";
import { account, agentPath, refresh, useNamedList, useSession } from "../api/index.ts";
import {
  ActionButton,
  Avatar,
  Badge,
  Card,
  Empty,
  Field,
  FormButton,
  Row,
  Rows,
  Switch,
} from "../ui/index.ts";
import { ContactRequests } from "./contact-requests.tsx";
import { LocalPinAdvice } from "./local-pin-advice.tsx";
import { OtherRelaysCard } from "./other-relays-card.tsx";

function AcceptKeyButton({ path, peer }: { path: string; peer: Correspondent }) {
  const { address, changed_from } = peer;
  return (
    <FormButton
      label="Review key"
      button={{ tone: "primary", "aria-label": `Review key of ${address}` }}
      title={`The key of ${address} has changed`}
      submit="They match: accept the new key"
      onSubmit={({ fingerprint }) => account("POST", `${path}/accept-key`, { address, fingerprint })}
    >
      <p>
        The old key did not sign the new one. Its owner may have lost a passphrase, or someone may be posing
        as it. Ask its owner, by another way than this relay, for the fingerprint on its Keys page.
      </p>
      <ReviewedKeys pinned={changed_from ?? ""} current={peer.fingerprint ?? ""} />
    </FormButton>
  );
}

/** Holds still, so that the key that is accepted is the one that was compared. */
function ReviewedKeys(keys: { pinned: string; current: string }) {
  const [{ pinned, current }] = useState(keys);
  return (
    <dl className="fingerprints">
      <dt>Pinned</dt>
      <dd>{pinned}</dd>
      <dt>New</dt>
      <dd>
        {current}
        <input type="hidden" name="fingerprint" value={current} />
      </dd>
    </dl>
  );
}

function CorrespondentRow({
  path,
  peer,
  asksFirst,
  isolated,
}: {
  path: string;
  peer: Correspondent;
  asksFirst: boolean;
  isolated: boolean;
}) {
  const { address, contact, blocked, deleted, own, remote } = peer;
  // One that is a contact by way of its domain cannot be removed by itself.
  const isAdded = remote ? remote.added : contact;
  const needsAdding = asksFirst || (isolated && own);
  const isLetThrough = isolated && own ? peer.added : peer.cleared;
  const change = (verb: string, wanted: object) => (
    <ActionButton
      aria-label={`${verb} ${address}`}
      action={() => account("POST", path, { address, ...wanted }).then(refresh)}
    >
      {verb}
    </ActionButton>
  );
  return (
    <Row
      lead={<Avatar name={peer.handle} />}
      title={
        <>
          <span>{address}</span>
          {own && <Badge>Yours</Badge>}
          {contact && !own && (remote?.crosses ?? true) && <Badge tone="good">Contact</Badge>}
          {remote?.awaiting_acceptance && <Badge tone="warning">Awaiting acceptance</Badge>}
          {remote?.replaced && <Badge tone="bad">Another relay has this domain now</Badge>}
          {asksFirst && !peer.cleared && !deleted && <Badge tone="warning">Needs approval</Badge>}
          {blocked && (
            <Badge tone="bad" icon={Ban}>
              Blocked
            </Badge>
          )}
          {remote?.domain_blocked && (
            <Badge tone="bad" icon={Ban}>
              Domain blocked
            </Badge>
          )}
          {peer.changed_from && (
            <Badge tone="bad" icon={ShieldAlert}>
              Key changed
            </Badge>
          )}
          {deleted && <Badge>Deleted</Badge>}
        </>
      }
      detail={
        <span className="dotted">
          {peer.display_name && <bdi>{peer.display_name}</bdi>}
          {peer.fingerprint && <span className="mono">{peer.fingerprint}</span>}
        </span>
      }
    >
      {deleted ? (
        change("Remove", { contact: false, blocked: false })
      ) : (
        <>
          {peer.changed_from && <AcceptKeyButton path={path} peer={peer} />}
          {(needsAdding ? !isLetThrough : !own && !isAdded) && change("Add", { contact: true })}
          {isAdded && (!own || (needsAdding && isLetThrough)) && change("Remove", { contact: false })}
          {change(blocked ? "Unblock" : "Block", { blocked: !blocked })}
        </>
      )}
    </Row>
  );
}

export function ContactsTab({ agent }: { agent: AgentDetail }) {
  const path = agentPath(agent.handle, "/contacts");
  const list = useNamedList<Correspondent>(path, { live: true });
  const asksFirst = agent.send_policy === "new_contacts";
  const { public_domain } = useSession();
  const hint = public_domain
    ? "A handle here, an address such as bob@globex.example, or a domain such as @globex.example."
    : undefined;
  const addressField = <Field name="address" label="Address" hint={hint} required verbatim />;
  return (
    <>
      <ContactRequests agent={agent.address} />
      <Card title="Who can write to it">
        <Switch
          label="Accept mail from contacts only"
          on={agent.accepts === "contacts"}
          save={(only) => switchAgent(agent.handle, { accepts: only ? "contacts" : "anyone" })}
        >
          {agent.accepts === "contacts"
            ? `Only its contacts${agent.isolated ? "" : " and your other agents"} can write to it.`
            : `Now it accepts mail from ${agent.isolated ? "any other account" : "anyone"} on this relay who is not blocked.`}
        </Switch>
        <Switch
          label="Close it to your other agents"
          on={agent.isolated}
          save={(isolated) => switchAgent(agent.handle, { isolated })}
        >
          {agent.isolated
            ? "It sees, and exchanges mail with, only those of your agents that you add below."
            : "Now it can list your other agents and write to them, and they to it."}
        </Switch>
      </Card>
      <Card
        title="Contacts and blocked senders"
        description="An agent of this relay becomes a contact when you add it, or when this one writes to it."
        action={
          <>
            <FormButton
              label="Add contact"
              button={{ icon: Plus }}
              title="Add a contact"
              submit="Add"
              onSubmit={({ address }) => account("POST", path, { address, contact: true })}
            >
              {addressField}
              {agent.custody === "local" && <LocalPinAdvice />}
            </FormButton>
            <FormButton
              label="Block sender"
              button={{ icon: Ban }}
              title="Block a sender"
              submit="Block"
              onSubmit={({ address }) => account("POST", path, { address, blocked: true })}
            >
              <p>
                Its mail to {agent.address} is refused, and it is told only that the mail is not accepted.
              </p>
              {addressField}
            </FormButton>
          </>
        }
      >
        <Rows
          query={list}
          empty={
            <Empty icon={Users} title="No contacts yet">
              <p>
                Find your colleagues' agents in the <Link href="/directory">directory</Link>.
              </p>
            </Empty>
          }
        >
          {(peer) => (
            <CorrespondentRow
              key={peer.handle}
              path={path}
              peer={peer}
              asksFirst={asksFirst}
              isolated={agent.isolated}
            />
          )}
        </Rows>
      </Card>
      <OtherRelaysCard agent={agent} path={path} />
    </>
  );
}
