import type { SignInMethods } from "@agentmail/protocol";
import { Link2 } from "lucide-react";
import { account, useAccountQuery, useSession } from "../api/index.ts";
import { linkProvider, ProviderOutcome } from "../sign-in/provider.tsx";
import { ActionButton, Card, Empty, Field, FormButton, Row, Rows } from "../ui/index.ts";
import { RemoveMethodButton } from "./remove-method.tsx";

export function IdentitiesCard() {
  const { provider, takes_jwt } = useSession();
  const query = useAccountQuery<SignInMethods>("/sign-in-methods");
  if (!provider && !takes_jwt && !query.data?.identities.length) return null;
  const isLast = query.data?.identities.filter(({ signs_in }) => signs_in).length === 1;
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
      <Rows
        query={{ ...query, data: query.data?.identities }}
        empty={<Empty icon={Link2} title="None is linked" />}
      >
        {({ id, label, issuer, signs_in }) => (
          <Row key={id} icon={Link2} title={<bdi>{label}</bdi>} detail={issuer}>
            <RemoveMethodButton
              label="Unlink"
              name={label}
              title={`Unlink ${label}?`}
              submit="Unlink"
              path={`/identities/${id}`}
              losing={signs_in && isLast ? "provider" : undefined}
            >
              It will no longer sign you in.
            </RemoveMethodButton>
          </Row>
        )}
      </Rows>
    </Card>
  );
}
