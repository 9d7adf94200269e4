import { Fingerprint, Smartphone, Usb, Vault } from "lucide-react";
import { useIsRecovering } from "../api/index.ts";
import { RecoveryWarning } from "../bridges/recovery-warning.tsx";
import { enrolPasskey, PasskeyObstacle } from "../sign-in/passkeys.tsx";
import { Field, FormButton, Notice, Row } from "../ui/index.ts";
import { useRecoveryCodesSecret } from "./recovery-codes.tsx";

const PLACES = [
  {
    icon: Smartphone,
    name: "Your phone",
    how: "Choose the phone in the prompt and scan its QR code, with Bluetooth on.",
  },
  { icon: Usb, name: "A security key", how: "Plug in a FIDO2 key, such as a YubiKey, and give its PIN." },
  {
    icon: Vault,
    name: "A password manager",
    how: "Its browser extension offers to save the passkey, and syncs it.",
  },
];

export function AddPasskeyButton() {
  const showCodes = useRecoveryCodesSecret();
  return (
    <FormButton
      label="Add a passkey"
      button={{ icon: Fingerprint }}
      title="Add a passkey"
      submit="Create passkey"
      onSubmit={({ name = "" }) => enrolPasskey(name, showCodes)}
    >
      <PasskeyObstacle />
      <RecoveryWarning />
      <p>
        Your browser will ask where to keep it. This computer's fingerprint reader, camera or PIN will do.
        <strong> No sensor? Use any of these:</strong>
      </p>
      <ul className="rows compact boxed">
        {PLACES.map(({ icon, name, how }) => (
          <Row key={name} icon={icon} title={name} detail={how} />
        ))}
      </ul>
      <Field
        name="name"
        label="Name"
        defaultValue="My passkey"
        maxLength={60}
        hint="To tell it from others later."
        required
      />
    </FormButton>
  );
}

export function PasskeyReminder({ needed }: { needed: boolean }) {
  const isRecovering = useIsRecovering();
  if (isRecovering) {
    return (
      <Notice tone="warning" icon={Fingerprint} action={<AddPasskeyButton />}>
        You signed in by recovery. Add a new passkey now, and then remove any that you have lost.
      </Notice>
    );
  }
  if (!needed) return null;
  return (
    <Notice icon={Fingerprint} action={<AddPasskeyButton />}>
      You have no passkey yet. Add one, so that you can sign in again by yourself.
    </Notice>
  );
}
