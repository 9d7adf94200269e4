// Dialogs that belong to no page, so that neither going elsewhere nor a change on the page can take them away.
import type { SignInState } from "@agentmail/protocol";
import { Fragment, type ReactNode, useEffect } from "react";
import { createStore, queryClient, SESSION_KEY, useSession } from "../api/index.ts";

interface Held {
  key: number;
  accountId: string | undefined;
  dialog: ReactNode;
}

const held = createStore<readonly Held[]>([]);
let count = 0;

export const currentAccountId = () => queryClient.getQueryData<SignInState>([SESSION_KEY])?.account?.id;

/** Shows a dialog whenever that account is signed in, until it is closed. Returns what closes it. */
export function hold(accountId: string | undefined, render: (close: () => void) => ReactNode): () => void {
  const key = count++;
  const close = () => held.set(held.get().filter((other) => other.key !== key));
  held.set([...held.get(), { key, accountId, dialog: render(close) }]);
  return close;
}

/** The browser asks before it reloads or leaves the page, until the result is called. */
export function askBeforeLeaving(): () => void {
  const ask = (event: Event) => event.preventDefault();
  addEventListener("beforeunload", ask);
  return () => removeEventListener("beforeunload", ask);
}

export function HeldDialogs() {
  const { account } = useSession();
  const shown = held.use().filter((one) => one.accountId === account?.id);
  const hasAny = shown.length > 0;
  useEffect(() => (hasAny ? askBeforeLeaving() : undefined), [hasAny]);
  return shown.map(({ key, dialog }) => <Fragment key={key}>{dialog}</Fragment>);
}
