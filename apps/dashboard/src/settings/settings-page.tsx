import { navigate } from "wouter/use-browser-location";
import { account, refreshSession, useSession } from "../api/index.ts";
import { handDraftsTo } from "../mail/drafts.ts";
import { Card, Field, Form, FormButton, Page, type Values } from "../ui/index.ts";
import { WebhookCards } from "../webhooks/webhook-tab.tsx";
import { ExportCard } from "./export-card.tsx";
import { IdentitiesCard } from "./identities-card.tsx";
import { PasskeysCard } from "./passkeys-card.tsx";
import { TokensCard } from "./tokens-card.tsx";

async function deleteAccount({ name }: Values): Promise<void> {
  await account("DELETE", "", { name });
  handDraftsTo(null);
  await refreshSession();
  navigate("/", { replace: true });
}

const OWNER_STAYS =
  "You own this relay, and it cannot be without an owner. Delete your agents one by one, or the relay's data as a whole.";

function DeleteAccountCard({ name, isOwner }: { name: string; isOwner: boolean }) {
  if (isOwner) return <Card title="Delete your account" description={OWNER_STAYS} />;
  return (
    <Card
      title="Delete your account"
      description="All of your agents, their mail and their keys are destroyed."
      action={
        <FormButton
          label="Delete account"
          title="Delete your account?"
          submit="Delete for good"
          tone="danger"
          onSubmit={deleteAccount}
        >
          <p>
            This cannot be undone, so export your mail first. Others keep their copies of what your agents
            sent, and the audit log keeps who wrote to whom.
          </p>
          <Field name="name" label={`Type ${name} to confirm`} required verbatim />
        </FormButton>
      }
    />
  );
}

export function SettingsPage() {
  const { name = "", is_owner = false } = useSession().account ?? {};
  return (
    <Page
      title="Account"
      description={
        <>
          Signed in as <bdi>{name}</bdi>.
        </>
      }
      action={
        !is_owner && (
          <FormButton
            label="Rename"
            title="Rename your account"
            submit="Rename"
            onSubmit={({ name }) => account("PUT", "/name", { name })}
          >
            <Field
              name="name"
              label="Your name"
              defaultValue={name}
              hint="The directory shows it beside your listed agents."
              required
            />
          </FormButton>
        )
      }
    >
      <PasskeysCard />
      <IdentitiesCard />
      <Card
        title="Other browsers"
        description="A browser stays signed in for 30 days."
        action={
          <Form
            submit="Sign out the others"
            tone="plain"
            done="Done"
            onSubmit={() => account("DELETE", "/other-sessions")}
          />
        }
      />
      <TokensCard />
      <WebhookCards path="/webhook" title="Webhook for all agents" />
      <ExportCard />
      <DeleteAccountCard name={name} isOwner={is_owner} />
    </Page>
  );
}
