// A test relay that signs whatever the test tells it to, with the keys of one of the relays on the test's network.
import { randomUUID } from "node:crypto";
import { createKeyring, KeyHistory, publishEpoch, sealEnvelope, toUtf8 } from "@agentmail/crypto";
import { nodePrimitives as primitives } from "@agentmail/crypto/node";
import { lookUpAgents } from "@agentmail/db";
import { encodeParts } from "@agentmail/mailbox";
import { FEDERATION_WIRE } from "@agentmail/protocol";
import * as z from "zod";
import { loadOwnKeys } from "../../apps/relay/src/mail/federation/own-keys.ts";
import { digestOf, sign } from "../../apps/relay/src/mail/federation/signatures.ts";

export function forgingPeer(own, target) {
  const keyrings = new Map();
  const keyringOf = (handle) =>
    keyrings.get(handle) ?? keyrings.set(handle, createKeyring(primitives)).get(handle);

  async function signed(operation, json, { headers: more, at = own.now, keys } = {}) {
    const body = toUtf8(JSON.stringify(json));
    const path = `/v1/federation/${operation}`;
    const unsigned = {
      "content-digest": digestOf(primitives, body),
      "agentmail-from": own.domain,
      "agentmail-to": target.relay.id,
      ...more,
    };
    const message = { method: "POST", url: `https://${target.domain}${path}`, headers: unsigned };
    return {
      path,
      body,
      method: "POST",
      headers: await sign(message, keys ?? (await loadOwnKeys(own.relay)), at, randomUUID()),
    };
  }
  async function post({ path, ...init }) {
    const response = await target.request(path, init);
    return {
      http: response.status,
      retryAfter: response.headers.get("retry-after"),
      ...(await response.json()),
    };
  }

  const peer = {
    signed,
    post,
    call: async (...request) => post(await signed(...request)),

    profile: (handle) => ({
      ...{ handle, custody: "local", createdAt: 0, displayName: null, description: null },
      epochs: [publishEpoch({ handle, relay: own.relay.id }, keyringOf(handle))],
    }),

    /** `letter` replaces parts of what is sealed, and `sender` parts of the sender's name. */
    async mail(from, to, { sender, also = [], body = "A body", attachments, ...letter } = {}) {
      const [{ epochs }] = await lookUpAgents(target.db, [to]);
      const { keyId, encPub } = new KeyHistory(primitives, { handle: to, relay: target.relay.id }, epochs)
        .latest;
      const recipient = {
        handle: to,
        relay: target.relay.id,
        domain: target.domain,
        role: "to",
        keyId,
        encPub,
      };
      const { envelope, header } = sealEnvelope(primitives, {
        ...{ kind: "mail", threadId: null, parentId: null, sentAt: own.now },
        sender: {
          handle: from,
          relay: own.relay.id,
          domain: own.domain,
          identity: keyringOf(from).current,
          ...sender,
        },
        recipients: [recipient, ...also.map((party) => ({ ...recipient, ...party }))],
        parts: encodeParts({ subject: "Forged", body, attachments }),
        ...letter,
      });
      return {
        type: "mail",
        id: header.id,
        from,
        to,
        envelope,
        recipientKey: envelope.recipientKeys[0],
        expectsReply: false,
        action: null,
      };
    },

    delivery: (items) =>
      z.encode(FEDERATION_WIRE.deliver.request, {
        mark: 0,
        greeting: null,
        items,
        profiles: [...new Set(items.map(({ from }) => from))].map(peer.profile),
      }),

    /** Each result as one word: its reason, or else its status. */
    deliver: async (...items) =>
      (await peer.call("deliver", peer.delivery(items))).results.map(
        ({ status, reason }) => reason ?? status,
      ),
  };
  return peer;
}
