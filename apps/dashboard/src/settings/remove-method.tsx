import type { ReactNode } from "react";
import { account, refresh } from "../api/index.ts";
import { LockOutWarning, type Losing, PasskeyOffer } from "../sign-in/way-back.tsx";
import { ActionButton, Button, DialogButton } from "../ui/index.ts";

interface RemoveMethodProps {
  label: string;
  name: string;
  title: string;
  submit: string;
  /** Under /v1/account. */
  path: string;
  /** Set if it is the last of its kind. */
  losing?: Losing;
  children: ReactNode;
}

/** Removes a way to sign in. It is no form, because the form that adds a passkey opens inside it. */
export function RemoveMethodButton({
  label,
  name,
  title,
  submit,
  path,
  losing,
  children,
}: RemoveMethodProps) {
  // The dialog goes with its row.
  const remove = () => account("DELETE", path).then(() => refresh());
  return (
    <DialogButton label={label} button={{ tone: "danger", "aria-label": `${label} ${name}` }} title={title}>
      {(close) => (
        <>
          <p>{children}</p>
          {losing && <LockOutWarning losing={losing} />}
          <div className="actions">
            {losing && <PasskeyOffer losing={losing} />}
            <ActionButton tone="danger" action={remove}>
              {submit}
            </ActionButton>
            <Button onClick={close}>Cancel</Button>
          </div>
        </>
      )}
    </DialogButton>
  );
}
