// An agent whose private keys stay in the program, so that its mail is sealed end to end.

import {
  createKeyring,
  encodeKeyring,
  fingerprintOf,
  KeyHistory,
  publishEpoch,
  toBase64,
} from "@agentmail/crypto";
import { noblePrimitives } from "@agentmail/crypto/noble";
import {
  agentNotFound,
  MailError,
  nameOf,
  pairingOffer,
  pairRequest,
  pairResponse,
  parseAddress,
  pinNameOf,
} from "@agentmail/protocol";
import * as z from "zod";
import { AgentMail } from "./agent.ts";
import { Connection } from "./connection.ts";
import type { Identity, LocalOptions } from "./identity.ts";
import { LocalMailbox, storedPin } from "./local-mailbox.ts";
import { otherTransports } from "./transport.ts";
import { AgentMailError } from "./types.ts";

export type { Identity, LocalOptions };

export class LocalAgentMail extends AgentMail {
  readonly #local: LocalMailbox;

  constructor(options: LocalOptions & { identity: Identity }) {
    const local = new LocalMailbox(options);
    const given = { ...options, apiKey: options.identity.api_key };
    otherTransports.set(given, (connection) => local.transportOver(connection));
    super(given);
    this.#local = local;
  }

  /** Makes the keys, and with a pairing code a new agent. Only public keys leave the program. */
  static async pair({ code, ...options }: LocalOptions & { code: string }): Promise<LocalAgentMail> {
    const connection = new Connection(options, "none", "code");
    const post = (path: string, json: object, isRepeatable: boolean) =>
      connection.retrying(() => connection.request(path, { method: "POST", json }), { isRepeatable });
    const {
      handle,
      relay_id: relay,
      replaces,
    } = pairingOffer.parse(await post("/v1/pair/preview", { code }, true));
    // New keys vouch for those that they replace, which takes a person's check.
    if (replaces)
      throw new AgentMailError(
        "VALIDATION_ERROR",
        "That code is for an agent that starts over. Use it with: agentmail pair",
      );
    const keyring = createKeyring(noblePrimitives);
    const request = z.encode(pairRequest, { code, epoch: publishEpoch({ handle, relay }, keyring) });
    const { address, api_key } = pairResponse.parse(await post("/v1/pair", request, false));
    if (!address.startsWith(`${handle}@`))
      throw new AgentMailError("UNAVAILABLE", "The relay has paired another agent than it offered.");
    const pins: Identity["pins"] = [[handle, storedPin(keyring.current)]];
    const identity: Identity = {
      version: 1,
      address,
      api_key,
      keyring: toBase64(encodeKeyring(keyring)),
      pins,
      own_domains: [],
    };
    await options.save(identity);
    return new LocalAgentMail({ ...options, identity });
  }

  /** Pins an agent's key if it has this fingerprint: before first contact, or after `KEY_CHANGED`. */
  trust(address: string, fingerprint: string): Promise<void> {
    return this.#local.use(async ({ domains, postOffice, primitives, relay, pins, handle: own }) => {
      const name = parseAddress(address, domains, { remote: true });
      const entry = (await postOffice.lookUp({ handles: [name], afresh: true })).find(
        ({ handle }) => pinNameOf(handle) === name,
      );
      if (!entry || name === own) throw agentNotFound(address);
      const before = (await pins.fetch([name])).get(name);
      const pin = new KeyHistory(primitives, nameOf(entry.handle, relay), entry.epochs).accept(before);
      const digitsOf = (text: string) => text.toLowerCase().replace(/[\s:-]/g, "");
      if (!pin || digitsOf(fingerprintOf(pin.keyId)) !== digitsOf(fingerprint))
        throw new MailError(
          "KEY_CHANGED",
          `The key that the relay gives for ${name} has another fingerprint. Compare it again.`,
        );
      await pins.move(name, before, pin);
    });
  }
}
