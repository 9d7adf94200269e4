import { type AgentSummary, ECHO_HANDLE, type WebmailMessage, withoutDomain } from "@agentmail/protocol";
import { Code, Trash2 } from "lucide-react";
import { lazy, type Ref, Suspense, useState } from "react";
import { Link } from "wouter";
import { agentPath } from "../api/request.ts";
import { Button } from "../ui/button.tsx";
import { FormButton } from "../ui/dialog.tsx";
import { Avatar, Badge } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { Attachments } from "./attachments.tsx";
import { ReadState, SignatureState, subjectOf } from "./message-state.tsx";
import { isOutside, OutsideBadges, OutsideContent, OutsideSender } from "./outside-mail.tsx";
import { PlainText } from "./plain-text.tsx";
import { reveal } from "./reveal.ts";
import { useWebmail } from "./webmail.ts";

// The text is still worth showing if the parser cannot be fetched.
const Markdown = lazy(() =>
  import("./markdown.tsx").then(
    ({ Markdown }) => ({ default: Markdown }),
    () => ({ default: PlainText }),
  ),
);

function Body({ agent, message, plain }: { agent: AgentSummary; message: WebmailMessage; plain: boolean }) {
  const { error, body } = message;
  if (error === "KEY_CHANGED") {
    return (
      <Notice tone="warning">
        It is signed with a key that you have not accepted for this sender, so it is not shown. If that is its
        current key, compare the fingerprints under{" "}
        <Link href={agentPath(agent.handle, "/contacts")}>Contacts</Link>.
      </Notice>
    );
  }
  if (error)
    return <Notice tone="warning">What is stored is not what its sender signed, so it is not shown.</Notice>;
  if (body === null && message.trimmed && message.subject !== null)
    return <p className="hint">Its text was removed to make room for newer sent mail.</p>;
  if (body === null) return <p className="hint">Sealed. The keys that open it are not in this tab.</p>;
  if (isOutside(message)) return <OutsideContent message={message} />;
  const asWritten = <PlainText text={body} />;
  return (
    <div className="mail-body">
      {plain ? (
        asWritten
      ) : (
        <Suspense fallback={asWritten}>
          <Markdown text={body} />
        </Suspense>
      )}
    </div>
  );
}

function Receipts({ message }: { message: WebmailMessage }) {
  return (
    <ul className="receipts" aria-label="Delivery">
      <li className="done">
        Delivered <Time value={message.received_at} />
      </li>
      {message.recipients.map(({ address, status, read_at }) => (
        <li key={address} className={read_at ? "done" : undefined}>
          {read_at ? (
            <>
              Read by {address} <Time value={read_at} />
            </>
          ) : status === "dropped" ? (
            `Deleted or expired before ${address} read it`
          ) : (
            `Not yet read by ${address}`
          )}
        </li>
      ))}
    </ul>
  );
}

interface MessageProps {
  agent: AgentSummary;
  message: WebmailMessage;
  /** The thread's. */
  subject: string;
  ref: Ref<HTMLElement>;
}

export function Message({ agent, message, subject, ref }: MessageProps) {
  const webmail = useWebmail(agent);
  const [plain, setPlain] = useState(false);
  const { id, from, to, cc, outgoing, error } = message;
  const outside = isOutside(message);
  const withoutRe = (text: string) => text.replace(/^re: */i, "");
  return (
    <article className="message" ref={ref}>
      <div className="message-head">
        <Avatar name={withoutDomain(from ?? "?")} />
        <div className="row-text">
          <div className="row-title">
            {outside ? <OutsideSender message={message} /> : (from ?? "Unverified sender")}
          </div>
          <p className="hint dotted">
            {to && <span>To {reveal(to)}</span>}
            {cc && <span>Cc {reveal(cc)}</span>}
            <Time value={message.sent_at ?? message.received_at} />
          </p>
        </div>
        <div className="actions">
          {message.body !== null && !outside && (
            <Button
              tone="quiet"
              icon={Code}
              aria-label="Show as written"
              title="Show as written"
              aria-pressed={plain}
              onClick={() => setPlain(!plain)}
            />
          )}
          <FormButton
            label=""
            button={{ tone: "quiet", icon: Trash2, "aria-label": "Delete message", title: "Delete message" }}
            title="Delete this message?"
            submit="Delete"
            tone="danger"
            onSubmit={() => webmail.call("delete_message", { id })}
          >
            <p>
              It goes from {agent.address}'s mailbox for good.{" "}
              {outside ? "The original stays at your mail provider." : "The others on it keep their copies."}
            </p>
          </FormButton>
        </div>
      </div>
      <div className="badges">
        {outside ? <OutsideBadges message={message} /> : <SignatureState message={message} />}
        {message.trimmed && <Badge>Trimmed</Badge>}
        {message.expects_reply && <Badge>Asks for a reply</Badge>}
        {!error && !outgoing && <ReadState message={message} />}
        {!error && !outgoing && message.trust === "unknown" && !from?.startsWith(`${ECHO_HANDLE}@`) && (
          <Badge tone="warning">Not a contact</Badge>
        )}
      </div>
      {message.subject && withoutRe(subjectOf(message)) !== withoutRe(subject) && (
        <p className="row-title">
          <bdi>{subjectOf(message)}</bdi>
        </p>
      )}
      <Body agent={agent} message={message} plain={plain} />
      {!outside && <Attachments webmail={webmail} message={message} />}
      {outgoing && !error && <Receipts message={message} />}
    </article>
  );
}
