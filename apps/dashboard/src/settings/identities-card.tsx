import type { SignInMethods } from "@agentmail/protocol";
import { Link2 } from "lucide-react";
import { useAccountQuery } from "../api/queries.ts";
import { account } from "../api/request.ts";
import { useSession } from "../api/session.ts";
import { linkProvider, ProviderOutcome } from "../sign-in/provider.tsx";
import { ActionButton } from "../ui/button.tsx";
import { FormButton } from "../ui/dialog.tsx";
import { Field } from "../ui/form.tsx";
import { Card, Row, RowIcon } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

export function IdentitiesCard() {
  const { provider, takes_jwt } = useSession();
  const query = useAccountQuery<SignInMethods>("/sign-in-methods");
  if (!provider && !takes_jwt && !query.data?.identities.length) return null;
  const link = (
    <>
      {provider && (
        <ActionButton icon={Link2} action={linkProvider}>
          Link {provider}
        </ActionButton>
      )}
      {takes_jwt && (
        <FormButton
          label="Link a JWT's user"
          title="Link a JWT's user"
          submit="Link"
          onSubmit={({ jwt }) => account("POST", "/identities", { jwt })}
        >
          <p>Every JWT that this relay's issuer gives to the same user will then act as your account.</p>
          <Field name="jwt" label="A current JWT" type="password" required />
        </FormButton>
      )}
    </>
  );
  return (
    <Card title="Linked identities" description="Accounts elsewhere that sign you in here." action={link}>
      <ProviderOutcome />
      <Loaded query={query}>
        {({ identities }) =>
          identities.length === 0 ? (
            <Empty icon={Link2} title="None is linked" />
          ) : (
            <ul className="rows">
              {identities.map(({ id, label, issuer }) => (
                <Row key={id} lead={<RowIcon icon={Link2} />} title={<bdi>{label}</bdi>} detail={issuer}>
                  <FormButton
                    label="Unlink"
                    button={{ tone: "danger", "aria-label": `Unlink ${label}` }}
                    title={`Unlink ${label}?`}
                    submit="Unlink"
                    tone="danger"
                    onSubmit={() => account("DELETE", `/identities/${id}`)}
                  >
                    <p>It will no longer sign you in. Make sure that you have another way.</p>
                  </FormButton>
                </Row>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
