// A bridge's keys and its side of the wire, with no mail behind them.
import { createHash, randomUUID } from "node:crypto";
import { createKeyring, publishEpoch, sealForReview } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { sealJson } from "@agentmail/mailbox";
import { BRIDGE_PAIRING, BRIDGE_WIRE, callOn, MailError, wirePath } from "@agentmail/protocol";

export const DRAFT = {
  title: "Send this reply?",
  fields: [
    ["Rule", ["front-desk"]],
    ["To", ["guest@example.net"]],
  ],
  text: "We open at nine.",
  editable: true,
};

/** `request` takes a path. A refusal is thrown. */
export async function scriptedBridge(request, code, { agents = [], clock = Date.now } = {}) {
  const poster = (token) => async (operation, json) => {
    const init = {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(json),
    };
    const { result, error } = await (await request(wirePath("bridge", operation), init)).json();
    if (error) throw MailError.from(error);
    return result;
  };
  const [pairing, keyring] = [callOn(BRIDGE_PAIRING, poster("")), createKeyring(nodePrimitives)];
  const { handle, relayId: relay, origin, passkeys } = await pairing("preview", { code });
  const { token } = await pairing("pair", { code, epoch: publishEpoch({ handle, relay }, keyring) });
  const call = callOn(BRIDGE_WIRE, poster(token));
  const checkedIn = await call("check_in", {
    grants: agents.map((agent) => ({ agent, toolsets: ["send"] })),
    health: { accounts: 1 },
    pinnedPasskeys: passkeys.map(({ credentialId }) => credentialId),
  });

  return {
    ...{ handle, origin, passkeys, checkedIn, call },
    /** In its own name, unless an agent is given. */
    hold(tool = "rule_reply", action = DRAFT, agent = handle, renews = undefined) {
      const { keyId, encPub } = keyring.current;
      const parcel = {
        kind: "action",
        from: { handle, relay, keyring },
        to: { handle: agent, role: "to", keyId, encPub },
        sentAt: clock(),
      };
      const { envelope, contentKey } = sealJson(nodePrimitives, parcel, action);
      return call("hold", {
        tool,
        renews,
        envelope,
        digest: createHash("sha256").update(JSON.stringify(action)).digest(),
        reviewerKey: sealForReview(nodePrimitives, envelope, contentKey, checkedIn.reviewKey),
      });
    },
    claim: (id, agent = handle) => call("claim", { agent, id }),
    report: (id, outcome, agent = handle) => call("report", { agent, id, outcome }),
    decide: (id, decision, more) => call("decide", { agent: handle, id, decision, ...more }),
    follow: async (id) => (await call("follow", { ids: [id] }))[0],
    tell: (news, rule = "front-desk", id = randomUUID()) => call("tell", { id, news, rule }),
  };
}

/** For a relay inside the test's process. */
export async function pairScripted(world, owner, agents) {
  const { code } = await owner.change("POST", "/bridges", { name: "A laptop" });
  return scriptedBridge(world.request, code, { agents, clock: () => world.now });
}
