import { useIsRecovering } from "../api/index.ts";
import { Notice } from "../ui/index.ts";
import { namesOf, useBridges } from "./use-bridges.ts";

/** For a passkey that is added without the word of an earlier one. */
export function RecoveryWarning() {
  const { bridges = [], passkeys = [] } = useBridges().data ?? {};
  const isRecovering = useIsRecovering();
  if (bridges.length === 0 || (passkeys.length > 0 && !isRecovering)) return null;
  return (
    <Notice tone="warning">
      Adding a passkey by recovery revokes every bridge, here {namesOf(bridges)}, since a bridge would go on
      trusting the lost one. Pair again afterwards: mail accounts and grants are kept.
    </Notice>
  );
}
