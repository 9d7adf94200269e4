import type { WebmailMessage } from "@agentmail/protocol";
import {
  Check,
  CheckCheck,
  Clock,
  MailX,
  MessageCircleQuestion,
  ShieldAlert,
  ShieldCheck,
} from "lucide-react";
import { use } from "react";
import { Badge } from "../ui/index.ts";
import { Unanswered } from "./own-mailbox.ts";
import { reveal } from "./reveal.ts";

export function subjectOf({ subject, error, withheld }: WebmailMessage): string {
  if (subject === null) return error ? "Not shown" : "Sealed";
  return reveal(subject) || (withheld ? "(subject withheld)" : "(no subject)");
}

const TASK_STATES = {
  open: ["Open", undefined],
  claimed: ["Claimed", "accent"],
  done: ["Done", "good"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled", undefined],
} as const;

/** `inMail` is for a place where tasks stand among other mail. */
export function TaskState({ state, inMail }: { state: keyof typeof TASK_STATES; inMail?: boolean }) {
  const [label, tone] = TASK_STATES[state];
  return <Badge tone={tone}>{inMail ? `Task: ${state}` : label}</Badge>;
}

export function SignatureState({ message: { error } }: { message: WebmailMessage }) {
  if (!error) {
    return (
      <Badge tone="good" icon={ShieldCheck}>
        Signature verified
      </Badge>
    );
  }
  return (
    <Badge tone="bad" icon={ShieldAlert}>
      {error === "KEY_CHANGED" ? "Key changed" : "Failed its check"}
    </Badge>
  );
}

/** A task that was taken or is over no longer counts as unread for its candidates, who alone have a `next`. */
const countsAsUnread = ({ read, task }: WebmailMessage) => !read && (!task?.next || task.state === "open");

/** Of recipients on other relays, the most pressing first. */
const IN_TRANSIT = [
  ["failed", "Failed", "bad"],
  ["awaiting_acceptance", "Awaiting acceptance", "warning"],
  ["queued", "Queued", undefined],
] as const;

/** Whether the agents have read it. A person's reading counts only in their own mailbox. */
export function ReadState({ message }: { message: WebmailMessage }) {
  const { id, outgoing, read, recipients } = message;
  const unanswered = use(Unanswered);
  if (unanswered?.includes(id))
    return (
      <Badge tone="warning" icon={MessageCircleQuestion}>
        Waits for your answer
      </Badge>
    );
  if (!outgoing && !read && !countsAsUnread(message)) return null;
  if (unanswered && !outgoing) return !read && <Badge tone="accent">Unread</Badge>;
  if (!outgoing)
    return read ? (
      <Badge icon={CheckCheck}>Read by agent</Badge>
    ) : (
      <Badge tone="accent">Unread by agent</Badge>
    );
  const [elsewhere] = IN_TRANSIT.filter(([wanted]) => recipients.some(({ status }) => status === wanted));
  if (elsewhere) {
    const [wanted, label, tone] = elsewhere;
    const count = recipients.filter(({ status }) => status === wanted).length;
    return (
      <Badge tone={tone} icon={wanted === "failed" ? MailX : Clock}>
        {count === recipients.length ? label : `${label} for ${count} of ${recipients.length}`}
      </Badge>
    );
  }
  const readers = recipients.filter(({ read_at }) => read_at !== null).length;
  const dropped = recipients.filter(({ status }) => status === "dropped").length;
  if (dropped > 0) {
    return (
      <Badge tone="warning" icon={MailX}>
        {dropped === recipients.length ? "Dropped unread" : `Dropped by ${dropped} of ${recipients.length}`}
      </Badge>
    );
  }
  if (readers === 0) return <Badge icon={Check}>Delivered</Badge>;
  return (
    <Badge tone="good" icon={CheckCheck}>
      {readers === recipients.length ? "Read" : `Read by ${readers} of ${recipients.length}`}
    </Badge>
  );
}
