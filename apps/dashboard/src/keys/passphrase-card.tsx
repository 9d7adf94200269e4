import type { AgentDetail } from "@agentmail/protocol";
import { Lock, LockOpen } from "lucide-react";
import { account, agentPath, refresh } from "../api/index.ts";
import { closeKeys, inWorker } from "../keys-worker/client.ts";
import {
  ActionButton,
  Card,
  ConfirmHandle,
  FormButton,
  Row,
  requireHandle,
  Time,
  type Values,
} from "../ui/index.ts";
import { NewPassphraseFields, newPassphraseIn, PassphraseField } from "./passphrase-fields.tsx";

export function UnlockButton({ handle }: { handle: string }) {
  return (
    <FormButton
      label="Unlock"
      button={{ tone: "primary" }}
      title="Unlock for the agent"
      submit="Unlock"
      onSubmit={({ passphrase = "" }) => inWorker("unlockOnRelay", handle, passphrase)}
    >
      <p>
        This browser opens the keys and hands them to the relay, which holds them until the agent has been
        idle for a while. The passphrase stays here, and never passes through a model.
      </p>
      <PassphraseField />
    </FormButton>
  );
}

function LockRow({ agent: { handle, unlocked_until } }: { agent: AgentDetail }) {
  if (unlocked_until) {
    return (
      <Row
        icon={LockOpen}
        title="Unlocked for the agent"
        detail={
          <>
            The relay holds its keys. If it stays idle, they lock at <Time value={unlocked_until} exact />.
          </>
        }
      >
        <ActionButton action={() => account("POST", agentPath(handle, "/keyring/lock")).then(refresh)}>
          Lock now
        </ActionButton>
      </Row>
    );
  }
  return (
    <Row icon={Lock} title="Locked" detail="Mail arrives, but the agent can neither read nor send.">
      <UnlockButton handle={handle} />
    </Row>
  );
}

export function PassphraseCard({ agent }: { agent: AgentDetail }) {
  const { handle } = agent;

  async function startOver(values: Values): Promise<void> {
    const passphrase = newPassphraseIn(values);
    requireHandle(values, handle, "delete its mail");
    await inWorker("startOver", handle, passphrase);
    await closeKeys(handle);
  }

  return (
    <Card
      title="Passphrase"
      description="A lost passphrase is lost mail: nobody can reset it, not even the relay's owner."
    >
      <ul className="rows">
        <LockRow agent={agent} />
        <Row title="Change the passphrase" detail="Its mail stays readable, and the agent is locked.">
          <FormButton
            label="Change"
            button={{ "aria-label": "Change passphrase" }}
            title="Change the passphrase"
            submit="Change passphrase"
            done="Passphrase changed"
            onSubmit={async (values) =>
              inWorker("changePassphrase", handle, values.passphrase ?? "", newPassphraseIn(values))
            }
          >
            <PassphraseField label="Current passphrase" />
            <NewPassphraseFields />
          </FormButton>
        </Row>
        <Row title="Lost it?" detail="Keep the address, and start again with new keys and no mail.">
          <FormButton
            label="Start over"
            title="Start over with new keys?"
            submit="Delete its mail and start over"
            done="It has new keys"
            tone="danger"
            onSubmit={startOver}
          >
            <p>
              All of its mail is deleted. The lost key cannot vouch for the new one, so each correspondent's
              owner has to accept the new fingerprint before they can write to each other again.
            </p>
            <NewPassphraseFields />
            <ConfirmHandle handle={handle} />
          </FormButton>
        </Row>
      </ul>
    </Card>
  );
}
