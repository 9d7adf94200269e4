import { countCharacters, fieldError, LIMITS } from "@agentmail/protocol";
import { Field, Notice, type Values } from "../ui/index.ts";

export function PassphraseField({ label = "Passphrase" }: { label?: string }) {
  return <Field name="passphrase" label={label} type="password" autoComplete="current-password" required />;
}

export function NewPassphraseFields() {
  const input = { type: "password", autoComplete: "new-password", required: true };
  return (
    <>
      <Notice tone="warning">
        <strong>A lost passphrase is lost mail.</strong> It never reaches the relay, so nobody can reset it or
        recover what it guards. Keep it in a password manager.
      </Notice>
      <Field
        name="new_passphrase"
        label="New passphrase"
        hint={`At least ${LIMITS.shortestPassphrase} characters. Five random words are good.`}
        {...input}
      />
      <Field name="repeated" label="Repeat it" {...input} />
    </>
  );
}

/** The relay never sees it, so it can be checked only here. */
export function newPassphraseIn({ new_passphrase: passphrase = "", repeated }: Values): string {
  const length = countCharacters(passphrase);
  if (length < LIMITS.shortestPassphrase || length > LIMITS.passphraseCharacters) {
    throw fieldError(
      "new_passphrase",
      `This has ${length} characters. Use ${LIMITS.shortestPassphrase} to ${LIMITS.passphraseCharacters}.`,
    );
  }
  if (repeated !== passphrase) throw fieldError("repeated", "This differs from the passphrase above.");
  return passphrase;
}
