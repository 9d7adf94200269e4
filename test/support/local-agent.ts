// An agent in local custody inside the test's process, so that a test can play a client that cheats.
import { createKeyring, publishEpoch } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { callTool } from "@agentmail/mailbox";
import { MailError, pairRequest, remotePostOffice, wireCall, wirePath } from "@agentmail/protocol";
import * as z from "zod";

export async function pairInProcess(world, { code, handle }) {
  const keyring = createKeyring(nodePrimitives);
  const relay = world.relay.id;
  const body = z.encode(pairRequest, { code, epoch: publishEpoch({ handle, relay }, keyring) });
  const { api_key: apiKey, address } = await world.visitor().ok("POST", "/v1/pair", body);
  const post = async (operation, json) => {
    const init = { method: "POST", headers: { "x-api-key": apiKey }, body: JSON.stringify(json) };
    const { result, error } = await (await world.request(wirePath("post", operation), init)).json();
    if (error) throw MailError.from(error);
    return result;
  };
  const pins = new Map();
  const mailbox = {
    ...{ handle, relay, domains: world.relay.domains, primitives: nodePrimitives, clock: () => world.now },
    postOffice: remotePostOffice(wireCall(post)),
    keychain: {
      custody: "local",
      use: async () => keyring,
      peek: async () => keyring,
      status: async () => ({ locked: false }),
    },
    pins: { fetch: async () => pins, move: async (peer, _, to) => void pins.set(peer, to) },
    aliases: async () => new Map(),
    reportFault(error) {
      throw error;
    },
  };
  const call = async (name, args) => {
    const { result, error } = await callTool(mailbox, name, args);
    return result ?? { error };
  };
  const send = (to, more) =>
    call("send_message", { to: to.handle ?? to, subject: "A subject", body: "A body", ...more });
  return { handle, address, apiKey, keyring, mailbox, call, send };
}
