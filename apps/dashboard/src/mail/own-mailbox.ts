// What differs where the mailbox on screen is the person's own, and not an agent's.
import { type AgentSummary, HUMAN, LIMITS, type WebmailMessage } from "@agentmail/protocol";
import { createContext, useEffect } from "react";
import { account, agentPath, refresh } from "../api/index.ts";

/** Each folder's part in the path of the person's pages. */
export const OWN_FOLDERS = { inbox: "received", owed: "questions", sent: "sent" } as const;
export type FolderName = keyof typeof OWN_FOLDERS;

type Named = Pick<AgentSummary, "handle">;

export const isOwn = ({ handle }: Named) => handle === HUMAN;

export const folderPath = (agent: Named, folder: FolderName) =>
  isOwn(agent) ? `/inbox/${OWN_FOLDERS[folder]}` : agentPath(agent.handle, `/${folder}`);

/** The ids of the questions that wait for the person's answer. Null in an agent's mailbox. */
export const Unanswered = createContext<readonly string[] | null>(null);

/** What is on screen in the person's own mailbox is read. A tab in the background shows nothing. */
export function useMarkRead(agent: Named, messages: readonly WebmailMessage[]): void {
  const unread = isOwn(agent) ? messages.filter(({ read, error }) => !read && !error) : [];
  const ids = unread
    .map(({ id }) => id)
    .slice(0, LIMITS.pageSize)
    .join();
  useEffect(() => {
    if (!ids) return;
    function mark(): void {
      if (document.hidden) return;
      // If it fails, the mail stays listed as unread.
      account("POST", agentPath(HUMAN, "/post/mark"), { ids: ids.split(","), as: "read" }).then(
        refresh,
        () => {},
      );
    }
    mark();
    document.addEventListener("visibilitychange", mark);
    return () => document.removeEventListener("visibilitychange", mark);
  }, [ids]);
}
