// Whether a press of Approve stands in for the passkey.
import { refuse } from "@agentmail/keystore/refuse";
import { askConsent, withdrawConsents } from "../../actions/consents.ts";
import type { Linked } from "../../actions/hold.ts";
import type { Bridge } from "../../core/bridge.ts";
import { isPinned } from "../../core/relay/passkeys.ts";
import { configure, type Entry } from "../../store/audit-log.ts";
import { listUndecided, voidApprovalsHere } from "../../store/requests.ts";
import type { Sqlite } from "../../store/sqlite.ts";
import { type Binding, findBinding, setPasskey } from "../../store/telegram-binding.ts";

export const topicOf = ({ id, bot, chat, user }: Binding) =>
  ({ tool: "enable_telegram", subject: `${bot.apiRoot} ${bot.id} ${chat} ${user} ${id}` }) as const;

export const isApproving = (db: Sqlite) => isPinned(db, findBinding(db)?.passkey);

/** Gives the consent that the passkey has to approve. */
export async function askToApprove(bridge: Linked, binding: Binding) {
  const { bot, chat, user, userName, hasPreviews } = binding;
  if (!hasPreviews)
    throw refuse(
      "Without previews you could not see what you approve. Set Telegram up again without --no-previews.",
    );
  return askConsent(bridge, {
    ...topicOf(binding),
    action: {
      title: "Allow approving in Telegram?",
      fields: [
        ["Bot", [`@${bot.username} (id ${bot.id})`]],
        ["Bot API server", [bot.apiRoot]],
        ["Chat", [String(chat)]],
        ["User", [`${userName} (id ${user})`]],
      ],
      text: "A press of Approve in this chat will then send mail as you, and carry out whatever else an agent or a rule asks of this bridge, with no passkey. Whoever controls this Telegram account, the bot's token or the Bot API server could use that. Starting a rule still takes your passkey.",
    },
  });
}

/** False if Telegram was removed or set up again since the passkey was asked. */
export function allowApproving({ db }: Pick<Bridge, "db">, subject: string, passkey: string): boolean {
  const binding = findBinding(db);
  if (!binding?.hasPreviews || topicOf(binding).subject !== subject) return false;
  setPasskey(db, passkey);
  return true;
}

/** Turns it off, in one transaction with `change`. That holds before this returns its promise, whatever the relay then says. */
export async function endApproving(
  bridge: Linked,
  entry: Pick<Entry, "action"> & Partial<Pick<Entry, "detail">>,
  change?: () => void,
): Promise<void> {
  const { db, relay } = bridge;
  const { binding, unused } = configure(db, entry, () => {
    const before = {
      binding: findBinding(db),
      unused: listUndecided(db).filter(({ isApprovedHere }) => isApprovedHere),
    };
    setPasskey(db, null);
    voidApprovalsHere(db);
    change?.();
    return before;
  });
  if (binding) await withdrawConsents(bridge, topicOf(binding));
  // Otherwise the agent would be told of an approval that nobody has signed.
  for (const { agent, id } of unused)
    await relay("decide", { agent, id, decision: "rejected" }).catch(() => {});
}

/** For good: pinning that passkey again does not bring it back. */
export async function endApprovingIfPasskeyIsGone(bridge: Linked): Promise<void> {
  const passkey = findBinding(bridge.db)?.passkey;
  if (passkey && !isPinned(bridge.db, passkey))
    await endApproving(bridge, { action: "disable_telegram", detail: { cause: "passkey_gone" } });
}
