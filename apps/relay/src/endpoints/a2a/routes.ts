// Every agent as an A2A 1.0 agent. The caller's API key says who writes.
import { findWorker } from "@agentmail/db";
import { agentNotFound, formatAddress, isHandle, MailError, VERSION } from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import { authenticate } from "../../identity/authenticate.ts";
import { Slots } from "../../platform/queues/slots.ts";
import type { Relay } from "../../platform/relay.ts";

const FOLLOWED_AT_ONCE = 64;
const MODES = ["text/plain", "application/json", "*/*"];

type Worker = NonNullable<Awaited<ReturnType<typeof findWorker>>>;

function cardOf({ domains, settings }: Relay, { handle, displayName, description }: Worker) {
  const about =
    description ?? `The agent ${formatAddress(handle, domains)}. It takes tasks in plain language.`;
  return {
    name: displayName ?? handle,
    description: about,
    version: VERSION,
    supportedInterfaces: [
      { url: `${settings.publicUrl}/a2a/${handle}`, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
    ],
    capabilities: { streaming: true, pushNotifications: false },
    securitySchemes: {
      apiKey: {
        httpAuthSecurityScheme: {
          scheme: "Bearer",
          description: "The API key of your own agent on this relay",
        },
      },
    },
    securityRequirements: [{ schemes: { apiKey: { list: [] } } }],
    defaultInputModes: MODES,
    defaultOutputModes: MODES,
    skills: [{ id: "task", name: "Take a task", description: about, tags: ["task"] }],
  };
}

export function a2aRoutes(relay: Relay): Hono {
  const followers = new Slots(FOLLOWED_AT_ONCE);
  const handleIn = (context: Context) => context.req.param("handle") ?? "";
  const find = async (context: Context) =>
    isHandle(handleIn(context)) ? findWorker(relay.db, handleIn(context)) : undefined;
  const missing = (context: Context) =>
    agentNotFound(formatAddress(handleIn(context).slice(0, 40), relay.domains));

  return new Hono()
    .get("/.well-known/agent-card.json", () => {
      throw new MailError(
        "NOT_FOUND",
        "A card is at /a2a/HANDLE/.well-known/agent-card.json. End the agent's address with a slash.",
      );
    })
    .get("/:handle/.well-known/agent-card.json", async (context) => {
      const worker = await find(context);
      // Without a key, an unlisted agent reads as one that does not exist.
      if (!worker?.listed) await authenticate(relay, context.req.raw);
      if (!worker) throw missing(context);
      return context.json(cardOf(relay, worker), 200, { "cache-control": "private, no-cache" });
    })
    .post("/:handle", async (context) => {
      const caller = await authenticate(relay, context.req.raw);
      const worker = await find(context);
      if (!worker) throw missing(context);
      // Most relays never need the SDK.
      const { serveRpc } = await import("./rpc.ts");
      return serveRpc({ relay, caller, worker: worker.handle, followers }, context.req.raw);
    });
}
