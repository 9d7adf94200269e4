import { useState } from "react";
import { signOut } from "../api/index.ts";
import { ActionButton, Button, type ButtonProps, Dialog } from "../ui/index.ts";
import { LockOutWarning, PasskeyOffer, useHasNoWayBack } from "./way-back.tsx";

/** Asks first if that would leave no way back. `page` is where the tab goes then. */
export function SignOutButton({ page, ...button }: ButtonProps & { page?: string }) {
  const hasNoWayBack = useHasNoWayBack();
  const [asking, setAsking] = useState(false);
  const close = () => setAsking(false);
  return (
    <>
      <ActionButton {...button} action={async () => (hasNoWayBack ? setAsking(true) : signOut(page))} />
      {asking && (
        <Dialog title="Sign out?" onClose={close}>
          {hasNoWayBack ? <LockOutWarning /> : <p>You can now sign in again with your passkey.</p>}
          <div className="actions">
            <PasskeyOffer />
            <ActionButton tone={hasNoWayBack ? "danger" : "primary"} action={() => signOut(page)}>
              {hasNoWayBack ? "Sign out anyway" : "Sign out"}
            </ActionButton>
            <Button onClick={close}>Cancel</Button>
          </div>
        </Dialog>
      )}
    </>
  );
}
