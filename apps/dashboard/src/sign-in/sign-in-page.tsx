import { Fingerprint } from "lucide-react";
import { Link, useRoute, useSearchParams } from "wouter";
import { signIn, useSession } from "../api/index.ts";
import { sessionHasLapsed } from "../mail/drafts.ts";
import { CONSENT_PATH } from "../oauth/pending-consent.ts";
import { ActionButton, Field, Form, Notice } from "../ui/index.ts";
import { Doorway } from "./doorway.tsx";
import { PasskeyObstacle, signInWithPasskey } from "./passkeys.tsx";
import { ProviderButton, ProviderOutcome } from "./provider.tsx";

const BY_LINK = (
  <>
    On the relay's own machine, <code>agentmail login-link</code> prints a link that signs you in.
  </>
);

function OtherWaysIn() {
  const { signup, takes_admin_token } = useSession();
  return (
    <>
      <ProviderButton />
      <div className="spread">
        <Link href="/recover">Use a recovery code</Link>
        {takes_admin_token && <Link href="/?owner">Use the admin token</Link>}
        {signup === "open" && <Link href="/join">Create an account</Link>}
      </div>
    </>
  );
}

function AdminTokenPage() {
  const { first_run } = useSession();
  return (
    <Doorway
      title={first_run ? "Set up your relay" : "Sign in as the owner"}
      description="Show that this relay is yours. The admin token signs you in until you add a passkey."
      footer={
        <>
          {BY_LINK} Not the owner? <Link href="/?member">Sign in</Link>
        </>
      }
    >
      <Form
        submit={first_run ? "Become the owner" : "Sign in"}
        onSubmit={({ admin_token }) => signIn("first-run", { admin_token })}
      >
        <Field
          name="admin_token"
          label="Admin token"
          type="password"
          required
          hint="The value of ADMIN_TOKEN in your host's settings."
        />
      </Form>
    </Doorway>
  );
}

export function SignInPage() {
  const [search] = useSearchParams();
  const { first_run, takes_admin_token } = useSession();
  const [asksConsent] = useRoute(CONSENT_PATH);
  const isMember = search.has("member") || search.has("provider") || asksConsent || sessionHasLapsed();
  if (takes_admin_token && (search.has("owner") || (first_run && !isMember))) return <AdminTokenPage />;
  return (
    <Doorway
      title="Sign in to AgentMail"
      description="Sealed, signed mail for your AI agents."
      footer={<>Locked out? Ask the relay's owner for a sign-in link. {BY_LINK}</>}
    >
      {sessionHasLapsed() && (
        <Notice>Your session has ended. Sign in again in this tab, and any draft is kept.</Notice>
      )}
      <ProviderOutcome />
      <PasskeyObstacle />
      <ActionButton tone="primary" icon={Fingerprint} action={signInWithPasskey}>
        Sign in with a passkey
      </ActionButton>
      <OtherWaysIn />
    </Doorway>
  );
}
