// For every step that could leave someone with no way to sign in by themselves.
import { useIsRecovering, useSession } from "../api/index.ts";
import { AddPasskeyButton } from "../settings/add-passkey.tsx";
import { counted, Notice } from "../ui/index.ts";

/** The account's last way in of that kind, which the step removes. */
export type Losing = "passkey" | "provider";

/** Recovery codes do not count, since they may never have been saved. Nor does a passkey after a recovery. */
export function useHasNoWayBack(losing?: Losing): boolean {
  const { account } = useSession();
  const isRecovering = useIsRecovering();
  const byPasskey = account?.has_passkey && !isRecovering && losing !== "passkey";
  const byProvider = account?.has_provider && losing !== "provider";
  return !byPasskey && !byProvider;
}

/** Says what signing in again would take, unless a passkey or the provider will do. */
export function LockOutWarning({ losing }: { losing?: Losing }) {
  const { account, takes_admin_token } = useSession();
  if (!useHasNoWayBack(losing) || !account) return null;
  const { is_owner, has_passkey, recovery_codes_left: codes } = account;
  return (
    <>
      <Notice tone="warning">
        {losing
          ? "This is your last way to sign in by yourself, so add a passkey first."
          : has_passkey
            ? "You signed in by recovery, and have added no new passkey."
            : "You have no passkey for this relay."}{" "}
        Without one, signing in again takes:
      </Notice>
      <ul className="bullets">
        {codes > 0 && <li>a recovery code, if you saved them ({counted(codes, "code")} left), or</li>}
        {is_owner && takes_admin_token && <li>the relay's admin token, or</li>}
        {is_owner ? (
          <li>
            a link from <code>agentmail login-link</code>.
          </li>
        ) : (
          <li>a sign-in link from the relay's owner.</li>
        )}
      </ul>
    </>
  );
}

/** Beside that warning. A suspended account can add nothing. */
export function PasskeyOffer({ losing }: { losing?: Losing }) {
  const { account } = useSession();
  const isOffered = useHasNoWayBack(losing) && !account?.suspended;
  return isOffered && <AddPasskeyButton />;
}
