import type { PasskeyCheck, SignInState } from "@agentmail/protocol";
import { useQuery } from "@tanstack/react-query";
import { createContext, use, useEffect } from "react";
import { navigate } from "wouter/use-browser-location";
import { handDraftsTo } from "../mail/drafts.ts";
import { inStorage, keepProof } from "./proofs.ts";
import { LIVE_MS, queryClient, SESSION_KEY } from "./queries.ts";
import { doubts, newAttempt, request } from "./request.ts";

// Tabs share one cookie, so each has to learn at once when another signs in or out.
const otherTabs = new BroadcastChannel("session");

export function useSessionQuery() {
  const query = useQuery({
    queryKey: [SESSION_KEY],
    queryFn: () => request<SignInState>("GET", "/v1/sign-in"),
    // A suspended account's page asks for nothing else, and has to notice when it is restored or deleted.
    refetchInterval: ({ state }) => state.data?.account?.suspended === true && LIVE_MS,
  });
  const accountId = query.data && (query.data.account?.id ?? null);
  useEffect(() => {
    if (accountId === undefined) return;
    otherTabs.postMessage(accountId);
    otherTabs.onmessage = ({ data }) => data !== accountId && refreshSession();
  }, [accountId]);
  return query;
}

export const SessionContext = createContext<SignInState | null>(null);

export function useSession(): SignInState {
  const session = use(SessionContext);
  if (!session) throw new Error("expected a session");
  return session;
}

export const refreshSession = () => queryClient.invalidateQueries({ queryKey: [SESSION_KEY] });

doubts.addEventListener("doubt", refreshSession);

const ATTEMPT = "sign-in attempt";
/** An open sign-up is resumed only with this, so it outlasts a reload. */
const attempt = inStorage((storage) => storage.getItem(ATTEMPT)) ?? newAttempt();

/** Signs in by one of the routes under /v1/sign-in. Going on to `page` also drops a token from the history. */
export async function signIn(route: string, body: object, page?: string): Promise<void> {
  // With the cookie that this sets, a sign-in whose answer is lost can be asked for again.
  await request("POST", "/v1/sign-in/attempt");
  inStorage((storage) => storage.setItem(ATTEMPT, attempt));
  const proof = await request<PasskeyCheck>("POST", `/v1/sign-in/${route}`, body, attempt);
  inStorage((storage) => storage.removeItem(ATTEMPT));
  keepProof(proof);
  await refreshSession();
  if (page) navigate(proof.recovery ? "/settings" : page, { replace: true });
}

export async function signOut(page = "/"): Promise<void> {
  await request("DELETE", "/v1/sign-in");
  keepProof({});
  handDraftsTo(null);
  await refreshSession();
  navigate(page);
}
