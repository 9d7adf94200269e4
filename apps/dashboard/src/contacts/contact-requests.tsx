import { type ContactRequest, withoutDomain } from "@agentmail/protocol";
import { Globe } from "lucide-react";
import { account, agentPath, useItems } from "../api/index.ts";
import { Card, Field, FormButton, Row, When } from "../ui/index.ts";
import { LocalPinAdvice } from "./local-pin-advice.tsx";

function RequestRow({
  request: { agent, custody, from, fingerprint, asked_at },
}: {
  request: ContactRequest;
}) {
  const answer = (body: object) => account("POST", agentPath(withoutDomain(agent), "/contacts"), body);
  const domain = from.slice(from.indexOf("@"));
  return (
    <Row
      icon={Globe}
      title={
        <span>
          {from} asks to write to {agent}
        </span>
      }
      detail={
        <span className="dotted">
          <span className="mono">{fingerprint}</span>
          <When label="Asked" value={asked_at} />
        </span>
      }
    >
      <FormButton
        label="Accept"
        button={{ tone: "primary", "aria-label": `Accept ${from}` }}
        title={`Accept ${from}?`}
        submit="Add as a contact"
        onSubmit={() => answer({ address: from, contact: true, fingerprint })}
      >
        <p>
          It and {agent} can then write to each other, and its waiting mail arrives. To be sure who it is, ask
          its owner for the fingerprint on its Keys page.
        </p>
        <p className="mono">{fingerprint}</p>
        {custody === "local" && <LocalPinAdvice address={from} fingerprint={fingerprint} />}
      </FormButton>
      <FormButton
        label="Block"
        button={{ "aria-label": `Block ${from}` }}
        title={`Block ${from}?`}
        submit="Block"
        tone="danger"
        onSubmit={({ address }) => answer({ address, blocked: true })}
      >
        <p>Its waiting mail fails, and it is told only that the mail is not accepted.</p>
        <Field
          name="address"
          label="Address"
          defaultValue={from}
          hint={`${domain} blocks all of that relay's agents, also those that are contacts.`}
          required
          verbatim
        />
      </FormButton>
    </Row>
  );
}

/** With `agent`, only that one's. */
export function ContactRequests({ agent }: { agent?: string }) {
  const all = useItems<ContactRequest>("/contact-requests", { live: true }).data ?? [];
  const requests = all.filter((request) => agent === undefined || request.agent === agent);
  if (requests.length === 0) return null;
  return (
    <Card
      title="Requests from other relays"
      description="No mail crosses until you accept. A request goes after a week."
    >
      <ul className="rows">
        {requests.map((request) => (
          <RequestRow key={`${request.agent} ${request.from}`} request={request} />
        ))}
      </ul>
    </Card>
  );
}
