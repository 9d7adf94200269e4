import type { Header } from "@agentmail/crypto";
import { findAccountsOf } from "@agentmail/db";
import {
  agentNotFound,
  ECHO_HANDLE,
  fieldError,
  formatAddress,
  humanHandleOf,
  isHumanHandle,
  MailError,
} from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";

/**
 * Only a person's mail is marked as the owner's, and mail to or from a person stays within the account: elsewhere,
 * `human` would read as the reader's own. An agent never changes its account, so this needs no lock.
 */
export async function checkHumanParties(relay: Relay, { sender, recipients, flags }: Header): Promise<void> {
  const isFromHuman = isHumanHandle(sender.handle);
  if (flags.includes("from-owner") !== isFromHuman)
    throw new MailError(
      "VALIDATION_ERROR",
      "The envelope is refused: only a person's mail is marked as the owner's.",
    );
  if (!isFromHuman && !recipients.some(({ handle }) => isHumanHandle(handle))) return;

  const accounts = await findAccountsOf(
    relay.db,
    [sender, ...recipients].map(({ handle }) => handle),
  );
  const accountId = accounts.get(sender.handle);
  for (const { handle, role } of recipients) {
    const address = formatAddress(handle, relay.domains);
    const isOthersHuman = isHumanHandle(handle) && (!accountId || handle !== humanHandleOf(accountId));
    if (isOthersHuman || !accounts.has(handle)) throw agentNotFound(address).about(role);
    if (accounts.get(handle) === accountId || (handle === ECHO_HANDLE && !isFromHuman)) continue;
    throw fieldError(
      role,
      isFromHuman
        ? `${address} is not one of your agents, so nobody got this message. To write to it, compose as one of them.`
        : `${address} is outside your account, and mail to human stays within it, so nobody got this message. Send one to each.`,
    );
  }
}
