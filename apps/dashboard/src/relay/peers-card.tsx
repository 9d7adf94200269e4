import type { FederationOverview, PeerSummary } from "@agentmail/protocol";
import { Globe } from "lucide-react";
import { account, refresh, useAccountQuery, useNamedList } from "../api/index.ts";
import {
  ActionButton,
  Badge,
  Card,
  counted,
  Empty,
  FormButton,
  Notice,
  Row,
  Rows,
  Time,
  When,
} from "../ui/index.ts";

function Facts({ peer }: { peer: PeerSummary }) {
  const { queued, awaiting_acceptance, oldest_queued_at, last_contact_at, last_error, retry_at } = peer;
  return (
    <>
      <span className="dotted">
        <span>{queued > 0 ? `${counted(queued, "message")} in the queue` : "Nothing in the queue"}</span>
        {awaiting_acceptance > 0 && <span>{awaiting_acceptance} awaiting acceptance</span>}
        {oldest_queued_at && <When label="Oldest queued" value={oldest_queued_at} />}
        <When label="In contact" value={last_contact_at} never="Never in contact" />
      </span>
      {last_error && (
        <span className="dotted">
          <When label="Last error" value={last_error.at} />
          <span>{last_error.message}</span>
          {retry_at && queued > 0 && (
            <span>
              Next try at <Time value={retry_at} exact />
            </span>
          )}
        </span>
      )}
    </>
  );
}

function PeerRow({ peer }: { peer: PeerSummary }) {
  const { id, domain, blocked, replaced, failing, queued, last_error } = peer;
  const path = `/relay/peers/${id}`;
  const verb = blocked ? "Unblock" : "Block";
  return (
    <Row
      icon={Globe}
      title={
        <>
          <span>{domain}</span>
          {blocked && <Badge tone="bad">Blocked</Badge>}
          {replaced && <Badge tone="warning">Former holder of the domain</Badge>}
          {failing && !blocked && <Badge tone="warning">Failing</Badge>}
        </>
      }
      detail={<Facts peer={peer} />}
    >
      {last_error?.code === "keys_changed" && (
        <FormButton
          label="Trust its keys"
          title={`Trust the keys that ${domain} publishes now?`}
          submit="Trust them"
          tone="danger"
          onSubmit={() => account("POST", `${path}/trust`)}
        >
          <p>
            They do not follow from the pinned ones. That happens after a restore from an older backup, and
            when someone poses as that relay. Ask its operator first.
          </p>
        </FormButton>
      )}
      {!blocked && (failing || queued > 0) && (
        <ActionButton
          aria-label={`Retry now for ${domain}`}
          action={() => account("POST", `${path}/retry`).then(refresh)}
        >
          Retry now
        </ActionButton>
      )}
      <FormButton
        label={verb}
        button={{ "aria-label": `${verb} ${domain}` }}
        title={`${verb} ${domain}?`}
        submit={`${verb} relay`}
        tone={blocked ? undefined : "danger"}
        onSubmit={() => account("PUT", `${path}/block`, { blocked: !blocked })}
      >
        <p>
          {blocked
            ? "Mail crosses again between the agents that have added each other."
            : "No mail crosses in either direction, for any account. What is queued for it fails, and its senders are told."}
        </p>
      </FormButton>
    </Row>
  );
}

export function PeersCard() {
  const own = useAccountQuery<FederationOverview>("/relay/federation").data;
  const peers = useNamedList<PeerSummary>("/relay/peers", { live: true });
  const rotate = own?.domain && (
    <FormButton
      label="Rotate signing key"
      title="Rotate this relay's signing key?"
      submit="Rotate"
      onSubmit={() => account("POST", "/relay/federation/rotate-key")}
    >
      <p>
        The present key signs the new one, so other relays follow by themselves. If a web site serves a copy
        of /.well-known/agentmail for {own.domain}, replace that copy at once. Then take a new backup.
      </p>
    </FormButton>
  );
  return (
    <Card
      title="Other relays"
      description={
        own?.domain
          ? `They know this one as ${own.domain}. It signs with its key number ${own.key_number}.`
          : undefined
      }
      action={rotate}
    >
      {own?.obstacle && <Notice>{own.obstacle}</Notice>}
      <Rows query={peers} empty={<Empty icon={Globe} title="No other relay is known yet" />}>
        {(peer) => <PeerRow key={peer.id} peer={peer} />}
      </Rows>
    </Card>
  );
}
