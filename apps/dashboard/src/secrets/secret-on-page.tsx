import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { CopiedContext } from "../ui/index.ts";
import { askBeforeLeaving, currentAccountId } from "./held.tsx";
import { holdSecret, type Secret } from "./secret-dialog.tsx";

interface SecretOnPageProps {
  /** Whoever copies this has the secret. */
  text: string;
  /** A client has used it, so the person has it. */
  used: boolean;
  /** Shown to someone who leaves the page without it. */
  dialog: Secret;
  children: ReactNode;
}

/** A card that shows a secret as part of a page. */
export function SecretOnPage({ text, used, dialog, children }: SecretOnPageProps) {
  const [accountId] = useState(currentAccountId);
  const [copied, setCopied] = useState(false);
  const isSafe = copied || used;
  const onCopied = (copy: string) => copy.includes(text) && setCopied(true);
  useEffect(() => (isSafe ? undefined : askBeforeLeaving()), [isSafe]);

  const follow = useEffectEvent(() => (isSafe ? undefined : holdSecret(accountId, dialog)));
  const takeBack = useRef<() => void>(undefined);
  useEffect(() => {
    // React may undo an effect and run it again.
    takeBack.current?.();
    return () => {
      takeBack.current = follow();
    };
  }, []);

  return (
    <div className="card narrow stack" onCopy={() => onCopied(String(getSelection()))}>
      <CopiedContext value={onCopied}>{children}</CopiedContext>
    </div>
  );
}
