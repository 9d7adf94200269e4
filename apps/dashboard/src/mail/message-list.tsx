import type { AgentSummary, WebmailMessage } from "@agentmail/protocol";
import { Inbox, Send } from "lucide-react";
import { Link, useSearchParams } from "wouter";
import { refresh } from "../api/queries.ts";
import { agentPath } from "../api/request.ts";
import { ActionButton } from "../ui/button.tsx";
import { More } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { ReadState, SignatureState, subjectOf } from "./message-state.tsx";
import { isOutside, OutsideBadges, OutsideSender } from "./outside-mail.tsx";
import { sendTestMessage } from "./test-message.ts";
import { useMessages } from "./webmail.ts";

export type FolderName = "inbox" | "sent";

function EmptyFolder({ agent, folder }: { agent: AgentSummary; folder: FolderName }) {
  if (folder === "sent") {
    return (
      <Empty icon={Send} title="Nothing sent yet">
        <p>Tell the agent: “Send a message to echo with AgentMail, and read its answer.”</p>
      </Empty>
    );
  }
  return (
    <Empty icon={Inbox} title="No mail yet">
      <p>Whatever is sent to {agent.address} appears here as it arrives.</p>
      <ActionButton action={() => sendTestMessage(agent.handle).then(refresh)}>
        Send a test message
      </ActionButton>
    </Empty>
  );
}

function MessageRow({ message, href, open }: { message: WebmailMessage; href: string; open: boolean }) {
  const party = message.outgoing ? message.to && `To ${message.to}` : message.from;
  return (
    <li>
      <Link href={href} className={message.read ? undefined : "unread"} aria-current={open || undefined}>
        <span className="mail-party">
          {isOutside(message) ? <OutsideSender message={message} /> : (party ?? "Unverified")}
        </span>
        <Time value={message.received_at} />
        <bdi className="mail-subject">{subjectOf(message)}</bdi>
        <span className="mail-state">
          {isOutside(message) && <OutsideBadges message={message} />}
          {message.error ? <SignatureState message={message} /> : <ReadState message={message} />}
        </span>
      </Link>
    </li>
  );
}

export function MessageList({
  agent,
  folder,
  threadId,
}: {
  agent: AgentSummary;
  folder: FolderName;
  threadId?: string;
}) {
  const chosenId = useSearchParams()[0].get("message");
  const query = useMessages(agent, { folder, bodies: false, limit: 25 });
  return (
    <>
      <Loaded query={query}>
        {(messages) =>
          messages.length === 0 ? (
            <EmptyFolder agent={agent} folder={folder} />
          ) : (
            <ul>
              {messages.map((message) => (
                <MessageRow
                  key={message.id}
                  message={message}
                  href={agentPath(agent.handle, `/${folder}/${message.thread_id}?message=${message.id}`)}
                  open={message.id === (chosenId ?? threadId)}
                />
              ))}
            </ul>
          )
        }
      </Loaded>
      <More query={query} label="Show older" />
    </>
  );
}
