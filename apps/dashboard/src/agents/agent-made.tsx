// What New agent shows once the relay has answered.
import type { IssuedApiKey, Pairing } from "@agentmail/protocol";
import { ArrowRight } from "lucide-react";
import { agentPath, codeOf, useSession } from "../api/index.ts";
import { apiKeySecret, Connect, useFirstConnection } from "../keys/connect.tsx";
import { Pair, pairingSecret, usePairedFingerprint } from "../keys/pair.tsx";
import { SecretOnPage } from "../secrets/secret-on-page.tsx";
import { LinkButton, Page } from "../ui/index.ts";

function InboxLink({ handle }: { handle: string }) {
  return (
    <div className="actions">
      <LinkButton href={agentPath(handle)}>
        Open its inbox
        <ArrowRight />
      </LinkButton>
    </div>
  );
}

export function PairingPage({ pairing }: { pairing: Pairing }) {
  const { fingerprint, error } = usePairedFingerprint(pairing);
  const address = `${pairing.handle}@${useSession().domain}`;
  const isSpent = Boolean(fingerprint) || codeOf(error) === "NOT_FOUND";
  return (
    <Page title={`Pair ${address}`} description="The agent exists once a machine has made its keys.">
      <SecretOnPage text={pairing.code} used={isSpent} dialog={pairingSecret(pairing, address)}>
        <Pair pairing={pairing} />
        {fingerprint && <InboxLink handle={pairing.handle} />}
      </SecretOnPage>
    </Page>
  );
}

export function ReadyPage({ issued }: { issued: IssuedApiKey }) {
  const { connected } = useFirstConnection(issued);
  const address = `${issued.handle}@${useSession().domain}`;
  return (
    <Page title={`${address} is ready`} description="Give it to a client, and it has mail.">
      <SecretOnPage text={issued.api_key} used={connected} dialog={apiKeySecret(issued, address)}>
        <Connect issued={issued} />
        <InboxLink handle={issued.handle} />
      </SecretOnPage>
    </Page>
  );
}
