import { type AgentDetail, MailError, type MailSearch } from "@agentmail/protocol";
import { SearchX } from "lucide-react";
import { Button, counted, Empty, ErrorText, More, Notice } from "../ui/index.ts";
import { type Listing, MessageRows } from "./message-rows.tsx";
import { clearSearch, type Search } from "./place.ts";
import { PAGE_ROWS, useDepth } from "./use-depth.ts";
import { useSearch } from "./use-search.ts";

export const ClearSearch = () => <Button onClick={clearSearch}>Clear search</Button>;

function progressOf(found: number, searched: number, state: "running" | "paused" | "done"): string {
  if (state === "running" && searched === 0) return "Searching…";
  if (state === "done") return `${counted(found, "message")} found`;
  const sofar = `${found.toLocaleString()} found in the newest ${counted(searched, "message")}`;
  return state === "running" ? `Searching… ${sofar}` : sofar;
}

interface Props extends Listing {
  agent: AgentDetail;
  folder: MailSearch["folder"];
  search: Search;
}

export function SearchResults({ agent, folder, search, ...listing }: Props) {
  const { query, isOutdated } = useSearch(agent, { ...search, folder, limit: PAGE_ROWS });
  const { data, error, isFetching } = query;
  const { messages = [], searched = 0, unreadable = 0 } = data ?? {};
  const older = useDepth(query, messages);
  if (error instanceof MailError && error.code === "VALIDATION_ERROR") {
    return (
      <div className="mail-found">
        <ErrorText>{error.message.replace(/^"\w+"/, "The search")}</ErrorText>
        <ClearSearch />
      </div>
    );
  }
  const isRunning = older.isFetchingNextPage || (!data && !error);
  const state = isRunning ? "running" : older.hasNextPage ? "paused" : "done";
  const again = (label: string, run: () => unknown) => (
    <Button busy={isFetching} onClick={run}>
      {label}
    </Button>
  );
  return (
    <>
      <div className="mail-found">
        <p role="status">{(data || isRunning) && progressOf(messages.length, searched, state)}</p>
        <ClearSearch />
        {error && (
          <div role="alert">
            <Notice
              tone="warning"
              action={again(
                "Try again",
                query.isFetchNextPageError ? older.fetchNextPage : () => query.refetch(),
              )}
            >
              The search did not finish. {error.message}
            </Notice>
          </div>
        )}
        {isOutdated && !isRunning && !error && (
          <Notice action={again("Search again", () => query.refetch())}>
            The mail has changed since this search.
          </Notice>
        )}
        {unreadable > 0 && (
          <Notice tone="warning">{counted(unreadable, "message")} could not be opened to be searched.</Notice>
        )}
      </div>
      {messages.length > 0 && <MessageRows messages={messages} isGrowing={isRunning} {...listing} />}
      {messages.length > 0 && <More query={older} label="Show older" />}
      {messages.length === 0 && state === "done" && !error && (
        <Empty icon={SearchX} title={folder === "inbox" ? "No match in the inbox" : "No match in sent mail"}>
          <p>
            A message must fit every word and filter. Words are looked for in subjects, texts and file names.
          </p>
        </Empty>
      )}
    </>
  );
}
