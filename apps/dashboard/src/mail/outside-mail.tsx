// Mail that a bridge brought. Its signature is the bridge's, and says nothing of who wrote it.

import { exposeValue } from "@agentmail/approvals";
import { type WebmailMessage, warningForPerson } from "@agentmail/protocol";
import { Globe, Paperclip, ShieldAlert } from "lucide-react";
import { Exposed } from "../approvals/exposed.tsx";
import { Badge, formatBytes, Notice } from "../ui/index.ts";
import { PlainText } from "./plain-text.tsx";
import { reveal } from "./reveal.ts";

export const isOutside = ({ trust }: WebmailMessage) => trust === "external";

export function OutsideBadges({ message }: { message: WebmailMessage }) {
  return (
    <>
      <Badge tone="warning" icon={Globe}>
        Outside
      </Badge>
      {message.withheld && (
        <Badge tone="bad" icon={ShieldAlert}>
          Withheld
        </Badge>
      )}
    </>
  );
}

/** While the mail is sealed, this is the bridge. */
export function OutsideSender({ message: { from, from_name } }: { message: WebmailMessage }) {
  return (
    <>
      {from_name && (
        <>
          <bdi>
            <Exposed text={from_name} />
          </bdi>{" "}
        </>
      )}
      <bdi className={from_name ? "hint" : undefined}>
        {from ? <Exposed text={from} by={exposeValue} /> : "Unknown sender"}
      </bdi>
    </>
  );
}

/** Never as Markdown, with which a stranger could dress up a link. */
export function OutsideContent({ message }: { message: WebmailMessage }) {
  const { body, warnings = [], withheld, attachments } = message;
  return (
    <>
      {[...new Set(warnings)].map((warning) => (
        <Notice key={warning} tone="warning">
          {reveal(warningForPerson(warning))}
        </Notice>
      ))}
      {withheld ? (
        <p className="hint">The bridge kept its text back, so this copy has none.</p>
      ) : (
        <div className="mail-body">
          <PlainText text={body ?? ""} />
        </div>
      )}
      {attachments.length > 0 && (
        <ul className="outside-files" aria-label="Attachments">
          {[...attachments.entries()].map(([at, { name, size }]) => (
            <li key={at}>
              <Paperclip />
              <bdi>{reveal(name)}</bdi> <span className="hint">{formatBytes(size)}</span>
            </li>
          ))}
        </ul>
      )}
      <p className="hint">
        A copy from your bridge, in which a long text is cut. Your mail provider has the original
        {attachments.length > 0 && " and its files"}: answer it there, or ask the agent to. Anyone can forge a
        sender.
      </p>
    </>
  );
}
