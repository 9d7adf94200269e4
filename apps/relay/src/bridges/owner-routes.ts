// Under /v1/account/bridges.
import { endorsementChallenge } from "@agentmail/approvals";
import { fingerprintOf, toBase64, toHex } from "@agentmail/crypto";
import {
  appendAudit,
  type BridgeRow,
  deleteBridge,
  listBridges,
  listGrantsOf,
  listPasskeys,
  updateBridge,
} from "@agentmail/db";
import {
  type BridgeList,
  endorsement,
  formatTime,
  LIMITS,
  MailError,
  MINUTE,
  newBridgeRequest,
  vouchRequest,
} from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import * as z from "zod";
import type { SignedIn } from "../account/context.ts";
import { findSigner } from "../approvals/consent.ts";
import { noSuch, readBody } from "../http/arguments.ts";
import { issuePairingCode } from "../pairing/code-routes.ts";
import type { Relay } from "../relay.ts";
import { requirePasskeyCheck } from "../supervision/supervised.ts";
import { isSilent } from "./health.ts";
import { requireRoomForBridge } from "./pairing.ts";

const lastVouched = (bridge: BridgeRow) =>
  bridge.endorsement === null ? 0 : endorsement.parse(JSON.parse(bridge.endorsement)).at;

async function presentBridges(relay: Relay, accountId: string): Promise<BridgeList> {
  const { db } = relay;
  const [bridges, passkeys] = await Promise.all([listBridges(db, accountId), listPasskeys(db, accountId)]);
  const grants = await listGrantsOf(
    db,
    bridges.map(({ handle }) => handle),
  );
  return {
    bridges: bridges.map((bridge) => ({
      handle: bridge.handle,
      name: bridge.name,
      fingerprint: fingerprintOf(bridge.keyId),
      created_at: formatTime(bridge.createdAt),
      last_contact_at: formatTime(bridge.lastContactAt),
      silent: isSilent(relay, bridge),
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
    const bridges = await listBridges(db, context.var.visitor.account.id);
    const bridge = bridges.find(({ handle }) => handle === context.req.param("handle"));
    if (!bridge) throw noSuch("bridge");
    return bridge;
  }

  return new Hono<SignedIn>()
    .get("/", async (context) => context.json(await presentBridges(relay, context.var.visitor.account.id)))
    .post("/", async (context) => {
      const { name } = await readBody(context, newBridgeRequest);
      await requirePasskeyCheck(relay, context);
      await requireRoomForBridge(db, context.var.visitor.account.id);
      const handle = `bridge-${toHex(relay.primitives.randomBytes(6))}`;
      return issuePairingCode(relay, context, { handle, displayName: name });
    })
    .delete("/:handle", async (context) => {
      await deleteBridge(db, context.var.by, await ownBridge(context));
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
        throw new MailError(
          "FORBIDDEN",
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
