import type { AgentDetail, AgentSummary } from "@agentmail/protocol";
import { CircleCheck, Inbox, Lock, Send } from "lucide-react";
import { refresh } from "../api/index.ts";
import { ActionButton, Empty, Loaded, More } from "../ui/index.ts";
import { type Listing, MessageRows } from "./message-rows.tsx";
import { type FolderName, folderPath, isOwn } from "./own-mailbox.ts";
import { activeSearch, usePlace } from "./place.ts";
import { SearchForm } from "./search-form.tsx";
import { ClearSearch, SearchResults } from "./search-results.tsx";
import { sendTestMessage } from "./test-message.ts";
import { PAGE_ROWS, useDepth } from "./use-depth.ts";
import { useMessages, useWebmail } from "./webmail.ts";

export interface FolderProps {
  agent: AgentDetail;
  folder: FolderName;
  /** The thread that is open. */
  threadId?: string;
}

const OWN_EMPTY = {
  inbox: (
    <Empty icon={Inbox} title="No mail yet">
      <p>
        Your agents reach you here. Tell one: “If you are stuck, send a question to human with AgentMail.”
      </p>
    </Empty>
  ),
  owed: <Empty icon={CircleCheck} title="No agent waits for your answer" />,
  sent: (
    <Empty icon={Send} title="Nothing sent yet">
      <p>Your agents can tell that what you write here comes from you.</p>
    </Empty>
  ),
};

function EmptyFolder({ agent, folder }: { agent: AgentSummary; folder: FolderName }) {
  if (isOwn(agent)) return OWN_EMPTY[folder];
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

function WholeFolder({ agent, folder, ...listing }: Listing & { agent: AgentSummary; folder: FolderName }) {
  const query = useMessages(agent, { folder, bodies: false, previews: true, limit: PAGE_ROWS });
  const older = useDepth(query, query.data);
  return (
    <>
      <Loaded query={query}>
        {(messages) =>
          messages.length === 0 ? (
            <EmptyFolder agent={agent} folder={folder} />
          ) : (
            <MessageRows messages={messages} isGrowing={older.isFetchingNextPage} {...listing} />
          )
        }
      </Loaded>
      <More query={older} label="Show older" />
    </>
  );
}

export function MessageList({ agent, folder, threadId }: FolderProps) {
  const { closed } = useWebmail(agent);
  const search = activeSearch(usePlace());
  const awaitsPassphrase = closed && agent.custody === "passphrase";
  const list = { agent, threadId, awaitsPassphrase, path: folderPath(agent, folder) };
  if (folder === "owed") return <WholeFolder {...list} folder={folder} />;
  if (closed && search) {
    return (
      <Empty icon={Lock} title="Open this mail to go on with your search">
        <ClearSearch />
      </Empty>
    );
  }
  return (
    <>
      {!closed && <SearchForm folder={folder} />}
      {search ? (
        <SearchResults {...list} folder={folder} search={search} />
      ) : (
        <WholeFolder {...list} folder={folder} />
      )}
    </>
  );
}
