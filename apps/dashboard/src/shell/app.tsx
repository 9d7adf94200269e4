import { CONFIRM_PATH, type SignInState } from "@agentmail/protocol";
import { lazy, Suspense } from "react";
import { Route, Switch, useLocation, useRoute } from "wouter";
import { SessionContext, useSessionQuery } from "../api/index.ts";
import { ConsentPage } from "../oauth/consent-page.tsx";
import { CONSENT_PATH, useReturnToConsent } from "../oauth/pending-consent.ts";
import { HeldDialogs } from "../secrets/held.tsx";
import { Doorway } from "../sign-in/doorway.tsx";
import { JoinPage } from "../sign-in/join-page.tsx";
import { LinkPage } from "../sign-in/link-page.tsx";
import { RecoverPage } from "../sign-in/recover-page.tsx";
import { SignInPage } from "../sign-in/sign-in-page.tsx";
import { SignOutButton } from "../sign-in/sign-out.tsx";
import { Loaded } from "../ui/index.ts";
import { CrashScreen } from "./crash-screen.tsx";
import { isPage, NotFoundPage } from "./not-found.tsx";
import { Shell } from "./shell.tsx";

const ConfirmPage = lazy(async () => ({
  default: (await import("../sign-in/confirm-page.tsx")).ConfirmPage,
}));

function Home({ account }: Pick<SignInState, "account">) {
  const [asksConsent] = useRoute(CONSENT_PATH);
  const [path] = useLocation();
  useReturnToConsent(Boolean(account));
  if (!account) return asksConsent || isPage(path) ? <SignInPage /> : <NotFoundPage />;
  if (!account.suspended && asksConsent) return <ConsentPage key={account.id} accountName={account.name} />;
  if (!account.suspended && path === CONFIRM_PATH)
    return (
      <Suspense>
        <ConfirmPage key={account.id} account={account} />
      </Suspense>
    );
  if (!account.suspended) return <Shell key={account.id} account={account} />;
  return (
    <Doorway
      title="This account is suspended"
      description="Its agents cannot send or read, and their mail is kept. Ask the relay's owner to restore it."
    >
      <SignOutButton>Sign out</SignOutButton>
    </Doorway>
  );
}

export function App() {
  const query = useSessionQuery();
  if (!query.data) {
    return (
      <Doorway title="AgentMail Relay">
        <Loaded query={query}>{() => null}</Loaded>
      </Doorway>
    );
  }
  return (
    <SessionContext value={query.data}>
      {/* A page that stops must not take a secret with it. */}
      <CrashScreen>
        <Switch>
          <Route path="/link" component={LinkPage} />
          <Route path="/join" component={JoinPage} />
          <Route path="/recover" component={RecoverPage} />
          <Route>
            <Home account={query.data.account} />
          </Route>
        </Switch>
      </CrashScreen>
      <HeldDialogs />
    </SessionContext>
  );
}
