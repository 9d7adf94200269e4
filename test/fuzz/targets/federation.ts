// What another relay sends or publishes.
import assert from "node:assert/strict";
import { verifyRelayKeys } from "@agentmail/crypto";
import { nodePrimitives as primitives } from "@agentmail/crypto/node";
import { discoveryDocument, FEDERATION_WIRE, isPartyHandle, remoteHandleOf } from "@agentmail/protocol";
import { headerOf } from "../../../apps/relay/src/mail/federation/incoming/receive-mail.ts";
import { readSignature } from "../../../apps/relay/src/mail/federation/signatures.ts";
import vectors from "../../../docs/internals/federation-vectors.json";
import { asBytes, asText, mutate, mutateJson } from "../mutate.ts";
import type { Target } from "../target.ts";

const { document, request, sender } = vectors;
const delivery = JSON.parse(request.body);
const [mail] = FEDERATION_WIRE.deliver.request.parse(delivery).items;
const relay = { id: vectors.receiver.relay_id, domains: { current: "globex.example", former: [] } };
const remote = remoteHandleOf("alice", "acme.example", sender.relay_id);

export const targets: Record<string, Target> = {
  "discovery-document": {
    make: (dice) => mutateJson(dice, document),
    run(json) {
      const { data } = discoveryDocument.safeParse(json);
      const id = data && verifyRelayKeys(primitives, data.keys);
      // Nobody without its keys adds one to a relay's.
      if (id === sender.relay_id)
        assert(
          data.keys.every(({ key }, at) => Buffer.from(key).toString("base64") === document.keys[at].key),
        );
      return Boolean(id);
    },
  },
  "relay-signature": {
    make(dice) {
      const name = dice.pick(["signature", "signature-input", "agentmail-from", "content-type"]);
      return { ...request.headers, [name]: mutate(dice, request.headers[name]) };
    },
    async run(headers: Record<string, string>) {
      const signature = await readSignature({
        method: "POST",
        url: `https://globex.example${request.path}`,
        headers,
      });
      if (!signature?.isBy(primitives, Buffer.from(document.keys[1].key, "base64"))) return false;
      assert.deepEqual(
        [signature.nonce, signature.createdAt, headers["agentmail-from"].trim()],
        [vectors.nonce, vectors.created * 1000, "acme.example"],
      );
    },
  },
  "relay-delivery": {
    make: (dice) => mutateJson(dice, delivery),
    run(json) {
      const { data } = FEDERATION_WIRE.deliver.request.safeParse(json);
      for (const item of data?.items ?? []) if (item.type === "mail") headerOf(relay, remote, item);
      return data !== undefined;
    },
  },
  "crossing-header": {
    make: (dice) => mutate(dice, asText(mail.envelope.header)),
    run(text: string) {
      const header = headerOf(relay, remote, {
        ...mail,
        envelope: { ...mail.envelope, header: asBytes(text) },
      });
      if (header) assert([header.sender, ...header.recipients].every(({ handle }) => isPartyHandle(handle)));
      return header !== undefined;
    },
  },
};
