import { isRelayDomain } from "@agentmail/crypto";
import { checkDestination } from "@agentmail/outbound";
import { orElse } from "@agentmail/protocol";
import type { Settings } from "./settings.ts";

export const isPublicUrl = (url: string) => orElse(() => Boolean(checkDestination(url, [])), false);

/** The domain under which other relays know a relay at this address, or why it has none. */
export function publicDomainOf(settings: Settings, url: string): { domain?: string; obstacle?: string } {
  if (!settings.federates)
    return { obstacle: "This relay takes no part in federation, because FEDERATION is off." };
  const isPrivate = !isPublicUrl(url);
  if (isPrivate && settings.fixedPeers.size === 0) {
    return {
      obstacle: `Other relays cannot reach this one, because ${url} is not a public https address. Its operator can give it one in PUBLIC_URL, or on a private network set RELAY_DOMAIN and FEDERATION_PEERS.`,
    };
  }
  if (isRelayDomain(settings.domain)) return { domain: settings.domain };
  const { hostname, port } = new URL(url);
  // Its domain's document is looked for on the usual port.
  if (isRelayDomain(hostname) && (isPrivate || port === "")) return { domain: hostname };
  return {
    obstacle: `This relay has no domain for other relays to know it by, and ${url} gives none. Its operator can set RELAY_DOMAIN to a name such as acme.example.`,
  };
}
