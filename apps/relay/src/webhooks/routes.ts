import {
  deleteWebhook,
  findWebhook,
  listDeliveries,
  lockAgent,
  queueTestDelivery,
  requeueDelivery,
  saveWebhook,
  type WebhookDelivery,
} from "@agentmail/db";
import { checkDestination, OutboundError } from "@agentmail/outbound";
import {
  deliveriesQuery,
  fieldError,
  formatAddress,
  formatTime,
  MailError,
  type SavedWebhook,
  type WebhookDeliveryPage,
  type WebhookState,
  webhookRequest,
} from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import type { OwnAgent } from "../account/context.ts";
import { noSuch, readBody, readId, readQuery } from "../http/arguments.ts";
import type { Relay } from "../relay.ts";
import { isSuccess } from "./attempt.ts";
import { type Endpoint, newSecret, openEndpoint, sealEndpoint } from "./endpoint.ts";

const PAGE = 20;

function parseUrl({ settings }: Relay, text: string): string {
  try {
    return checkDestination(text, settings.outboundHosts).href;
  } catch (error) {
    if (!(error instanceof OutboundError)) throw error;
    throw fieldError(
      "url",
      `The relay will not call that address: ${error.message}. Give a public https one, or have the operator name its host in OUTBOUND_HOSTS.`,
    );
  }
}

function present({ domains }: Relay, delivery: WebhookDelivery): WebhookDeliveryPage["items"][number] {
  const { id, sender, attempts, outcome, dueAt } = delivery;
  const ended = isSuccess(outcome) ? "delivered" : "failed";
  return {
    id,
    message_id: delivery.messageId,
    from: sender && formatAddress(sender, domains),
    created_at: formatTime(delivery.createdAt),
    state: dueAt === null ? ended : "pending",
    attempts,
    outcome,
    attempted_at: formatTime(delivery.attemptedAt),
    next_attempt_at: formatTime(dueAt),
  };
}

export function webhookRoutes(relay: Relay) {
  const { db } = relay;

  /** The secret is in the answer only when it is new. */
  function change(context: Context<OwnAgent>, action: string, next: (old: Endpoint | null) => Endpoint) {
    const { agent, by } = context.var;
    return db.transaction(async (tx): Promise<SavedWebhook> => {
      if (!(await lockAgent(tx, agent.handle))) throw noSuch("agent");
      const stored = await findWebhook(tx, agent.handle);
      const old = stored ? openEndpoint(relay, agent.handle, stored.sealed) : null;
      const endpoint = next(old);
      await saveWebhook(tx, by, agent.handle, sealEndpoint(relay, agent.handle, endpoint), action);
      return { url: endpoint.url, secret: endpoint.secret === old?.secret ? null : endpoint.secret };
    });
  }

  async function requireEnabled(handle: string): Promise<void> {
    const webhook = await findWebhook(db, handle);
    if (!webhook) throw noSuch("webhook");
    if (!webhook.enabled)
      throw new MailError("FORBIDDEN", "The webhook is off. Save its address to turn it on.");
  }

  return new Hono<OwnAgent>()
    .get("/", async (context) => {
      const { handle } = context.var.agent;
      const stored = await findWebhook(db, handle);
      const endpoint = stored && openEndpoint(relay, handle, stored.sealed);
      return context.json({
        webhook: endpoint ? { url: endpoint.url, enabled: stored.enabled } : null,
      } satisfies WebhookState);
    })
    .put("/", async (context) => {
      const url = parseUrl(relay, (await readBody(context, webhookRequest)).url);
      return context.json(
        await change(context, "webhook.save", (old) => ({ url, secret: old?.secret ?? newSecret(relay) })),
      );
    })
    .post("/rotate", async (context) =>
      context.json(
        await change(context, "webhook.rotate", (old) => {
          if (!old) throw noSuch("webhook");
          return { url: old.url, secret: newSecret(relay) };
        }),
      ),
    )
    .delete("/", async (context) => {
      await deleteWebhook(db, context.var.by, context.var.agent.handle);
      return context.json({});
    })
    .post("/test", async (context) => {
      const { agent, by } = context.var;
      await requireEnabled(agent.handle);
      const id = await queueTestDelivery(db, by, agent.handle);
      relay.onWebhookQueued();
      return context.json({ id }, 201);
    })
    .get("/deliveries", async (context) => {
      const { before } = readQuery(context, deliveriesQuery);
      const found = await listDeliveries(db, context.var.agent.handle, before, PAGE + 1);
      return context.json({
        items: found.slice(0, PAGE).map((delivery) => present(relay, delivery)),
        next_before: found.length > PAGE ? (found[PAGE - 1]?.position ?? null) : null,
      } satisfies WebhookDeliveryPage);
    })
    .post("/deliveries/:id/retry", async (context) => {
      const { agent, by } = context.var;
      await requireEnabled(agent.handle);
      if (!(await requeueDelivery(db, by, agent.handle, readId(context, "delivery"))))
        throw noSuch("delivery");
      relay.onWebhookQueued();
      return context.json({});
    });
}
