// The routes under /v1/account that an account token may call. Its guard, OpenAPI and the client all come from here.

import * as z from "zod";
import { newPairingRequest } from "../pairing.ts";
import { acceptKeyRequest, aliasRequest, contactRequest } from "./address-book.ts";
import {
  agentSwitchesRequest,
  createAgentRequest,
  handleQuery,
  newApiKeyRequest,
  profileRequest,
} from "./agents.ts";
import { searchQuery } from "./named-page.ts";
import * as replies from "./replies.ts";
import { deliveriesQuery, webhookRequest } from "./webhooks.ts";

export interface Route {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** With `{name}` for each parameter. */
  path: string;
  summary: string;
  /** The query of a GET, and otherwise the body. */
  input?: z.ZodObject;
  reply: z.ZodType;
  status: 200 | 201;
  /** Where that is a file, and not JSON. `input` is then the query. */
  bytes?: "request" | "reply";
}

export function route(
  address: `${Route["method"]} /${string}`,
  summary: string,
  shapes: Partial<Route> = {},
): Route {
  const [method, path] = address.split(" ") as [Route["method"], string];
  return { method, path, summary, reply: z.object({}), status: 200, ...shapes };
}

export const itemsOf = (item: z.ZodType) => z.object({ items: z.array(item) });
export const pageOf = (item: z.ZodType) => ({
  input: searchQuery,
  reply: itemsOf(item).extend({ next_after: z.string().nullable() }),
});
const ISSUED = { reply: replies.issuedApiKey, status: 201 } as const;

const webhookRoutes = <Name extends string>(name: Name, path: `/${string}`, whose: string) =>
  ({
    [`get_${name}`]: route(`GET ${path}`, `Gives ${whose} webhook`, { reply: replies.webhookState }),
    [`set_${name}`]: route(`PUT ${path}`, `Sets ${whose} webhook, and gives a new one's secret`, {
      input: webhookRequest,
      reply: replies.savedWebhook,
    }),
    [`delete_${name}`]: route(`DELETE ${path}`, "Removes it, with its log"),
    [`rotate_${name}`]: route(`POST ${path}/rotate`, "Gives it a new secret", {
      reply: replies.savedWebhook,
    }),
    [`test_${name}`]: route(`POST ${path}/test`, "Posts a test", {
      reply: z.object({ id: z.string() }),
      status: 201,
    }),
    [`list_${name}_deliveries`]: route(`GET ${path}/deliveries`, "Lists its calls, newest first", {
      input: deliveriesQuery,
      reply: replies.webhookDeliveryPage,
    }),
    [`retry_${name}_delivery`]: route(`POST ${path}/deliveries/{id}/retry`, "Makes a call again"),
  }) satisfies Record<string, Route>;

export const ACCOUNT_ROUTES: Record<string, Route> = {
  list_agents: route("GET /agents", "Lists the account's agents, by handle", pageOf(replies.agentSummary)),
  create_agent: route("POST /agents", "Makes an agent, and gives its first API key", {
    input: createAgentRequest.omit({ keys: true }),
    ...ISSUED,
  }),
  create_pairing: route("POST /pairings", "Gives the code that makes an agent in local custody", {
    input: newPairingRequest,
    reply: replies.pairing,
    status: 201,
  }),
  check_handle: route("GET /free-handle", "Says whether a handle is free, or suggests one", {
    input: handleQuery,
    reply: replies.handleCheck,
  }),
  get_agent: route("GET /agents/{handle}", "Gives an agent", { reply: replies.agentDetail }),
  update_agent: route("PATCH /agents/{handle}", "Changes an agent's switches", {
    input: agentSwitchesRequest,
  }),
  set_profile: route("PUT /agents/{handle}/profile", "Sets an agent's name and description", {
    input: profileRequest,
  }),
  delete_agent: route("DELETE /agents/{handle}", "Deletes an agent with its mail and keys, for good"),

  list_api_keys: route("GET /agents/{handle}/api-keys", "Lists an agent's API keys", {
    reply: itemsOf(replies.apiKeySummary),
  }),
  create_api_key: route("POST /agents/{handle}/api-keys", "Makes an API key", {
    input: newApiKeyRequest,
    ...ISSUED,
  }),
  rotate_api_key: route(
    "POST /agents/{handle}/api-keys/{id}/rotate",
    "Replaces an API key with one like it",
    ISSUED,
  ),
  revoke_api_key: route("DELETE /agents/{handle}/api-keys/{id}", "Revokes an API key"),

  list_contacts: route(
    "GET /agents/{handle}/contacts",
    "Lists an agent's contacts and blocks",
    pageOf(replies.correspondent),
  ),
  set_contact: route("POST /agents/{handle}/contacts", "Adds, removes, blocks or unblocks an address", {
    input: contactRequest,
  }),
  accept_key: route("POST /agents/{handle}/contacts/accept-key", "Pins a contact's changed key", {
    input: acceptKeyRequest,
  }),
  list_remote_entries: route(
    "GET /agents/{handle}/contacts/remote",
    "Lists what is added or blocked on other relays",
    {
      reply: itemsOf(replies.remoteEntry),
    },
  ),
  list_contact_requests: route("GET /contact-requests", "Lists who asks from other relays", {
    reply: itemsOf(replies.pendingContact),
  }),

  list_aliases: route("GET /aliases", "Lists the account's aliases", { reply: itemsOf(replies.alias) }),
  save_alias: route("POST /aliases", "Makes or replaces an alias", { input: aliasRequest, status: 201 }),
  delete_alias: route("DELETE /aliases/{name}", "Deletes an alias"),

  ...webhookRoutes("webhook", "/webhook", "the account's"),
  ...webhookRoutes("agent_webhook", "/agents/{handle}/webhook", "an agent's"),
};
