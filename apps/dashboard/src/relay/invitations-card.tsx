import type { Invitation } from "@agentmail/protocol";
import { MailPlus, UserPlus } from "lucide-react";
import { account, refresh, useItems, useSession } from "../api/index.ts";
import { requestSecret } from "../secrets/request-secret.tsx";
import { ActionButton, Card, CodeBlock, Empty, Field, FormButton, Row, Rows, When } from "../ui/index.ts";

const PATH = "/relay/invitations";

const invite = (note?: string) =>
  requestSecret<{ url: string }>({
    path: PATH,
    body: { note },
    risk: "The invitation may have been made, but its link has not reached you.",
    remedy: "If it appears under Invitations, withdraw it and make another.",
    show: ({ url }) => ({
      title: "Send them this link",
      content: (
        <>
          <p>It makes one account, within seven days, and is shown only now.</p>
          <CodeBlock text={url} what="invitation link" />
        </>
      ),
      confirm: "I have copied it",
    }),
  });

function InvitationRow({ invitation: { id, note, expires_at } }: { invitation: Invitation }) {
  const name = note ?? "Invitation";
  return (
    <Row icon={MailPlus} title={<bdi>{name}</bdi>} detail={<When label="Expires" value={expires_at} />}>
      <ActionButton
        tone="danger"
        aria-label={`Withdraw ${name}`}
        action={() => account("DELETE", `${PATH}/${id}`).then(refresh)}
      >
        Withdraw
      </ActionButton>
    </Row>
  );
}

export function InvitationsCard() {
  const query = useItems<Invitation>(PATH);
  const open = useSession().signup === "open";
  return (
    <Card
      title="Invitations"
      description={
        open
          ? "Anyone can register here. An invited account has no cap on its agents."
          : "Only people whom you invite can have an account here."
      }
      action={
        <FormButton
          label="Invite"
          button={{ tone: "primary", icon: UserPlus }}
          title="Invite a colleague"
          submit="Create link"
          onSubmit={({ note }) => invite(note)}
        >
          <Field name="note" label="Who it is for" placeholder="Optional" hint="Only you see this." />
        </FormButton>
      }
    >
      <Rows query={query} empty={<Empty icon={MailPlus} title="No open invitations" />}>
        {(invitation) => <InvitationRow key={invitation.id} invitation={invitation} />}
      </Rows>
    </Card>
  );
}
