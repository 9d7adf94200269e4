import type { ManagedAccount, RelayOverview } from "@agentmail/protocol";
import { SearchX } from "lucide-react";
import { account, useAccountQuery, useSession } from "../api/index.ts";
import {
  Avatar,
  Badge,
  Card,
  counted,
  DialogButton,
  Empty,
  FormButton,
  formatBytes,
  Loaded,
  Page,
  Row,
  Rows,
  SearchBox,
  useSearchedList,
  When,
} from "../ui/index.ts";
import { DeleteAccountButton, SignInLinkButton } from "./account-access.tsx";
import { InvitationsCard } from "./invitations-card.tsx";
import { Limits } from "./limits.tsx";
import { PeersCard } from "./peers-card.tsx";

function Figures({ overview }: { overview: RelayOverview }) {
  const figures = {
    Accounts: overview.accounts.toLocaleString(),
    Agents: overview.agents.toLocaleString(),
    "Mail in mailboxes": formatBytes(overview.mail_bytes),
    "Database on disk": formatBytes(overview.database_bytes),
  };
  return (
    <dl className="figures">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name} className="card">
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function AccountRow({ member }: { member: ManagedAccount }) {
  const { id, name, is_owner, suspended, agents, agent_limit, last_sign_in_at } = member;
  const verb = suspended ? "Restore" : "Suspend";
  const tone = suspended ? undefined : "danger";
  return (
    <Row
      lead={<Avatar name={name} />}
      title={
        <>
          <bdi>{name}</bdi>
          {is_owner && <Badge>You</Badge>}
          {suspended && <Badge tone="bad">Suspended</Badge>}
        </>
      }
      detail={
        <span className="dotted">
          <span>
            {agent_limit === null
              ? counted(agents, "agent")
              : `${agents} of ${counted(agent_limit, "agent")}`}
          </span>
          <span>{formatBytes(member.mail_bytes)} of mail</span>
          <When label="Signed in" value={last_sign_in_at} never="Never signed in" />
        </span>
      }
    >
      <DialogButton
        label="Limits"
        button={{ "aria-label": `Limits of ${name}` }}
        title={`Limits of ${name}`}
        wide
      >
        {() => <Limits member={member} />}
      </DialogButton>
      {!suspended && <SignInLinkButton member={member} />}
      {!is_owner && (
        <FormButton
          label={verb}
          button={{ "aria-label": `${verb} ${name}` }}
          title={`${verb} ${name}?`}
          submit={`${verb} account`}
          tone={tone}
          onSubmit={() => account("PUT", `/relay/accounts/${id}/suspension`, { suspended: !suspended })}
        >
          <p>
            {suspended
              ? "They can sign in again, and their agents' keys work again."
              : "They are shut out at once, and their agents can neither send nor read. Nothing is deleted."}
          </p>
        </FormButton>
      )}
      {!is_owner && <DeleteAccountButton member={member} />}
    </Row>
  );
}

export function RelayPage() {
  const { public_url, version } = useSession();
  const overview = useAccountQuery<RelayOverview>("/relay");
  const { list, onText } = useSearchedList<ManagedAccount>("/relay/accounts");
  return (
    <Page title="Relay" description={`${public_url}, version ${version}. Only you see this page.`}>
      <Loaded query={overview}>{(loaded) => <Figures overview={loaded} />}</Loaded>
      <Card
        title="Accounts"
        description="This page shows their use, and none of their mail."
        action={<SearchBox label="Search accounts" onText={onText} />}
      >
        <Rows query={list} empty={<Empty icon={SearchX} title="No account matches" />}>
          {(member) => <AccountRow key={member.id} member={member} />}
        </Rows>
      </Card>
      <InvitationsCard />
      <PeersCard />
    </Page>
  );
}
