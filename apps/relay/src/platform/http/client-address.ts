import type { Context } from "hono";
import * as z from "zod";
import type { Bindings, Relay } from "../relay.ts";

const ipAddress = z.union([z.ipv4(), z.ipv6()]);

function forwarded({ settings }: Relay, context: Context): string | undefined {
  const { clientIpHeader, trustedProxies } = settings;
  if (clientIpHeader) return context.req.header(clientIpHeader);
  // Each proxy adds its caller at the end. What stands further left is the client's own word.
  return trustedProxies > 0
    ? context.req.header("x-forwarded-for")?.split(",").at(-trustedProxies)
    : undefined;
}

/** From a forwarding header only where a proxy is declared, and otherwise from the connection. */
export function clientAddress(relay: Relay, context: Context): string {
  // Some proxies add the port.
  const claimed = forwarded(relay, context)
    ?.trim()
    .replace(/^\[(.*)\](:\d+)?$/, "$1")
    .replace(/^([\d.]+):\d+$/, "$1");
  return ipAddress.safeParse(claimed).data ?? (context.env as Bindings | undefined)?.clientAddress ?? "";
}
