import {
  type Author,
  closeAnsweredRequests,
  deleteAgent,
  findBridgeGrant,
  findOwnedAgent,
  isHandleTaken,
  listAgentsOf,
  lockAccount,
  releaseLoopBrake,
  updateAgent,
  withdrawPairings,
} from "@agentmail/db";
import {
  agentSwitchesRequest,
  createAgentRequest,
  forbidden,
  type HandleCheck,
  handleQuery,
  MailError,
  parseNewHandle,
  profileRequest,
  quote,
  reading,
} from "@agentmail/protocol";
import { Hono } from "hono";
import { presentIssued } from "../../identity/api-key.ts";
import { findOrMake, seedOf } from "../../identity/attempt.ts";
import type { OwnAgent, SignedIn } from "../../identity/context.ts";
import { requirePasskeyCheck } from "../../identity/supervision/supervised.ts";
import { withdrawStopped } from "../../mail/federation/outgoing/settle.ts";
import { sendTestMessage } from "../../mail/post-office/echo.ts";
import { wakeForTasks } from "../../mail/tasks/wake.ts";
import { readBody, readQuery } from "../../platform/http/arguments.ts";
import { namedPage } from "../../platform/http/named-page.ts";
import type { Relay } from "../../platform/relay.ts";
import { createAgent, findCreated, handleTaken } from "./create-agent.ts";
import { presentAgent, presentDetail } from "./present.ts";
import { suggestHandle } from "./suggest-handle.ts";

export async function removeAgent(relay: Relay, by: Author, handle: string): Promise<void> {
  // Its blocks go with it, and what they have stopped must not leave then.
  await withdrawStopped(relay, handle);
  await deleteAgent(relay.db, by, handle);
  relay.wakeups.announce([handle]);
  await wakeForTasks(relay, by.now);
  relay.keyrings.delete(handle);
  await relay.vault.forget(handle);
}

const keepsApproval = () =>
  forbidden(
    "This agent reads real mail through a bridge, and could forward it to any handle. Withdraw its grant first, with: agentmail bridge grant AGENT --remove",
  ).about("send_policy");

/** Someone whose new agent's key never reached them tries its handle again. */
async function requireNotOwn(relay: Relay, accountId: string, handle: string): Promise<void> {
  if (!(await findOwnedAgent(relay.db, accountId, handle))) return;
  throw new MailError(
    "HANDLE_TAKEN",
    `The handle ${quote(handle)} is taken by an agent of yours. Get an API key under its Keys, or choose another.`,
  ).about("handle");
}

async function checkHandle(relay: Relay, accountId: string, text: string): Promise<HandleCheck> {
  try {
    const handle = parseNewHandle(text);
    await requireNotOwn(relay, accountId, handle);
    return { handle, problem: (await isHandleTaken(relay.db, handle)) ? handleTaken(handle).message : null };
  } catch (error) {
    if (error instanceof MailError) return { handle: text, problem: error.message };
    throw error;
  }
}

export function agentListRoutes(relay: Relay) {
  return new Hono<SignedIn>()
    .get("/free-handle", async (context) => {
      const { handle } = readQuery(context, handleQuery);
      return context.json(
        await checkHandle(relay, context.var.accountId, handle ?? (await suggestHandle(relay))),
      );
    })
    .get("/agents", async (context) => {
      const { accountId, by } = context.var;
      const page = await namedPage(
        context,
        async (search) =>
          (await listAgentsOf(relay.db, relay.domains, by.now, accountId, search)).map((agent) =>
            presentAgent(relay, agent),
          ),
        ({ handle }) => handle,
      );
      return context.json(page);
    })
    .post("/agents", async (context) => {
      const { account, actor } = context.var.visitor;
      const {
        handle,
        display_name,
        description,
        keys,
        send_policy = "free",
        accepts,
        isolated,
      } = await readBody(context, createAgentRequest);
      if (send_policy !== "free") await requirePasskeyCheck(relay, context);
      const seed = seedOf(relay, context);
      const order = {
        ...{ seed, handle, description, accepts, isolated },
        accountId: account.id,
        displayName: display_name,
        sendPolicy: send_policy,
        passphraseKeys: keys && { epoch: keys.epoch, wrappedKeyring: keys.wrapped_keyring },
      };
      async function make() {
        await requireNotOwn(
          relay,
          account.id,
          reading("handle", () => parseNewHandle(handle)),
        );
        return createAgent(relay, actor, order);
      }
      const made = await findOrMake(() => findCreated(relay, seed, order), make);
      return context.json(presentIssued(relay, made.handle, made), 201);
    });
}

export function agentRoutes(relay: Relay) {
  const { db } = relay;
  return new Hono<OwnAgent>()
    .get("/", async (context) => context.json(await presentDetail(relay, context.var.agent)))
    .put("/profile", async (context) => {
      const { agent, by } = context.var;
      const { display_name = null, description = null } = await readBody(context, profileRequest);
      await updateAgent(
        db,
        by,
        { ...agent, action: "agent.edit" },
        { displayName: display_name, description },
      );
      return context.json({});
    })
    .patch("/", async (context) => {
      const { agent, by } = context.var;
      const {
        paused,
        listed,
        accepts,
        accepts_remote,
        isolated,
        send_policy: sendPolicy,
      } = await readBody(context, agentSwitchesRequest);
      // Or opening it to this relay again would open it to every relay.
      const acceptsRemote = accepts === "contacts" ? accepts : accepts_remote;
      if (sendPolicy !== undefined) await requirePasskeyCheck(relay, context);
      await db.transaction(async (tx) => {
        if (sendPolicy !== undefined) {
          await lockAccount(tx, agent.accountId);
          await withdrawPairings(tx, agent.accountId);
          if (sendPolicy === "free" && (await findBridgeGrant(tx, agent.handle))) throw keepsApproval();
        }
        const set = (verb: string, change: Parameters<typeof updateAgent>[3]) =>
          updateAgent(tx, by, { ...agent, action: `agent.${verb}` }, change);
        if (paused !== undefined) await set(paused ? "pause" : "resume", { paused });
        if (listed !== undefined) await set(listed ? "list" : "unlist", { listed });
        if (isolated !== undefined) await set(isolated ? "isolate" : "rejoin", { isolated });
        if (accepts !== undefined) await set(`accept_${accepts}`, { accepts });
        if (acceptsRemote !== undefined) await set(`accept_remote_${acceptsRemote}`, { acceptsRemote });
        if ((accepts ?? acceptsRemote) !== undefined) await closeAnsweredRequests(tx, by.now, agent.handle);
        if (sendPolicy !== undefined) await set(`policy_${sendPolicy}`, { sendPolicy });
      });
      if ((accepts ?? acceptsRemote) !== undefined) relay.onOutboxQueued();
      return context.json({});
    })
    .delete("/", async (context) => {
      await removeAgent(relay, context.var.by, context.var.agent.handle);
      return context.json({});
    })
    .delete("/loop", async (context) => {
      await releaseLoopBrake(db, context.var.by, context.var.agent.handle);
      return context.json({});
    })
    .post("/test-message", async (context) =>
      context.json({ id: await sendTestMessage(relay, context.var.by, context.var.agent.handle) }, 201),
    );
}
