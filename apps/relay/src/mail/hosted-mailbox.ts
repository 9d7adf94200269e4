import { listAliases } from "@agentmail/db";
import type { Aliases, Mailbox } from "@agentmail/mailbox";
import type { Caller } from "../identity/authenticate.ts";
import { absentKeychain } from "../identity/custody/absent-keychain.ts";
import { passphraseKeychain } from "../identity/custody/passphrase-keychain.ts";
import { serverKeychain } from "../identity/custody/server-keychain.ts";
import { storedPins } from "../identity/custody/stored-pins.ts";
import type { Relay } from "../platform/relay.ts";
import { type HostedPostOffice, hostedPostOffice } from "./post-office/hosted-post-office.ts";

const KEYCHAINS = {
  server: serverKeychain,
  passphrase: passphraseKeychain,
  local: () => absentKeychain("local"),
};

function storedAliases({ db }: Relay, { accountId, hasAliases }: Caller): Aliases {
  return async (names) => {
    const found = hasAliases && names?.length !== 0 ? await listAliases(db, accountId, names) : [];
    return new Map(found.map(({ name, members }) => [name, members]));
  };
}

/** The mailbox of an agent as the relay has it, for the length of one request. */
export function hostedMailbox(relay: Relay, caller: Caller): Mailbox & { postOffice: HostedPostOffice } {
  return {
    handle: caller.handle,
    relay: relay.id,
    domains: relay.domains,
    postOffice: hostedPostOffice(relay, caller),
    keychain: KEYCHAINS[caller.custody](relay, caller),
    pins: storedPins(relay, caller),
    aliases: storedAliases(relay, caller),
    primitives: relay.primitives,
    clock: relay.clock,
    pause: relay.pause,
    chunksAtOnce: 1,
    scope: caller.scope,
    reportFault: (error) => caller.log.fault("tool.failed", error),
  };
}
