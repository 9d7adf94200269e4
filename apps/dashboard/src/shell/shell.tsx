import type { SignInState } from "@agentmail/protocol";
import { Compass, LogOut } from "lucide-react";
import { lazy, Suspense, useEffect, useRef, useState } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { ActivityPage } from "../activity/activity-page.tsx";
import { AgentListPage } from "../agents/agent-list-page.tsx";
import { AgentPage, type AgentRoute } from "../agents/agent-page.tsx";
import { NewAgentPage } from "../agents/new-agent-page.tsx";
import { queryClient, SESSION_KEY, useSession } from "../api/index.ts";
import { AttentionNotices } from "../approvals/attention.tsx";
import { DirectoryPage } from "../directory/directory-page.tsx";
import { InboxPage, type InboxRoute } from "../inbox/inbox-page.tsx";
import { closeAllKeys } from "../keys-worker/client.ts";
import logo from "../logo.svg";
import { handDraftsTo } from "../mail/drafts.ts";
import { useResumedPushes } from "../push/subscription.ts";
import { RelayPage } from "../relay/relay-page.tsx";
import { PasskeyReminder } from "../settings/add-passkey.tsx";
import { SettingsPage } from "../settings/settings-page.tsx";
import { SignOutButton } from "../sign-in/sign-out.tsx";
import { Avatar, Empty, Loading, Notice, Page } from "../ui/index.ts";
import { Navigation } from "./navigation.tsx";

const BridgesPage = lazy(async () => ({
  default: (await import("../bridges/bridges-page.tsx")).BridgesPage,
}));
const ApprovalsPage = lazy(async () => ({
  default: (await import("../approvals/approvals-page.tsx")).ApprovalsPage,
}));
const RequestPage = lazy(async () => ({
  default: (await import("../approvals/request-page.tsx")).RequestPage,
}));
const TogetherPage = lazy(async () => ({
  default: (await import("../approvals/together-page.tsx")).TogetherPage,
}));
const TeamPage = lazy(async () => ({ default: (await import("../team/team-page.tsx")).TeamPage }));

/** Whoever signs in next in this tab must find nothing of this account. */
function forgetAccount(): void {
  closeAllKeys();
  queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== SESSION_KEY });
}

export function Shell({ account }: { account: NonNullable<SignInState["account"]> }) {
  const first = useLocation()[0].split("/")[1] ?? "";
  const { storage_warning } = useSession();
  const main = useRef<HTMLElement>(null);
  const shownFirst = useRef(first);
  // Before any form below reads a draft.
  useState(() => handDraftsTo(account.id));
  useEffect(() => forgetAccount, []);
  useResumedPushes();
  // As a page load would, so that the keyboard and screen readers start at the new content.
  useEffect(() => {
    if (shownFirst.current === first) return;
    shownFirst.current = first;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [first]);

  return (
    <div className="shell">
      <header className="sidebar">
        <a className="button skip" href="#content">
          Skip to content
        </a>
        <Link href="/" className="brand">
          <img src={logo} alt="" width={28} height={28} />
          AgentMail
        </Link>
        <Navigation first={first} isOwner={account.is_owner} />
        <div className="whoami">
          <Avatar name={account.name} />
          <bdi>{account.name}</bdi>
          <SignOutButton tone="quiet" icon={LogOut} aria-label="Sign out" title="Sign out" />
        </div>
      </header>
      <main id="content" ref={main} tabIndex={-1}>
        <PasskeyReminder needed={!account.has_passkey} />
        {storage_warning && <Notice tone="warning">{storage_warning}</Notice>}
        <AttentionNotices />
        <Switch>
          <Route path="/" component={AgentListPage} />
          <Route path="/new" component={NewAgentPage} />
          <Route<AgentRoute> path="/agents/:handle/:tab?/:thread?">
            {(params) => <AgentPage key={params.handle} {...params} />}
          </Route>
          <Route<InboxRoute> path="/inbox/:tab?/:thread?">{(params) => <InboxPage {...params} />}</Route>
          <Route path="/team">
            <Suspense fallback={<Loading />}>
              <TeamPage />
            </Suspense>
          </Route>
          <Route path="/approvals/:id?">
            {({ id }) => (
              <Suspense fallback={<Loading />}>
                {id === undefined ? (
                  <ApprovalsPage />
                ) : id === "together" ? (
                  <TogetherPage />
                ) : (
                  <RequestPage key={id} id={id} />
                )}
              </Suspense>
            )}
          </Route>
          <Route path="/bridges">
            <Suspense fallback={<Loading />}>
              <BridgesPage />
            </Suspense>
          </Route>
          <Route path="/directory" component={DirectoryPage} />
          <Route path="/activity" component={ActivityPage} />
          <Route path="/settings" component={SettingsPage} />
          {account.is_owner && <Route path="/relay" component={RelayPage} />}
          <Route>
            <Page title="Not found">
              <Empty icon={Compass} title="There is no such page">
                <Link href="/">Go to your agents</Link>
              </Empty>
            </Page>
          </Route>
        </Switch>
      </main>
    </div>
  );
}
