import { fingerprintOf, toUtf8 } from "@agentmail/crypto";
import { listAgents } from "@agentmail/db";
import {
  type AgentListResponse,
  formatAddress,
  formatTime,
  loginLinkRequest,
  type NewAgentResponse,
  newAgentRequest,
  parseAddress,
  peerCheckRequest,
  purgeRequest,
  recoveryRequest,
  rotationRequest,
} from "@agentmail/protocol";
import { Hono } from "hono";
import { findOrMake, seedFor } from "../../identity/attempt.ts";
import { authorization, requireAdmin } from "../../identity/authenticate.ts";
import { issueLoginLink } from "../../identity/sign-in/login-links.ts";
import { recover } from "../../identity/supervision/recovery.ts";
import { createAgent, findCreated } from "../../owner/agents/create-agent.ts";
import { readBody } from "../../platform/http/arguments.ts";
import type { Relay } from "../../platform/relay.ts";
import { diagnose } from "../doctor.ts";
import { diagnosePeer } from "../peer-doctor.ts";
import { purge } from "../retention/purge.ts";
import { rotateOneBatch, rotationState } from "../rotate-kek.ts";
import { deleteAsOperator } from "./delete-agent.ts";

const AGENTS_PER_PAGE = 500;

export function adminRoutes(relay: Relay): Hono {
  return new Hono()
    .use(async (context, next) => {
      requireAdmin(relay, context.req.raw);
      await next();
    })
    .post("/agents", async (context) => {
      const { display_name, send_policy, ...named } = await readBody(context, newAgentRequest);
      const seed = seedFor(
        relay,
        context,
        `admin ${named.account ?? ""}`,
        toUtf8(authorization(context.req.raw) ?? ""),
      );
      const order = { ...named, seed, displayName: display_name, sendPolicy: send_policy };
      const { address, apiKey, fingerprint } = await findOrMake(
        () => findCreated(relay, seed, order),
        () => createAgent(relay, "admin", order),
      );
      const created: NewAgentResponse = { address, api_key: apiKey, fingerprint };
      return context.json(created, 201, { "cache-control": "no-store" });
    })
    .get("/agents", async (context) => {
      const after = context.req.query("after");
      const rows = await listAgents(
        relay.db,
        after ? parseAddress(after, relay.domains) : "",
        AGENTS_PER_PAGE,
      );
      const page: AgentListResponse = {
        agents: rows.map((row) => ({
          handle: row.handle,
          address: formatAddress(row.handle, relay.domains),
          account: row.account,
          custody: row.custody,
          fingerprint: fingerprintOf(row.keyId),
          unread: row.unread,
          used_bytes: row.usedBytes,
          created_at: formatTime(row.createdAt),
        })),
        next_after: rows[AGENTS_PER_PAGE - 1]?.handle ?? null,
      };
      return context.json(page);
    })
    .delete("/agents/:handle", async (context) =>
      context.json(await deleteAsOperator(relay, context.req.param("handle"))),
    )
    .post("/login-links", async (context) => {
      const { account, create } = await readBody(context, loginLinkRequest);
      return context.json(await issueLoginLink(relay, "admin", account, { create }), 201, {
        "cache-control": "no-store",
      });
    })
    .post("/recoveries", async (context) => {
      const { account } = await readBody(context, recoveryRequest);
      return context.json(await recover(relay, account), 200, { "cache-control": "no-store" });
    })
    .post("/purge", async (context) => {
      const { seconds } = await readBody(context, purgeRequest);
      const signal = seconds ? AbortSignal.timeout(seconds * 1000) : undefined;
      return context.json(await purge(relay, { actor: "admin", signal }));
    })
    .get("/rotate-kek", async (context) => context.json(await rotationState(relay)))
    .post("/rotate-kek", async (context) =>
      context.json(await rotateOneBatch(relay, (await readBody(context, rotationRequest)).after)),
    )
    .post("/doctor/peer", async (context) =>
      context.json({
        findings: await diagnosePeer(relay, (await readBody(context, peerCheckRequest)).domain),
      }),
    )
    .get("/doctor", async (context) => context.json({ findings: await diagnose(relay) }));
}
