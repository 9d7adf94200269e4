import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { faultCode, MailError } from "@agentmail/protocol";
import { getRequestListener } from "@hono/node-server";
import { StartupError } from "../platform/environment.ts";
import { LONGEST_UPLOAD_SECONDS } from "../platform/http/body-deadline.ts";
import { unavailableResponse } from "../platform/http/responses.ts";
import type { Bindings } from "../platform/relay.ts";
import type { Settings } from "../platform/settings.ts";

type Fetch = (request: Request, bindings: Bindings) => Response | Promise<Response>;

const DRAIN_MS = 10_000;
/** Longer than a load balancer's usual minute, so that it is never the relay that closes first. */
const KEEP_ALIVE_MS = 75_000;

export interface Listener {
  port: number;
  /** An address that reaches this process from its own machine. */
  localUrl: string;
  serve(fetch: Fetch): void;
  /** Lets the requests in flight finish. */
  close(): Promise<void>;
}

function explain(code: string, { host, port }: Settings): string {
  if (code === "EADDRINUSE")
    return `Port ${port} is taken, so stop the program that has it or set PORT to another.`;
  if (code === "EACCES") return `This user may not listen on port ${port}, so set PORT to one above 1023.`;
  return `HOST must be an address of this machine, such as 127.0.0.1 or 0.0.0.0, but it is ${JSON.stringify(host)} (${code}).`;
}

/** Takes the port at once, so that a taken one stops the start before anything is made. */
export async function listen(settings: Settings): Promise<Listener> {
  const starting = () =>
    unavailableResponse(
      new MailError("UNAVAILABLE", "The relay is starting. Try again shortly.", 1),
      "starting",
    );
  let settle: (fetch: Fetch) => void = () => {};
  const settled = new Promise<Fetch>((resolve) => {
    settle = resolve;
  });
  // A host that wakes a relay hands it a request as soon as the port is open, and MCP clients do not try twice.
  let handle: Fetch = async (request, bindings) =>
    new URL(request.url).pathname === "/v1/health" ? starting() : (await settled)(request, bindings);
  const server = createServer(
    // Node's own refusal of a slow request says nothing, so the relay's comes first.
    { keepAliveTimeout: KEEP_ALIVE_MS, requestTimeout: (LONGEST_UPLOAD_SECONDS + 60) * 1000 },
    getRequestListener((request, { incoming }) =>
      handle(request, {
        clientAddress: incoming.socket.remoteAddress,
        hangUp: () => incoming.socket.destroy(),
        bodyChunks: () => incoming.iterator({ destroyOnReturn: false }),
      }),
    ),
  );
  await once(server.listen(settings.port, settings.host), "listening").catch((error) => {
    throw new StartupError(explain(faultCode(error), settings));
  });

  const { address, port } = server.address() as AddressInfo;
  const host = address === "0.0.0.0" || address === "::" ? "127.0.0.1" : address;
  return {
    port,
    localUrl: `http://${host.includes(":") ? `[${host}]` : host}:${port}`,
    serve(fetch) {
      handle = fetch;
      settle(fetch);
    },
    async close() {
      settle(starting);
      // A connection that finishes its request goes idle, and would otherwise be kept alive.
      const reaper = setInterval(() => server.closeIdleConnections(), 50);
      const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await new Promise((resolve) => server.close(resolve));
      clearInterval(reaper);
      clearTimeout(deadline);
    },
  };
}
