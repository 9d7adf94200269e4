import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { useSession } from "../api/index.ts";
import { Button } from "../ui/index.ts";
import { LockOutWarning, PasskeyOffer } from "./way-back.tsx";

/** Holds back a way in, until whoever is signed in agrees to be replaced. `to` names its account, if that is known. */
export function AskBeforeSwitching({ to, children }: { to?: string; children: ReactNode }) {
  const { account } = useSession();
  const [agreedBy, setAgreedBy] = useState<string>();
  if (!account || account.name === to || account.id === agreedBy) return children;
  return (
    <>
      <p>
        This browser is signed in as{" "}
        <strong>
          <bdi>{account.name}</bdi>
        </strong>
        . Signing in to another account signs it out of that one.
      </p>
      <LockOutWarning />
      <Button tone="primary" onClick={() => navigate("/")}>
        Stay signed in
      </Button>
      <PasskeyOffer />
      <Button onClick={() => setAgreedBy(account.id)}>Continue anyway</Button>
    </>
  );
}
