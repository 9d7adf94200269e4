import { type AgentSummary, ECHO_HANDLE, type WebmailMessage, withoutDomain } from "@agentmail/protocol";
import { Code, Trash2 } from "lucide-react";
import { type ReactNode, type Ref, use, useState } from "react";
import { Link } from "wouter";
import { agentPath } from "../api/index.ts";
import { Avatar, Badge, Button, FormButton, Notice, Time } from "../ui/index.ts";
import { Attachments } from "./attachments.tsx";
import { Forwarded } from "./forwarded.tsx";
import { ReadState, SignatureState, subjectOf, TaskState } from "./message-state.tsx";
import { isOutside, OutsideBadges, OutsideContent, OutsideSender } from "./outside-mail.tsx";
import { isOwn, Unanswered } from "./own-mailbox.ts";
import { PlainText } from "./plain-text.tsx";
import { Receipts } from "./receipts.tsx";
import { reveal } from "./reveal.ts";
import type { TextView } from "./use-markdown.ts";
import { useWebmail } from "./webmail.ts";

function Body({ agent, message, Text }: { agent: AgentSummary; message: WebmailMessage; Text: TextView }) {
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
  return (
    <div className="mail-body">
      <Text text={body} />
    </div>
  );
}

/** What deleting this copy does to its task, or to an agent that waits for the person. */
function deletionWarning(
  { task, outgoing, from }: WebmailMessage,
  { address }: AgentSummary,
  isAwaited: boolean,
) {
  if (!task) return isAwaited && `${from} still waits for your answer, and will get none.`;
  if (task.state !== "open" && task.state !== "claimed") return false;
  if (outgoing) return "This task is unfinished. Deleting it cancels it.";
  if (!task.next) return false;
  const loss = task.holder === address ? "releases it" : "gives it up";
  return `This task is unfinished. Deleting it ${loss}, and it fails if nobody else can take it.`;
}

interface MessageProps {
  agent: AgentSummary;
  message: WebmailMessage;
  /** The thread's. */
  subject: string;
  Markdown: TextView;
  ref: Ref<HTMLElement>;
  /** Below it. */
  children: ReactNode;
}

export function Message({ agent, message, subject, Markdown, ref, children }: MessageProps) {
  const webmail = useWebmail(agent);
  const [plain, setPlain] = useState(false);
  const { id, from, to, cc, outgoing, error } = message;
  const outside = isOutside(message);
  const isAwaited = use(Unanswered)?.includes(id) ?? false;
  const warning = deletionWarning(message, agent, isAwaited);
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
              It goes from {isOwn(agent) ? "your" : `${agent.address}'s`} mailbox for good.{" "}
              {outside ? "The original stays at your mail provider." : "The others on it keep their copies."}
            </p>
            {warning && <Notice tone="warning">{warning}</Notice>}
          </FormButton>
        </div>
      </div>
      <div className="badges">
        {outside ? <OutsideBadges message={message} /> : <SignatureState message={message} />}
        {message.task && <TaskState state={message.task.state} inMail />}
        {message.trimmed && <Badge>Trimmed</Badge>}
        {message.expects_reply && !isAwaited && <Badge>Asks for a reply</Badge>}
        {!error && !outgoing && <ReadState message={message} />}
        {!error &&
          !outgoing &&
          message.trust === "unknown" &&
          from !== `${ECHO_HANDLE}@${agent.address.split("@")[1]}` && (
            <Badge tone="warning">Not a contact</Badge>
          )}
      </div>
      {message.subject && withoutRe(subjectOf(message)) !== withoutRe(subject) && (
        <p className="row-title">
          <bdi>{subjectOf(message)}</bdi>
        </p>
      )}
      <Body agent={agent} message={message} Text={plain ? PlainText : Markdown} />
      <Forwarded originals={message.forwarded} />
      {!outside && <Attachments webmail={webmail} message={message} />}
      {outgoing && !error && <Receipts message={message} />}
      {children}
    </article>
  );
}
