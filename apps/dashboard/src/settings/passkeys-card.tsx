import type { SignInMethods } from "@agentmail/protocol";
import { Fingerprint, LifeBuoy } from "lucide-react";
import { useAccountQuery, useSession } from "../api/index.ts";
import { requestSecret } from "../secrets/request-secret.tsx";
import { Badge, Card, counted, Empty, FormButton, Loaded, Row, UseAndAge } from "../ui/index.ts";
import { AddPasskeyButton } from "./add-passkey.tsx";
import { useRecoveryCodesSecret } from "./recovery-codes.tsx";
import { RemoveMethodButton } from "./remove-method.tsx";

type Passkey = SignInMethods["passkeys"][number];

function PasskeyRow({ passkey, all }: { passkey: Passkey; all: Passkey[] }) {
  const { id, name, host } = passkey;
  const elsewhere = host !== new URL(useSession().public_url).hostname;
  const isLast = !elsewhere && all.filter((other) => other.host === host).length === 1;
  return (
    <Row
      icon={Fingerprint}
      title={
        <>
          <bdi>{name}</bdi>
          {elsewhere && <Badge tone="warning">Works only at {host}</Badge>}
        </>
      }
      detail={<UseAndAge {...passkey} />}
    >
      <RemoveMethodButton
        label="Remove"
        name={name}
        title={`Remove “${name}”?`}
        submit="Remove passkey"
        path={`/passkeys/${id}`}
        losing={isLast ? "passkey" : undefined}
      >
        It will no longer sign you in. If it was stolen, also sign out your other browsers.
      </RemoveMethodButton>
    </Row>
  );
}

function RecoveryRow({ left }: { left: number }) {
  const show = useRecoveryCodesSecret();
  return (
    <Row icon={LifeBuoy} title="Recovery codes" detail={`${counted(left, "code")} left`}>
      <FormButton
        label="Make new codes"
        title="Make new recovery codes?"
        submit="Make new codes"
        onSubmit={() =>
          requestSecret({
            path: "/recovery-codes",
            risk: "Your recovery codes may have stopped working, and the new ones have not reached you.",
            remedy: "Make new codes later, and do not rely on the old ones.",
            show,
          })
        }
      >
        <p>The codes that you have now stop working.</p>
      </FormButton>
    </Row>
  );
}

export function PasskeysCard() {
  const query = useAccountQuery<SignInMethods>("/sign-in-methods");
  return (
    <Card
      title="Passkeys"
      description="They sign you in and approve mail, with no password and no outside service."
      action={<AddPasskeyButton />}
    >
      <Loaded query={query}>
        {({ passkeys, recovery_codes_left }) =>
          passkeys.length + recovery_codes_left === 0 ? (
            <Empty icon={Fingerprint} title="No passkeys yet">
              <p>Your first one comes with recovery codes.</p>
            </Empty>
          ) : (
            <ul className="rows">
              {passkeys.map((passkey) => (
                <PasskeyRow key={passkey.id} passkey={passkey} all={passkeys} />
              ))}
              <RecoveryRow left={recovery_codes_left} />
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
