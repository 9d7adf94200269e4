import { disableWebhook, findWebhook, recordAttempt, type WebhookDelivery } from "@agentmail/db";
import { OutboundError } from "@agentmail/outbound";
import { Webhook } from "standardwebhooks";
import { author, type Relay } from "../../platform/relay.ts";
import { type Endpoint, openEndpoint } from "./endpoint.ts";
import { presentEvent } from "./event.ts";

/** After each failed attempt. In all, about two days. */
const RETRY_SECONDS = [5, 30, 300, 1_800, 7_200, 18_000, 36_000, 86_400];
export const LONGEST_RETRY_MS = Math.max(...RETRY_SECONDS) * 1000 * 1.1;
const GONE = "410";

export const isSuccess = (outcome: string | null) => /^2\d\d$/.test(outcome ?? "");

async function post(relay: Relay, { url, secret }: Endpoint, delivery: WebhookDelivery): Promise<string> {
  const body = JSON.stringify(presentEvent(relay, { ...delivery, agent: delivery.agent ?? delivery.handle }));
  const now = new Date(relay.clock());
  const headers = {
    "content-type": "application/json",
    "webhook-id": delivery.id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": new Webhook(secret).sign(delivery.id, now, body),
  };
  try {
    return String((await relay.fetchPublic(url, { method: "POST", headers, body, largestBytes: 0 })).status);
  } catch (error) {
    if (error instanceof OutboundError) return error.reason;
    throw error;
  }
}

/** Makes one attempt at a claimed delivery, and records what follows from it. */
export async function attempt(relay: Relay, delivery: WebhookDelivery): Promise<void> {
  const { db, clock } = relay;
  const { handle, attempts, sender } = delivery;
  const webhook = await findWebhook(db, handle);
  const endpoint =
    webhook?.enabled && webhook.suspendedAt === null && openEndpoint(relay, handle, webhook.sealed);
  const outcome = endpoint ? await post(relay, endpoint, delivery) : "turned_off";
  if (webhook && outcome === GONE) await disableWebhook(db, author(relay, "relay"), handle, webhook.sealed);

  const isFinal = !endpoint || isSuccess(outcome) || outcome === GONE || sender === null;
  const pause = isFinal ? undefined : RETRY_SECONDS[attempts - 1];
  // Spread out, so that a receiver which comes back is not met by all its backlog at once.
  const dueAt = pause === undefined ? null : clock() + Math.round(pause * 1000 * (1 + Math.random() / 10));
  await recordAttempt(db, delivery, { attemptedAt: clock(), outcome, dueAt });
}
