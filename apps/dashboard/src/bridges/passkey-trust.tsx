// A bridge takes a new passkey only on the word of one that it trusts, never on the relay's.
import { endorsementChallenge } from "@agentmail/approvals";
import { fromBase64 } from "@agentmail/crypto";
import type { BridgeSummary } from "@agentmail/protocol";
import { Fingerprint } from "lucide-react";
import { useState } from "react";
import { account } from "../api/index.ts";
import { PasskeyObstacle, signChallenge } from "../sign-in/passkeys.tsx";
import { Badge, DialogButton, Form, Notice, Row } from "../ui/index.ts";
import { namesOf, type Passkey, trustedBy } from "./use-bridges.ts";

interface TrustProps {
  bridge: BridgeSummary;
  passkeys: Passkey[];
}

function VouchForm({ bridge, onVouched, ...current }: TrustProps & { onVouched(passkeys: Passkey[]): void }) {
  // Holds still, so that the passkeys that are vouched for are the ones that were read.
  const [passkeys] = useState(current.passkeys);
  const trusted = trustedBy(bridge, passkeys);

  async function vouch(): Promise<void> {
    const at = Math.max(Date.now(), bridge.last_vouched + 1);
    const keys = passkeys.map(({ id, public_key }) => ({
      credentialId: id,
      publicKey: fromBase64(public_key),
    }));
    const credential = await signChallenge(
      endorsementChallenge(bridge.handle, at, keys),
      trusted.map(({ id }) => id),
    );
    await account("POST", `/bridges/${bridge.handle}/passkeys`, { at, credential });
    onVouched(passkeys);
  }
  return (
    <Form submit="Vouch for these" icon={Fingerprint} onSubmit={vouch}>
      <PasskeyObstacle />
      <p>
        Each of these will be able to approve real mail through “<bdi>{bridge.name}</bdi>”. Go on only if all
        of them are yours.
      </p>
      <ul className="rows compact boxed">
        {passkeys.map((passkey) => (
          <Row
            key={passkey.id}
            icon={Fingerprint}
            title={
              <>
                <bdi>{passkey.name}</bdi>
                {trusted.includes(passkey) ? (
                  <Badge tone="good">Trusted</Badge>
                ) : (
                  <Badge tone="accent">New</Badge>
                )}
              </>
            }
          />
        ))}
      </ul>
      <p className="hint">Your browser will ask for a trusted one.</p>
    </Form>
  );
}

export function PasskeyTrust({ bridge, passkeys }: TrustProps) {
  const [vouched, setVouched] = useState<Passkey[]>([]);
  const trusted = trustedBy(bridge, passkeys);
  const strangers = passkeys.filter((passkey) => !trusted.includes(passkey));
  if (trusted.length === 0) {
    return (
      <Notice tone="warning" icon={Fingerprint}>
        It trusts none of your passkeys, so nothing can be approved for it. Revoke it, add a bridge, and pair
        the same machine again, which keeps its mail accounts and grants.
      </Notice>
    );
  }
  if (strangers.length === 0) return null;
  const isOnItsWay = strangers.every((stranger) => vouched.some(({ id }) => id === stranger.id));
  const button = (
    <DialogButton
      label="Vouch"
      button={{ "aria-label": `Vouch to ${bridge.name}` }}
      title="Vouch for your passkeys"
    >
      {(close) => (
        <VouchForm
          bridge={bridge}
          passkeys={passkeys}
          onVouched={(shown) => {
            setVouched(shown);
            close();
          }}
        />
      )}
    </DialogButton>
  );
  return (
    <Notice icon={Fingerprint} action={!isOnItsWay && button}>
      <span role="status">
        {isOnItsWay
          ? `You have vouched for ${namesOf(strangers)}. The bridge takes that up at its next check-in, within 30 seconds while it runs.`
          : `It does not trust ${namesOf(strangers)} yet, which cannot approve its requests until you vouch with a passkey that it trusts.`}
      </span>
    </Notice>
  );
}
