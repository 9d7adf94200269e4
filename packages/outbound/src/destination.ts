// Which addresses are fetched on the word of a user or of a message. No I/O: the resolver is passed in.
import ipaddr from "ipaddr.js";

const LONGEST_URL = 2_000;
/** Names that mean this machine or its network, whatever a resolver says. */
const LOCAL_NAME = /^[^.]*$|\.(localhost|local|internal|lan|home\.arpa)$/;
const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR("2000::/3");

export type FetchFailure =
  "not_allowed" | "unknown_host" | "timed_out" | "bad_certificate" | "too_large" | "no_connection";

/** Its message is for the person who gave the address, and quotes nothing that the other side sent. */
export class OutboundError extends Error {
  override readonly name = "OutboundError";
  readonly reason: FetchFailure;

  constructor(reason: FetchFailure, message: string = reason.replaceAll("_", " ")) {
    super(message);
    this.reason = reason;
  }
}

interface ResolvedAddress {
  address: string;
  family: number;
}
export type Resolver = (hostname: string) => Promise<ResolvedAddress[]>;

/** IPv6 forms that carry an IPv4 address (mapped, NAT64, 6to4, Teredo) count as not public. */
export function isPublicAddress(text: string): boolean {
  if (!ipaddr.isValid(text)) return false;
  const address = ipaddr.parse(text);
  return address.range() === "unicast" && (address instanceof ipaddr.IPv4 || address.match(GLOBAL_UNICAST));
}

const bareHost = ({ hostname }: URL) => hostname.replace(/^\[|\]$|\.$/g, "");

/** `allowed` holds the operator's exceptions: `host`, or `host:port`. */
export function isExcepted(url: URL, allowed: readonly string[]): boolean {
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  return allowed.includes(url.hostname) || allowed.includes(`${url.hostname}:${port}`);
}

const notAllowed = (why: string): Error => new OutboundError("not_allowed", why);

/** All that can be told from the address alone. `refuse` makes the error, from the reason. */
export function checkDestination(text: string, allowed: readonly string[], refuse = notAllowed): URL {
  if (text.length > LONGEST_URL) throw refuse(`it is over ${LONGEST_URL} characters long`);
  const url = URL.canParse(text) ? new URL(text) : null;
  if (!url || !/^https?:$/.test(url.protocol)) throw refuse("it is not an https address");
  if (url.username || url.password) throw refuse("it holds a user name or password");
  if (isExcepted(url, allowed)) return url;
  if (url.protocol !== "https:") throw refuse("it is not an https address");
  const host = bareHost(url);
  if (ipaddr.isValid(host) ? isPublicAddress(host) : !LOCAL_NAME.test(host)) return url;
  throw refuse("it is not on the public internet");
}

/** The addresses to connect to, and no others: a second look-up could answer differently. */
export async function resolveDestination(url: URL, allowed: readonly string[], resolve: Resolver) {
  const addresses = await resolve(bareHost(url)).catch(() => []);
  if (addresses.length === 0) throw new OutboundError("unknown_host");
  if (isExcepted(url, allowed) || addresses.every(({ address }) => isPublicAddress(address)))
    return addresses;
  throw notAllowed("its name leads to an address that is not on the public internet");
}
