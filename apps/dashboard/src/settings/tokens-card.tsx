import type { IssuedToken, TokenSummary } from "@agentmail/protocol";
import { KeyRound, Plus } from "lucide-react";
import { account, useItems } from "../api/index.ts";
import { endAfter, LifeField, UseAndEnd } from "../keys/terms-fields.tsx";
import { requestSecret } from "../secrets/request-secret.tsx";
import type { Secret } from "../secrets/secret-dialog.tsx";
import { Card, CodeBlock, Empty, Field, FormButton, Row, Rows } from "../ui/index.ts";

const show = ({ token }: IssuedToken): Secret => ({
  title: "Account token",
  content: (
    <>
      <p>It is shown only this once. Keep it on your server: it can make a key for any of your agents.</p>
      <CodeBlock text={token} what="account token" />
    </>
  ),
});

function TokenRow({ token }: { token: TokenSummary }) {
  const { id, name, hint } = token;
  return (
    <Row
      icon={KeyRound}
      title={
        <>
          <bdi>{name}</bdi>
          <code>am_acct_…{hint}</code>
        </>
      }
      detail={<UseAndEnd {...token} />}
    >
      <FormButton
        label="Revoke"
        button={{ "aria-label": `Revoke ${name}` }}
        title={`Revoke “${name}”?`}
        submit="Revoke token"
        tone="danger"
        onSubmit={() => account("DELETE", `/tokens/${id}`)}
      >
        <p>
          It is refused from its next call on. The agents, keys and webhooks that it made stay, and Activity
          lists them.
        </p>
      </FormButton>
    </Row>
  );
}

export function TokensCard() {
  const tokens = useItems<TokenSummary>("/tokens", { live: true });
  return (
    <Card
      title="Account tokens"
      description="With one, a program makes and manages your agents, and follows their events."
      action={
        <FormButton
          label="New token"
          button={{ icon: Plus }}
          title="New account token"
          submit="Create token"
          onSubmit={({ name, expires_at }) =>
            requestSecret<IssuedToken>({
              path: "/tokens",
              body: { name, expires_at: endAfter(expires_at) },
              risk: `The token “${name}” may have been made, but has not reached you.`,
              remedy: "If it appears under Account tokens, revoke it and make another.",
              show,
            })
          }
        >
          <Field name="name" label="Name" placeholder="Such as help desk" required />
          <LifeField />
        </FormButton>
      }
    >
      <Rows query={tokens} empty={<Empty icon={KeyRound} title="No tokens" />}>
        {(token) => <TokenRow key={token.id} token={token} />}
      </Rows>
    </Card>
  );
}
