import { ArrowLeft, MailX } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Link, useSearchParams } from "wouter";
import { useHistoryState } from "wouter/use-browser-location";
import { TaskButtons } from "../inbox/task-buttons.tsx";
import { Empty, Loaded, More } from "../ui/index.ts";
import { Message } from "./message.tsx";
import type { FolderProps } from "./message-list.tsx";
import { subjectOf } from "./message-state.tsx";
import { folderPath, useMarkRead } from "./own-mailbox.ts";
import { ReplyButtons } from "./reply-buttons.tsx";
import { ReplyForm } from "./reply-form.tsx";
import { useMarkdown } from "./use-markdown.ts";
import { useMessages } from "./webmail.ts";

/** How far back a thread is loaded unasked, to reach the message that was chosen. */
const FURTHEST_BACK = 200;

export function Thread({ agent, folder, threadId }: Required<FolderProps>) {
  const query = useMessages(agent, { folder: "thread", thread_id: threadId, bodies: true, limit: 10 });
  const messages = query.data?.toReversed() ?? [];
  useMarkRead(agent, messages);
  const first = messages.find(({ subject }) => subject !== null) ?? messages[0];
  const subject = first ? subjectOf(first) : "Thread";
  const heading = useRef<HTMLHeadingElement>(null);
  // On a phone the list has just gone, and with it the focus.
  useEffect(() => heading.current?.focus(), []);

  const placeInList = useHistoryState();
  const chosenId = useSearchParams()[0].get("message");
  // A thread has the id of its first message.
  const openedId = chosenId ?? threadId;
  const openedAt = messages.findIndex(({ id }) => id === openedId);
  const { hasNextPage, isFetching, isError, fetchNextPage } = query;
  const liesEarlier = chosenId !== null && openedAt < 0 && hasNextPage && messages.length < FURTHEST_BACK;
  useEffect(() => {
    if (liesEarlier && !isFetching && !isError) void fetchNextPage();
  }, [liesEarlier, isFetching, isError, fetchNextPage]);
  const Markdown = useMarkdown();
  const head = useRef<HTMLDivElement>(null);
  const opened = useRef<HTMLElement>(null);
  const shownId = openedAt < 0 ? null : openedId;
  // Once for each choice: mail that arrives later must not move the page under its reader.
  // Only the parser's arrival repeats it, since that changes every message's height.
  useEffect(() => {
    if (!shownId || !opened.current) return;
    // The head stays in view, and a long subject makes it taller.
    opened.current.style.scrollMarginTop = `${head.current?.offsetHeight}px`;
    opened.current.scrollIntoView({ block: "start" });
  }, [shownId, Markdown]);

  // The reply is to the message that was opened, until the person picks another.
  const [picked, setPicked] = useState<{ id: string; whileOpen: string }>();
  if (picked && picked.whileOpen !== openedId) setPicked(undefined);
  const pick = (id: string) => setPicked({ id, whileOpen: openedId });

  return (
    <>
      <div className="thread-head" ref={head}>
        <Link
          href={folderPath(agent, folder)}
          state={placeInList}
          className="button quiet"
          aria-label={`Back to ${folder === "owed" ? "questions" : folder}`}
        >
          <ArrowLeft />
        </Link>
        <h2 ref={heading} tabIndex={-1}>
          <bdi>{subject}</bdi>
        </h2>
      </div>
      <More query={query} label="Show earlier messages" />
      <Loaded query={query}>
        {() =>
          messages.length === 0 ? (
            <Empty icon={MailX} title="Nothing is left of this thread">
              <p>Its messages were deleted, or have expired.</p>
            </Empty>
          ) : (
            messages.map((message, at) => (
              <Message
                ref={at === openedAt ? opened : null}
                key={message.id}
                agent={agent}
                message={message}
                subject={subject}
                Markdown={Markdown}
              >
                <TaskButtons message={message} />
                <ReplyButtons agent={agent} message={message} onPick={pick} />
              </Message>
            ))
          )
        }
      </Loaded>
      <ReplyForm
        agent={agent}
        threadId={threadId}
        messages={messages}
        answeredId={picked?.id ?? openedId}
        picked={picked}
        onPick={pick}
      />
    </>
  );
}
