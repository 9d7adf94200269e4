import { type AgentDetail, HUMAN } from "@agentmail/protocol";
import { Bot } from "lucide-react";
import { Link, Redirect } from "wouter";
import { agentPath, codeOf, useAccountQuery } from "../api/index.ts";
import { ContactsTab } from "../contacts/contacts-tab.tsx";
import { ApiKeysCard } from "../keys/api-keys-card.tsx";
import { KeyPairCard } from "../keys/key-pair-card.tsx";
import { LocalKeysCard } from "../keys/local-keys-card.tsx";
import { PassphraseCard } from "../keys/passphrase-card.tsx";
import { ComposeButton } from "../mail/compose.tsx";
import { MailTab } from "../mail/mail-tab.tsx";
import { ConnectedAppsCard } from "../oauth/connected-apps-card.tsx";
import { Avatar, CopyButton, Count, DocumentTitle, Empty, Loaded, Page } from "../ui/index.ts";
import { WebhookTab } from "../webhooks/webhook-tab.tsx";
import { AgentSettingsTab } from "./agent-settings-tab.tsx";
import { LoopNotice } from "./loop-notice.tsx";
import { RefusalNotice } from "./refusal-notice.tsx";
import { AgentBadges, LastSeen } from "./status.tsx";

const TABS = {
  inbox: "Inbox",
  sent: "Sent",
  keys: "Keys",
  contacts: "Contacts",
  webhook: "Webhook",
  settings: "Settings",
};
type Tab = keyof typeof TABS;

function TabContent({ agent, tab, thread }: { agent: AgentDetail; tab: Tab; thread?: string }) {
  if (tab === "contacts") return <ContactsTab agent={agent} />;
  if (tab === "webhook") return <WebhookTab agent={agent} />;
  if (tab === "settings") return <AgentSettingsTab agent={agent} />;
  if (tab !== "keys") return <MailTab agent={agent} folder={tab} threadId={thread} />;
  return (
    <>
      <ApiKeysCard agent={agent} />
      <ConnectedAppsCard agent={agent} />
      {agent.custody === "passphrase" && <PassphraseCard agent={agent} />}
      {agent.custody === "local" ? <LocalKeysCard agent={agent} /> : <KeyPairCard agent={agent} />}
    </>
  );
}

export type AgentRoute = { handle: string; tab?: string; thread?: string };

export function AgentPage({ handle, tab = "inbox", thread }: AgentRoute) {
  const query = useAccountQuery<AgentDetail>(agentPath(handle), { live: true });
  if (handle === HUMAN) return <Redirect to="/inbox" replace />;
  if (!Object.hasOwn(TABS, tab)) return <Redirect to={agentPath(handle)} replace />;
  if (codeOf(query.error) === "NOT_FOUND") {
    return (
      <Page title="Not found">
        <Empty icon={Bot} title="There is no such agent here">
          <p>It may have been deleted.</p>
          <Link href="/">Go to your agents</Link>
        </Empty>
      </Page>
    );
  }
  const agent = query.data;
  return (
    <>
      <DocumentTitle title={`${TABS[tab as Tab]} · ${handle}`} />
      <header className="page-head agent-head">
        <Avatar name={handle} />
        <div>
          <div className="row-title">
            <h1>
              <bdi>{agent?.display_name ?? handle}</bdi>
            </h1>
            {agent && <AgentBadges agent={agent} unlocked={agent.unlocked_until !== null} />}
          </div>
          <p className="dotted">
            {agent && (
              <>
                <span className="address">
                  {agent.address}
                  <CopyButton text={agent.address} what="address" />
                </span>
                <LastSeen agent={agent} />
              </>
            )}
          </p>
        </div>
        {agent && agent.custody !== "local" && <ComposeButton agent={agent} />}
      </header>
      {agent && <LoopNotice agent={agent} />}
      {agent && <RefusalNotice agent={agent} />}
      <nav className="tabs" aria-label="Agent">
        {Object.entries(TABS).map(([name, label]) => (
          <Link
            key={name}
            href={agentPath(handle, `/${name}`)}
            aria-current={name === tab ? "page" : undefined}
          >
            {label}
            {name === "inbox" && <Count of={agent?.unread} what="unread" />}
          </Link>
        ))}
      </nav>
      <Loaded query={query}>
        {(loaded) => <TabContent agent={loaded} tab={tab as Tab} thread={thread} />}
      </Loaded>
    </>
  );
}
