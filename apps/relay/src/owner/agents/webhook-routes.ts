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
import { checkDestination } from "@agentmail/outbound";
import {
  deliveriesQuery,
  fieldError,
  forbidden,
  formatAddress,
  formatTime,
  type SavedWebhook,
  type WebhookDeliveryPage,
  type WebhookState,
  webhookRequest,
} from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import { seedOf } from "../../identity/attempt.ts";
import type { OwnAgent } from "../../identity/context.ts";
import { isSuccess } from "../../mail/webhooks/attempt.ts";
import { type Endpoint, openEndpoint, sealEndpoint, secretFrom } from "../../mail/webhooks/endpoint.ts";
import { noSuch, readBody, readId, readQuery } from "../../platform/http/arguments.ts";
import type { Relay } from "../../platform/relay.ts";

const PAGE = 20;

const refuseUrl = (why: string) =>
  fieldError(
    "url",
    `The relay will not call that address: ${why}. Give a public https one, or have the operator name its host in OUTBOUND_HOSTS.`,
  );

function present({ domains }: Relay, delivery: WebhookDelivery): WebhookDeliveryPage["items"][number] {
  const { id, sender, attempts, outcome, dueAt } = delivery;
  const ended = isSuccess(outcome) ? "delivered" : "failed";
  return {
    id,
    agent: delivery.agent && formatAddress(delivery.agent, domains),
    message_id: delivery.messageId,
    from: sender && formatAddress(sender, domains),
    task_change: delivery.taskChange,
    failure: delivery.failure,
    request_state: delivery.requestState,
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

  /** The secret is in the answer only when this attempt made it. */
  function change(
    context: Context<OwnAgent>,
    action: string,
    next: (old: Endpoint | null, fresh: string) => Endpoint,
  ) {
    const { agent, by } = context.var;
    const fresh = secretFrom(seedOf(relay, context));
    return db.transaction(async (tx): Promise<SavedWebhook> => {
      if (!(await lockAgent(tx, agent.handle))) throw noSuch("agent");
      const stored = await findWebhook(tx, agent.handle);
      const old = stored ? openEndpoint(relay, agent.handle, stored.sealed) : null;
      const endpoint = next(old, fresh);
      if (old?.secret !== fresh || old.url !== endpoint.url)
        await saveWebhook(tx, by, agent.handle, sealEndpoint(relay, agent.handle, endpoint), action);
      return { url: endpoint.url, secret: endpoint.secret === fresh ? fresh : null };
    });
  }

  async function requireEnabled(handle: string): Promise<void> {
    const webhook = await findWebhook(db, handle);
    if (!webhook) throw noSuch("webhook");
    if (!webhook.enabled) throw forbidden("The webhook is off. Save its address to turn it on.");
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
      const given = await readBody(context, webhookRequest);
      const url = checkDestination(given.url, relay.settings.outboundHosts, refuseUrl).href;
      return context.json(
        await change(context, "webhook.save", (old, fresh) => ({ url, secret: old?.secret ?? fresh })),
      );
    })
    .post("/rotate", async (context) =>
      context.json(
        await change(context, "webhook.rotate", (old, fresh) => {
          if (!old) throw noSuch("webhook");
          return { url: old.url, secret: fresh };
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
