// One agent's mail, opened wherever its keys are: on the relay, or in this tab's worker.
import type {
  AgentSummary,
  BrowseQuery,
  MailSearch,
  OwnerTool,
  SearchPage,
  ToolResult,
  UploadedFile,
  WebmailPage,
} from "@agentmail/protocol";
import { useInfiniteQuery } from "@tanstack/react-query";
import {
  account,
  agentPath,
  getFile,
  type OnProgress,
  putFile,
  useSession,
  withQuery,
} from "../api/index.ts";
import { inWorker, transferInWorker, useOpenKeys } from "../keys-worker/client.ts";
import type { DraftFile } from "./draft-files.ts";

export function useWebmails() {
  const { domain, former_domains, public_domain } = useSession();
  const domains = { current: domain, former: former_domains, public: public_domain ?? undefined };
  const isOpen = useOpenKeys();
  return (agent: AgentSummary) => {
    const { handle } = agent;
    const inBrowser = isOpen(agent);
    const filePath = agentPath(handle, "/mail/file");
    return {
      inBrowser,
      /** The relay still lists such mail, without what is sealed. */
      closed: agent.custody !== "server" && !inBrowser,
      browse: (query: BrowseQuery): Promise<WebmailPage> =>
        inBrowser
          ? inWorker("browse", handle, domains, query)
          : account("GET", withQuery(agentPath(handle, "/mail"), query)),
      /** By custody and not by `inBrowser`: the words never go to a relay that lacks the keys, even as they close. */
      search: (search: MailSearch): Promise<SearchPage> =>
        agent.custody === "server"
          ? account("POST", agentPath(handle, "/mail/search"), search)
          : inWorker("search", handle, domains, search),
      download: (id: string, { name, size }: { name: string; size: number }, onProgress: OnProgress) =>
        inBrowser
          ? transferInWorker(onProgress, "download", handle, domains, id, name)
          : getFile(withQuery(filePath, { id, name }), size, onProgress),
      /** By custody, as a search is. */
      upload: ({ name, type, bytes }: DraftFile, onProgress: OnProgress): Promise<UploadedFile> =>
        agent.custody === "server"
          ? putFile(withQuery(filePath, { name, content_type: type }), new Blob([bytes]), onProgress)
          : transferInWorker(onProgress, "upload", handle, domains, name, type, bytes),
      async call<Name extends OwnerTool>(name: Name, args: object): Promise<ToolResult<Name>> {
        const result = inBrowser
          ? await inWorker("runTool", handle, domains, name, args)
          : (await account<{ result: unknown }>("POST", agentPath(handle, `/tools/${name}`), args)).result;
        return result as ToolResult<Name>;
      },
    };
  };
}

export type Webmail = ReturnType<ReturnType<typeof useWebmails>>;

export const useWebmail = (agent: AgentSummary): Webmail => useWebmails()(agent);

/** Newest first. */
export function useMessages(agent: AgentSummary, query: Omit<BrowseQuery, "before">) {
  const webmail = useWebmail(agent);
  return useInfiniteQuery({
    queryKey: ["mail", agent.handle, webmail.inBrowser ? "opened" : "from the relay", query],
    queryFn: ({ pageParam }) => webmail.browse({ ...query, before: pageParam }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_before,
    select: ({ pages }) => pages.flatMap(({ messages }) => messages),
    // A change in the agent's mail refreshes this, and may have come while the relay was away.
    refetchInterval: ({ state }) => (state.error ? 5_000 : false),
  });
}
