import type { WebmailMessage } from "@agentmail/protocol";
import { Check, CheckCheck, MailX, ShieldAlert, ShieldCheck } from "lucide-react";
import { Badge } from "../ui/page.tsx";
import { reveal } from "./reveal.ts";

export function subjectOf({ subject, error, withheld }: WebmailMessage): string {
  if (subject === null) return error ? "Not shown" : "Sealed";
  return reveal(subject) || (withheld ? "(subject withheld)" : "(no subject)");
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

/** Whether the agents have read it. A person's reading does not count. */
export function ReadState({ message: { outgoing, read, recipients } }: { message: WebmailMessage }) {
  if (!outgoing)
    return read ? (
      <Badge icon={CheckCheck}>Read by agent</Badge>
    ) : (
      <Badge tone="accent">Unread by agent</Badge>
    );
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
