import type { WebmailMessage } from "@agentmail/protocol";
import { Paperclip } from "lucide-react";
import { memo, useRef } from "react";
import { Link, useSearchParams } from "wouter";
import { Badge, counted, Time } from "../ui/index.ts";
import { ForwardBadge } from "./forwarded.tsx";
import { ReadState, SignatureState, subjectOf, TaskState } from "./message-state.tsx";
import { isOutside, OutsideBadges, OutsideSender } from "./outside-mail.tsx";
import { changePlace, markOf, usePlace } from "./place.ts";
import { reveal } from "./reveal.ts";
import { useKeptScroll } from "./use-kept-scroll.ts";

const RowContent = memo(({ message }: { message: WebmailMessage }) => {
  const party = message.outgoing ? message.to && `To ${message.to}` : message.from;
  const { preview, attachments } = message;
  return (
    <>
      <span className="mail-party">
        {isOutside(message) ? <OutsideSender message={message} /> : (party ?? "Unverified")}
      </span>
      <span className="mail-marks">
        {attachments.length > 0 && <Paperclip role="img" aria-label={counted(attachments.length, "file")} />}
        <Time value={message.received_at} />
      </span>
      <bdi className="mail-subject">{subjectOf(message)}</bdi>
      {preview && <bdi className="mail-preview">{reveal(preview)}</bdi>}
      <span className="mail-state">
        {isOutside(message) && <OutsideBadges message={message} />}
        {message.forwarded && <ForwardBadge originals={message.forwarded} />}
        {message.error ? <SignatureState message={message} /> : <ReadState message={message} />}
        {message.task && <TaskState state={message.task.state} inMail />}
        {message.trimmed && <Badge>Trimmed</Badge>}
      </span>
    </>
  );
});

export interface Listing {
  /** The folder's page, under which its threads open. */
  path: string;
  threadId?: string;
  awaitsPassphrase: boolean;
}

interface Props extends Listing {
  messages: WebmailMessage[];
  /** More rows are on their way. */
  isGrowing: boolean;
}

export function MessageRows({ messages, isGrowing, path, threadId, awaitsPassphrase }: Props) {
  const openId = useSearchParams()[0].get("message") ?? threadId;
  const place = usePlace();
  const list = useRef<HTMLUListElement>(null);
  useKeptScroll(list, messages, { isGrowing, awaitsPassphrase, isReading: threadId !== undefined });
  return (
    <ul ref={list}>
      {messages.map((message) => (
        <li key={message.id}>
          <Link
            href={`${path}/${message.thread_id}?message=${message.id}`}
            // Both history entries note the row: the thread's for its back arrow, and the list's for Back.
            state={{ ...place, row: markOf(message) }}
            onClick={() => changePlace({ row: markOf(message) })}
            className={message.read ? undefined : "unread"}
            aria-current={message.id === openId || undefined}
          >
            <RowContent message={message} />
          </Link>
        </li>
      ))}
    </ul>
  );
}
