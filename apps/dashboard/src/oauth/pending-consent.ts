// Signing in through a provider or a link leaves a page that asks for consent, so this tab keeps the way back.
import { CONFIRM_PATH, MINUTE } from "@agentmail/protocol";
import { useEffect } from "react";
import { useLocation } from "wouter";

export const CONSENT_PATH = "/oauth/authorize";
const KEY = "pending-consent";
const LIFE_MS = 15 * MINUTE;

function takePending(): string | undefined {
  const [since, page] = sessionStorage.getItem(KEY)?.split(" ") ?? [];
  sessionStorage.removeItem(KEY);
  return Date.now() - Number(since) < LIFE_MS ? page : undefined;
}

export function useReturnToConsent(signedIn: boolean): void {
  const [path, navigate] = useLocation();
  useEffect(() => {
    try {
      const asks = path === CONSENT_PATH || path === CONFIRM_PATH;
      if (!signedIn && asks) sessionStorage.setItem(KEY, `${Date.now()} ${path}${location.search}`);
      const page = signedIn && takePending();
      if (page && !asks) navigate(page, { replace: true });
    } catch {
      // Storage is blocked. The person starts again from the app, now signed in.
    }
  }, [signedIn, path, navigate]);
}
