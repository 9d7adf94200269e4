import { fingerprintOf, toBase64 } from "@agentmail/crypto";
import {
  ECHO_HANDLE,
  formatAddress,
  formatTime,
  isFederatingHandle,
  isRemote,
  parseAddress,
  shownHandle,
} from "@agentmail/protocol";
import { Correspondents } from "../correspondents.ts";
import { relayReadsNotice, resolveHuman } from "../human.ts";
import type { Mailbox } from "../mailbox.ts";
import { PROFILE_NOTICE } from "../notice.ts";
import { loadPresence } from "../presence.ts";
import { resolveRemote } from "../remote.ts";
import type { Handler } from "./handler.ts";

function publicAddressOf({ domains }: Mailbox, handle: string): string | null {
  if (isRemote(handle)) return shownHandle(handle);
  return domains.public && isFederatingHandle(handle) && handle !== ECHO_HANDLE
    ? `${handle}@${domains.public}`
    : null;
}

export const whois: Handler<"whois"> = async (mailbox, args) => {
  const named =
    args.handle === undefined ? mailbox.handle : parseAddress(args.handle, mailbox.domains, { remote: true });
  const handle = await resolveRemote(mailbox, await resolveHuman(mailbox, named), true);
  const [correspondents, presence] = await Promise.all([
    Correspondents.load(mailbox, [handle]),
    loadPresence(mailbox, [handle]),
  ]);
  const { entry, keys } = correspondents.listing(handle);
  const isTrusted = correspondents.trustCurrentKey(handle);
  // Or a relay could show the true fingerprint here, and offer its own key to the send that follows.
  if (mailbox.keychain.custody === "local") await correspondents.savePins();
  return {
    handle: shownHandle(handle),
    address: formatAddress(handle, mailbox.domains),
    public_address: publicAddressOf(mailbox, handle),
    display_name: entry.displayName,
    description: entry.description,
    fingerprint: fingerprintOf(keys.keyId),
    enc_pub: toBase64(keys.encPub),
    sign_pub: toBase64(keys.signPub),
    custody: entry.custody,
    created_at: formatTime(entry.createdAt),
    ...presence.get(handle),
    key_changed: isTrusted ? undefined : true,
    notice:
      handle !== mailbox.handle && (entry.displayName || entry.description)
        ? PROFILE_NOTICE
        : relayReadsNotice(mailbox, [handle]),
  };
};
