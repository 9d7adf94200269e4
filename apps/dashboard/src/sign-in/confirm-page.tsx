import { type Confirmation, checkCodeOf, type SignInState } from "@agentmail/protocol";
import { Fingerprint } from "lucide-react";
import { useState } from "react";
import { account, refreshSession } from "../api/index.ts";
import { RecoveryWarning } from "../bridges/recovery-warning.tsx";
import { useRecoveryCodesSecret } from "../settings/recovery-codes.tsx";
import { ActionButton, ErrorText, LinkButton, Notice } from "../ui/index.ts";
import { Doorway } from "./doorway.tsx";
import { enrolPasskey, PasskeyObstacle } from "./passkeys.tsx";
import { SignOutButton } from "./sign-out.tsx";

type Account = NonNullable<SignInState["account"]>;

function readConfirmation(): Confirmation | undefined {
  const {
    kind,
    hash = "",
    until = "",
    account,
    handle,
    hint,
    name,
  } = Object.fromEntries(new URLSearchParams(location.search));
  if (!/^[0-9a-f]{64}$/.test(hash) || !/^\d+$/.test(until)) return undefined;
  if (kind === "agent" && handle && hint) return { kind, hash, until, account, handle, hint };
  return kind === "bridge" && name ? { kind, hash, until, account, name } : undefined;
}

const isMeant = ({ id, name, is_owner }: Account, wanted?: string) =>
  wanted === undefined ? is_owner : [id, name.toLowerCase()].includes(wanted.toLowerCase());

function Wish({ asked }: { asked: Confirmation }) {
  if (asked.kind === "agent")
    return (
      <p>
        A command asks to add the agent{" "}
        <strong>
          <bdi>{asked.handle}</bdi>
        </strong>{" "}
        to your account, and to hold its key.
      </p>
    );
  return (
    <p>
      A command asks to add the bridge{" "}
      <strong>
        <bdi>{asked.name}</bdi>
      </strong>
      , which joins your e-mail to your agents. It will send only what you approve with your passkey.
    </p>
  );
}

function Decision({ asked, hasPasskey }: { asked: Confirmation; hasPasskey: boolean }) {
  const showCodes = useRecoveryCodesSecret();
  const [isDone, setDone] = useState(false);

  async function confirm(): Promise<void> {
    if (Date.now() > Number(asked.until)) throw new Error("The command has stopped waiting. Run it again.");
    if (!hasPasskey) await enrolPasskey("My passkey", showCodes).finally(refreshSession);
    const { kind, until: _until, account: _account, ...body } = asked;
    await account("POST", `/confirmations/${kind}`, body);
    setDone(true);
  }

  if (isDone)
    return (
      <>
        <p role="status">Confirmed. Go back to the terminal.</p>
        <LinkButton href="/">Open the dashboard</LinkButton>
      </>
    );
  return (
    <>
      <Wish asked={asked} />
      <Notice tone="warning">
        Go on only if you have just run that command, and your terminal shows{" "}
        <strong>{checkCodeOf(asked.hash)}</strong>.
      </Notice>
      <PasskeyObstacle />
      {!hasPasskey && <RecoveryWarning />}
      <ActionButton tone="primary" icon={Fingerprint} action={confirm}>
        {hasPasskey ? "Confirm" : "Create a passkey and confirm"}
      </ActionButton>
    </>
  );
}

export function ConfirmPage({ account: signedIn }: { account: Account }) {
  const asked = readConfirmation();
  if (!asked)
    return (
      <Doorway title="This link is not whole">
        <ErrorText>Copy all of it from the terminal.</ErrorText>
      </Doorway>
    );
  return (
    <Doorway title={asked.kind === "agent" ? "Add an agent" : "Add a bridge"}>
      <div className="signed-in-as">
        <span>
          Signed in as <bdi>{signedIn.name}</bdi>
        </span>
        <SignOutButton page={location.pathname + location.search}>Switch account</SignOutButton>
      </div>
      {isMeant(signedIn, asked.account) ? (
        <Decision asked={asked} hasPasskey={signedIn.has_passkey} />
      ) : (
        <ErrorText>
          The command is for the account <bdi>{asked.account ?? "of the relay's owner"}</bdi>. Switch to it.
        </ErrorText>
      )}
    </Doorway>
  );
}
