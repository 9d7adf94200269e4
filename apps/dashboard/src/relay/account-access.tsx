// How the relay's owner lets someone back in, or removes them.
import type { LoginLinkResponse, ManagedAccount } from "@agentmail/protocol";
import { account } from "../api/index.ts";
import { requestSecret } from "../secrets/request-secret.tsx";
import { CodeBlock, counted, Field, FormButton, formatBytes } from "../ui/index.ts";

const makeLink = ({ id, name }: ManagedAccount) =>
  requestSecret<LoginLinkResponse>({
    path: `/relay/accounts/${id}/login-links`,
    risk: "A link may have been made.",
    remedy: "Nobody has seen it, and it ends in 15 minutes.",
    show: ({ url }) => ({
      title: `Sign-in link for ${name}`,
      confirm: "I have copied it",
      content: (
        <>
          <p>It works once, for 15 minutes, and is shown only now.</p>
          <CodeBlock text={url} what="sign-in link" />
        </>
      ),
    }),
  });

export function SignInLinkButton({ member }: { member: ManagedAccount }) {
  const { name, is_owner } = member;
  return (
    <FormButton
      label="Sign-in link"
      button={{ "aria-label": `Sign-in link for ${name}` }}
      title={`Make a sign-in link for ${name}?`}
      submit="Create link"
      onSubmit={() => makeLink(member)}
    >
      <p>
        Whoever opens it is signed in as <bdi>{name}</bdi>
        {is_owner ? "." : ", so give it only to them. Their Activity shows that you made it."}
      </p>
      <p className="hint">
        An account that approves mail with a passkey cannot replace that passkey by a link. That takes a
        recovery code, or <code>agentmail recover</code> and 72 hours.
      </p>
    </FormButton>
  );
}

export function DeleteAccountButton({ member }: { member: ManagedAccount }) {
  const { id, name, agents, mail_bytes } = member;
  return (
    <FormButton
      label="Delete"
      button={{ "aria-label": `Delete ${name}` }}
      title={`Delete ${name}?`}
      submit="Delete for good"
      tone="danger"
      onSubmit={(values) => account("DELETE", `/relay/accounts/${id}`, { name: values.name })}
    >
      <p>
        This cannot be undone. It destroys the account with its {counted(agents, "agent")} and{" "}
        {formatBytes(mail_bytes)} of mail, and ends its keys, bridges and sign-ins at once. Others keep their
        copies of what its agents sent.
      </p>
      <Field name="name" label={`Type ${name} to confirm`} required verbatim />
    </FormButton>
  );
}
