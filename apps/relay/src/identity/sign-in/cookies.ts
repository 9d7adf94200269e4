import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import type { Relay } from "../../platform/relay.ts";

/** A cookie that no script reads and, on https, no other host sets. */
export function privateCookie({ settings }: Relay, purpose: string, sameSite: "Strict" | "Lax") {
  const { protocol, port } = new URL(settings.publicUrl);
  const secure = protocol === "https:";
  // Browsers share a host's cookies among its ports, and two relays may run on localhost.
  const name = `${secure ? "__Host-" : ""}agentmail_${purpose}${port && `_${port}`}`;
  const set = (context: Context, value: string, lifeMs: number) =>
    setCookie(context, name, value, { httpOnly: true, secure, sameSite, path: "/", maxAge: lifeMs / 1000 });
  return {
    get: (context: Context) => getCookie(context, name) || undefined,
    set,
    clear: (context: Context) => set(context, "", 0),
  };
}
