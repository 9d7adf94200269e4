import type { AgentDetail } from "@agentmail/protocol";
import type { Query } from "@tanstack/react-query";
import { Laptop, Lock, LockOpen, MailOpen } from "lucide-react";
import { useEffect, useRef } from "react";
import { queryClient } from "../api/index.ts";
import { closeKeys, IDLE_MINUTES } from "../keys-worker/client.ts";
import { ActionButton, Card, Empty, Notice } from "../ui/index.ts";
import { type FolderProps, MessageList } from "./message-list.tsx";
import { OpenMailForm } from "./open-mail-form.tsx";
import { isOwn } from "./own-mailbox.ts";
import { clearSearch } from "./place.ts";
import { Thread } from "./thread.tsx";
import { isSearchKey } from "./use-search.ts";
import { useWebmail } from "./webmail.ts";

const LIST_NAMES = { inbox: "Inbox", owed: "Questions", sent: "Sent mail" };

/** A search may have gone through the whole mailbox, so it decides for itself when to run again. */
const isListing = ({ queryKey }: Query) => !isSearchKey(queryKey);

/** The agent is polled, which is cheap. Its mail is fetched and opened again only when that shows a change. */
function useLiveMail({ handle, mail_revision }: AgentDetail): void {
  const shown = useRef(mail_revision);
  useEffect(() => {
    if (shown.current === mail_revision) return;
    shown.current = mail_revision;
    const filter = { queryKey: ["mail", handle], predicate: isListing };
    // A first load that is still under way may have been answered before the change.
    void queryClient.cancelQueries(filter).then(() => queryClient.invalidateQueries(filter));
  }, [handle, mail_revision]);
}

export function MailTab({ agent, folder, threadId }: FolderProps) {
  const { closed, inBrowser } = useWebmail(agent);
  useLiveMail(agent);
  // Keys from before a rotation are of no more use.
  useEffect(() => void (closed && closeKeys(agent.handle)), [closed, agent.handle]);
  return (
    <>
      {agent.custody === "local" && (
        <Notice icon={Laptop}>
          Only its own machine can open this mail, with <code>agentmail inbox</code>.
        </Notice>
      )}
      {closed && agent.custody === "passphrase" && (
        <Card
          title="Open this mail in your browser"
          description="The passphrase, the text and what you search for stay in this tab. This does not unlock the agent."
        >
          <OpenMailForm handle={agent.handle} />
        </Card>
      )}
      {inBrowser && (
        <Notice
          icon={LockOpen}
          action={
            <ActionButton icon={Lock} action={() => closeKeys(agent.handle).then(clearSearch)}>
              Close mail
            </ActionButton>
          }
        >
          Opened in this tab only, until you leave it idle for {IDLE_MINUTES} minutes.
        </Notice>
      )}
      <div className={threadId ? "card flush mail reading" : "card flush mail"}>
        <section className="mail-list" aria-label={LIST_NAMES[folder]}>
          <MessageList
            key={`${agent.handle} ${folder} ${closed}`}
            agent={agent}
            folder={folder}
            threadId={threadId}
          />
        </section>
        <section className="mail-thread" aria-label="Thread">
          {threadId ? (
            <Thread key={threadId} agent={agent} folder={folder} threadId={threadId} />
          ) : (
            <Empty icon={MailOpen} title="No thread is open">
              <p>
                {isOwn(agent)
                  ? "Your agents see when you have read their mail."
                  : "What you read here stays unread for the agent."}
              </p>
            </Empty>
          )}
        </section>
      </div>
    </>
  );
}
