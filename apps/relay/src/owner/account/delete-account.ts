// Deleting an account, which its holder and the relay's owner may both do.
import { type Account, deleteAccountIfEmpty, listBridges, shutOutAccount } from "@agentmail/db";
import { deleteAccountRequest, fieldError, forbidden } from "@agentmail/protocol";
import type { Context } from "hono";
import type { SignedIn } from "../../identity/context.ts";
import { readBody } from "../../platform/http/arguments.ts";
import type { Relay } from "../../platform/relay.ts";
import { removeAgent } from "../agents/routes.ts";

/** The request's body has to repeat the account's name. */
export async function deleteAccount(relay: Relay, context: Context<SignedIn>, account: Account) {
  const { accountId, by } = context.var;
  const { id, name, isOwner } = account;
  if (isOwner)
    throw forbidden("A relay cannot be without its owner. Delete your agents, or the relay's data.");
  if ((await readBody(context, deleteAccountRequest)).name.trim().normalize() !== name.normalize()) {
    throw fieldError("name", "That is not this account's name. Type it as shown.");
  }
  const byOwner = accountId !== id;
  // Emptying its mailboxes takes a while. A holder stays signed in for that, so that they can try again.
  if (byOwner) await shutOutAccount(relay.db, by, id);
  const bridges = await listBridges(relay.db, id);
  for (;;) {
    const handles = await deleteAccountIfEmpty(relay.db, by, id, { byOwner });
    if (handles.length === 0) break;
    for (const handle of handles) await removeAgent(relay, by, handle);
  }
  relay.wakeups.announce(bridges.map(({ handle }) => handle));
}
