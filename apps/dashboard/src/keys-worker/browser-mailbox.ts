import type { Keyring } from "@agentmail/crypto";
import { noblePrimitives } from "@agentmail/crypto/noble";
import type { Mailbox } from "@agentmail/mailbox";
import { type Domains, isHandle, remotePostOffice, splitRemote, wireCall } from "@agentmail/protocol";
import { account, agentPath } from "../api/request.ts";

export interface OpenKeys {
  keyring: Keyring;
  /** Its id. */
  relay: string;
  /** How far the relay's clock is ahead of this machine's. */
  clockOffset: number;
}

const unlocked = async () => ({ locked: false, autoLockAt: null });

/** The same mailbox as on the relay, with its keys here. Only envelopes travel. */
export function browserMailbox(
  handle: string,
  domains: Domains,
  { keyring, relay, clockOffset }: OpenKeys,
): Mailbox {
  const call = wireCall(async (operation, json) => {
    return (await account<{ result: unknown }>("POST", agentPath(handle, `/post/${operation}`), json)).result;
  });
  return {
    handle,
    relay,
    domains,
    postOffice: remotePostOffice(call),
    keychain: {
      custody: "passphrase",
      use: async () => keyring,
      peek: async () => keyring,
      status: unlocked,
      unlock: unlocked,
    },
    pins: {
      fetch: async (handles) =>
        new Map(
          await call("fetch_pins", {
            handles: handles.filter((name) => isHandle(name) || splitRemote(name)),
          }),
        ),
      move: async (peer, _, { keyId }) => void (await call("follow_key", { handle: peer, keyId })),
    },
    aliases: async (names) => new Map(await call("expand_aliases", { names: names && [...names] })),
    primitives: noblePrimitives,
    clock: () => Date.now() + clockOffset,
    reportFault: (error) => console.error(error),
  };
}
