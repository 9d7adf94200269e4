import { toBase64Url } from "@agentmail/crypto";
import type { PasskeyCheck, RecoveryCodes } from "@agentmail/protocol";
import {
  browserSupportsWebAuthn,
  type PublicKeyCredentialCreationOptionsJSON,
  type PublicKeyCredentialRequestOptionsJSON,
  startAuthentication,
  startRegistration,
} from "@simplewebauthn/browser";
import { account, keepProof, passkeyCheck, request, signIn, useSession } from "../api/index.ts";
import { requestSecret } from "../secrets/request-secret.tsx";
import type { Secret } from "../secrets/secret-dialog.tsx";
import { Notice } from "../ui/index.ts";

const EXPLANATIONS: Record<string, string> = {
  NotAllowedError: "The browser's prompt was closed, or found no passkey that it could use. Try again.",
  InvalidStateError: "That device holds a passkey for this account already. Choose another place to keep it.",
  SecurityError: "Passkeys need the relay's own address, with a host name and https, or localhost.",
};

function explain(error: Error): never {
  throw new Error(EXPLANATIONS[error.name] ?? `The browser could not use a passkey. ${error.message}`);
}

const askPasskey = (optionsJSON: PublicKeyCredentialRequestOptionsJSON) =>
  startAuthentication({ optionsJSON }).catch(explain);

/** For a challenge that was made in this page, by one of the passkeys with these ids. */
export const signChallenge = (challenge: Uint8Array, ids: string[]) =>
  askPasskey({
    challenge: toBase64Url(challenge),
    allowCredentials: ids.map((id) => ({ id, type: "public-key" })),
    userVerification: "required",
  });

passkeyCheck.renew = async () => {
  const credential = await askPasskey(await account("POST", "/passkey-check/options"));
  keepProof(await account("POST", "/passkey-check", { credential }));
};

export async function signInWithPasskey(): Promise<void> {
  const optionsJSON = await request<PublicKeyCredentialRequestOptionsJSON>(
    "POST",
    "/v1/sign-in/passkey/options",
  );
  await signIn("passkey", { credential: await askPasskey(optionsJSON) });
}

export async function enrolPasskey(name: string, show: (codes: RecoveryCodes) => Secret | null) {
  const optionsJSON = await account<PublicKeyCredentialCreationOptionsJSON>("POST", "/passkeys/options");
  const enrolled = await requestSecret<RecoveryCodes & PasskeyCheck>({
    path: "/passkeys",
    body: { name, credential: await startRegistration({ optionsJSON }).catch(explain) },
    risk: "The passkey may have been added, and any recovery codes that came with it have not reached you.",
    remedy: "If it appears under Account, make new recovery codes there. If not, add it again.",
    show,
  });
  keepProof(enrolled);
}

/** Says why passkeys cannot work at this address, if they can't. */
export function PasskeyObstacle() {
  const { public_url } = useSession();
  if (location.origin !== public_url) {
    return (
      <Notice tone="warning">
        Passkeys work only at <a href={public_url}>{public_url}</a>, the address in this relay's PUBLIC_URL.
      </Notice>
    );
  }
  if (browserSupportsWebAuthn()) return null;
  return <Notice tone="warning">This browser offers no passkeys here. They need https, or localhost.</Notice>;
}
