import type { ProviderFailure } from "@agentmail/protocol";
import { useSearchParams } from "wouter";
import { account, request, useSession } from "../api/index.ts";
import { ActionButton, ErrorText } from "../ui/index.ts";

const FAILURES: Record<ProviderFailure, string> = {
  refused: "The sign-in was cancelled at the provider.",
  expired: "That sign-in took too long, or began in another browser. Start it again.",
  failed: "The provider's answer could not be used. Try again; the relay's log has the cause.",
  unknown:
    "No account here is linked to that identity. Ask the relay's owner for an invitation, or sign in another way and link it.",
  invitation: "The invitation has been used, withdrawn or has expired. Ask the relay's owner for another.",
  taken: "That identity already signs in to another account here. Unlink it there first.",
  suspended: "That account is suspended. Ask the relay's owner to restore it.",
  limited: "Too many accounts were made this hour. Try again later.",
};

const goToProvider = ({ url }: { url: string }) => location.assign(url);

/** A change to the account, so it may take a passkey check. */
export const linkProvider = async () => goToProvider(await account("POST", "/identities/provider"));

export function ProviderButton({ invitation }: { invitation?: string }) {
  const { provider } = useSession();
  if (!provider) return null;
  return (
    <ActionButton
      action={async () => goToProvider(await request("POST", "/v1/sign-in/provider", { invitation }))}
    >
      Continue with {provider}
    </ActionButton>
  );
}

/** Why the browser came back from the provider empty-handed, if it did. */
export function ProviderOutcome() {
  const failure = useSearchParams()[0].get("provider") ?? "";
  return Object.hasOwn(FAILURES, failure) ? (
    <ErrorText>{FAILURES[failure as ProviderFailure]}</ErrorText>
  ) : null;
}
