import type { ReactNode } from "react";
import { Button, Dialog } from "../ui/index.ts";
import { hold } from "./held.tsx";

/** Something that the relay shows only once. */
export interface Secret {
  title: string;
  wide?: boolean;
  content: ReactNode;
  /** What the person says to be rid of it. */
  confirm?: string;
  /** Beside that button. */
  actions?: ReactNode;
}

export function holdSecret(accountId: string | undefined, secret: Secret): () => void {
  const { title, wide, content, confirm = "I have saved it", actions } = secret;
  return hold(accountId, (close) => (
    <Dialog insistent title={title} wide={wide} onClose={close}>
      {content}
      <div className="actions dialog-foot">
        <Button tone="primary" onClick={close}>
          {confirm}
        </Button>
        {actions}
      </div>
    </Dialog>
  ));
}
