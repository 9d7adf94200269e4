import { isLoopbackHttp } from "../../platform/loopback.ts";

/** Editors whose schemes predate the rule that an app's scheme is a reversed domain (RFC 8252 §7.1). */
const APP_SCHEME = /\.|^(cursor|vscode|vscode-insiders|vscodium|windsurf|zed|claude|codex):$/;

/** https, loopback, or an app's own scheme: never one that a browser would run or open by itself. */
export function isUsableRedirect(text: string): boolean {
  if (!/^[!-~]{1,1000}$/.test(text) || text.includes("#") || !URL.canParse(text)) return false;
  const url = new URL(text);
  if (url.username || url.password) return false;
  return url.protocol === "https:" || isLoopbackHttp(url) || APP_SCHEME.test(url.protocol);
}

/** Exactly, but for a loopback port, which a program learns only when it starts (RFC 8252 §7.3). */
export function matchesRedirect(registered: string, asked: string): boolean {
  if (registered === asked) return true;
  const withoutPort = (text: string) => text.replace(/^(http:\/\/[^/?]+?):\d+(?=[/?]|$)/, "$1");
  return (
    isUsableRedirect(asked) &&
    isLoopbackHttp(new URL(asked)) &&
    withoutPort(asked) === withoutPort(registered)
  );
}

/** Who gets the code, in a form that a person can check. A host in another script stays in Punycode. */
export function describeRedirect(text: string): { returns_to: string; is_local: boolean } {
  const url = new URL(text);
  if (url.protocol === "https:") return { returns_to: url.host, is_local: false };
  return { returns_to: isLoopbackHttp(url) ? url.hostname : `${url.protocol}//`, is_local: true };
}
