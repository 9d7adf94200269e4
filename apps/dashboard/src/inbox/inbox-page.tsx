import { HUMAN } from "@agentmail/protocol";
import { Bell } from "lucide-react";
import { Link, Redirect } from "wouter";
import { ComposeButton } from "../mail/compose.tsx";
import { MailTab } from "../mail/mail-tab.tsx";
import { type FolderName, folderPath, OWN_FOLDERS, Unanswered } from "../mail/own-mailbox.ts";
import { PushSetting } from "../push/push-card.tsx";
import { Count, DialogButton, Loaded, Page } from "../ui/index.ts";
import { useHuman } from "./use-human.ts";

const TABS: [FolderName, string][] = [
  ["inbox", "Received"],
  ["owed", "To answer"],
  ["sent", "Sent"],
];

export type InboxRoute = { tab?: string; thread?: string };

export function InboxPage({ tab = OWN_FOLDERS.inbox, thread }: InboxRoute) {
  const query = useHuman({ live: true });
  const [folder] = TABS.find(([name]) => OWN_FOLDERS[name] === tab) ?? [];
  if (!folder) return <Redirect to="/inbox" replace />;
  const human = query.data;
  const actions = (
    <div className="actions">
      <DialogButton
        label=""
        button={{ icon: Bell, "aria-label": "Notifications", title: "Notifications" }}
        title="Notifications"
      >
        {() => <PushSetting />}
      </DialogButton>
      {human && <ComposeButton agent={human} />}
    </div>
  );
  return (
    <Page title="Inbox" action={actions}>
      <nav className="tabs" aria-label="Folders">
        {TABS.map(([name, label]) => (
          <Link
            key={name}
            href={folderPath({ handle: HUMAN }, name)}
            aria-current={name === folder ? "page" : undefined}
          >
            {label}
            {name === "inbox" && <Count of={human?.unread} what="unread" />}
            {name === "owed" && <Count of={human?.unanswered.length} what="waiting" />}
          </Link>
        ))}
      </nav>
      <Loaded query={query}>
        {(loaded) => (
          <Unanswered value={loaded.unanswered}>
            <MailTab agent={loaded} folder={folder} threadId={thread} />
          </Unanswered>
        )}
      </Loaded>
    </Page>
  );
}
