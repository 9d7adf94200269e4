import { exposeValue } from "@agentmail/approvals";
import { type ShownOriginal, warningForPerson } from "@agentmail/protocol";
import { Globe } from "lucide-react";
import { Exposed } from "../approvals/exposed.tsx";
import { Badge, Notice, Time } from "../ui/index.ts";
import { PlainText } from "./plain-text.tsx";
import { reveal } from "./reveal.ts";

function Original({ original }: { original: ShownOriginal }) {
  const { from, to, cc, sent_at, subject, body, signature_valid, trust, warnings = [] } = original;
  return (
    <section className="forwarded" aria-label="Forwarded message">
      <p className="row-title">
        Forwarded from <bdi>{from ? <Exposed text={from} by={exposeValue} /> : "an unverified sender"}</bdi>
      </p>
      <p className="hint dotted">
        {to && <span>To {reveal(to)}</span>}
        {cc && <span>Cc {reveal(cc)}</span>}
        {sent_at && <Time value={sent_at} />}
      </p>
      <div className="badges">
        {trust === "external" && (
          <Badge tone="warning" icon={Globe}>
            Outside: anyone can forge a sender
          </Badge>
        )}
        {!signature_valid && <Badge tone="bad">Not verified</Badge>}
        {signature_valid && trust !== "external" && <Badge>Signed by its author</Badge>}
      </div>
      {[...new Set(warnings)].map((warning) => (
        <Notice key={warning} tone="warning">
          {reveal(warningForPerson(warning))}
        </Notice>
      ))}
      {subject && (
        <p className="row-title">
          <bdi>{reveal(subject)}</bdi>
        </p>
      )}
      <div className="mail-body">
        <PlainText text={body ?? ""} />
      </div>
    </section>
  );
}

/** For a list, whose preview may have an original's text. */
export function ForwardBadge({ originals }: { originals: readonly ShownOriginal[] }) {
  if (!originals.some(({ trust }) => trust === "external")) return <Badge>Forward</Badge>;
  return (
    <Badge tone="warning" icon={Globe}>
      Forwards outside mail
    </Badge>
  );
}

/** Never as Markdown, with which a stranger could dress up a link. */
export function Forwarded({ originals = [] }: { originals?: readonly ShownOriginal[] }) {
  return [...originals.entries()].map(([at, original]) => <Original key={at} original={original} />);
}
