// Under /v1/account/bridges.

import { endorsementChallenge } from "@agentmail/approvals";
import { fingerprintOf, toBase64 } from "@agentmail/crypto";
import {
  appendAudit,
  type BridgeRow,
  countWithdrawable,
  deleteBridge,
  listBridges,
  listGrantsOf,
  listPasskeys,
  updateBridge,
} from "@agentmail/db";
import {
  type BridgeList,
  endorsement,
  forbidden,
  formatTime,
  LIMITS,
  MINUTE,
  newBridgeRequest,
  vouchRequest,
} from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import * as z from "zod";
import type { SignedIn } from "../identity/context.ts";
import { requirePasskeyCheck } from "../identity/supervision/supervised.ts";
import { findSigner } from "../mail/approvals/consent.ts";
import { withdrawOrphans } from "../mail/approvals/withdraw.ts";
import { isRunning, isSilent } from "../mail/bridges/health.ts";
import { newBridgeHandle, requireRoomForBridge } from "../mail/bridges/pairing.ts";
import { noSuch, readBody } from "../platform/http/arguments.ts";
import type { Relay } from "../platform/relay.ts";
import { issuePairingCode } from "./pairing-routes.ts";

const lastVouched = (bridge: BridgeRow) =>
  bridge.endorsement === null ? 0 : endorsement.parse(JSON.parse(bridge.endorsement)).at;

async function presentBridges(relay: Relay, accountId: string): Promise<BridgeList> {
  const { db } = relay;
  const [bridges, passkeys] = await Promise.all([listBridges(db, accountId), listPasskeys(db, accountId)]);
  const grants = await listGrantsOf(
    db,
    bridges.map(({ handle }) => handle),
  );
  const open = await Promise.all(bridges.map(({ handle }) => countWithdrawable(db, accountId, handle)));
  return {
    bridges: bridges.map((bridge, at) => ({
      handle: bridge.handle,
      name: bridge.name,
      fingerprint: fingerprintOf(bridge.keyId),
      created_at: formatTime(bridge.createdAt),
      last_contact_at: formatTime(bridge.lastContactAt),
      silent: isSilent(relay, bridge),
      running: isRunning(relay, bridge),
      open_requests: open[at] ?? 0,
      mail_accounts: bridge.mailAccounts,
      lapsed_sign_ins: bridge.lapsed,
      troubled: bridge.troubled,
      agents: grants
        .filter((grant) => grant.bridge === bridge.handle)
        .map(({ agent, toolsets }) => ({ handle: agent, toolsets })),
      passkeys: bridge.pinnedPasskeys,
      last_vouched: lastVouched(bridge),
    })),
    passkeys: passkeys.map(({ credentialId, name, publicKey }) => ({
      id: credentialId,
      name,
      public_key: toBase64(publicKey),
    })),
  };
}

export function ownersBridgeRoutes(relay: Relay) {
  const { db } = relay;

  async function ownBridge(context: Context<SignedIn>) {
    const bridges = await listBridges(db, context.var.accountId);
    const bridge = bridges.find(({ handle }) => handle === context.req.param("handle"));
    if (!bridge) throw noSuch("bridge");
    return bridge;
  }

  return new Hono<SignedIn>()
    .get("/", async (context) => context.json(await presentBridges(relay, context.var.accountId)))
    .post("/", async (context) => {
      const { name } = await readBody(context, newBridgeRequest);
      await requirePasskeyCheck(relay, context);
      await requireRoomForBridge(db, context.var.accountId);
      return issuePairingCode(relay, context, { handle: newBridgeHandle(relay), displayName: name });
    })
    .delete("/:handle", async (context) => {
      const bridge = await ownBridge(context);
      await deleteBridge(db, context.var.by, bridge);
      relay.wakeups.announce([bridge.handle]);
      await withdrawOrphans(relay, { accountId: bridge.accountId });
      return context.json({});
    })
    .post("/:handle/passkeys", async (context) => {
      const { by } = context.var;
      const { at, credential: assertion } = await readBody(context, vouchRequest);
      const bridge = await ownBridge(context);
      const { handle, accountId, pinnedPasskeys } = bridge;
      const passkeys = await listPasskeys(db, accountId);
      const pinned = passkeys.filter(({ credentialId }) => pinnedPasskeys.includes(credentialId));
      // The last one may have been made while the clock was ahead.
      const isRecent =
        Math.abs(at - Math.max(by.now, lastVouched(bridge))) < LIMITS.clockToleranceMinutes * MINUTE;
      if (
        !isRecent ||
        !(await findSigner(relay, endorsementChallenge(handle, at, passkeys), assertion, pinned))
      ) {
        throw forbidden(
          "That is not the answer of a passkey that this bridge trusts, or this device's clock is wrong. Try again, or pair the bridge again.",
        );
      }
      const stored = JSON.stringify(z.encode(endorsement, { at, passkeys, assertion }));
      await db.transaction(async (tx) => {
        await updateBridge(tx, bridge, { endorsement: stored });
        await appendAudit(tx, by, { action: "bridge.vouch", accountId, target: handle });
      });
      return context.json({});
    });
}
