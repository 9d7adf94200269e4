// `human` is the person who owns the caller's account. Envelopes name that person by a handle of the account's own.
import type { Header } from "@agentmail/crypto";
import { type Copy, fieldError, HUMAN, isHumanHandle, MailError } from "@agentmail/protocol";
import type { Draft } from "./content.ts";
import type { Mailbox } from "./mailbox.ts";

export const RELAY_CAN_READ =
  "The keys of human are on the relay, so the relay can read mail to and from that address. Keep secrets out of such mail.";

/** Any other handle stays as it is. */
export async function resolveHuman({ postOffice }: Mailbox, handle: string): Promise<string> {
  if (handle !== HUMAN) return handle;
  const [entry] = await postOffice.lookUp({ handles: [HUMAN] });
  if (entry && isHumanHandle(entry.handle)) return entry.handle;
  throw new MailError("UNAVAILABLE", "The relay did not say whom human stands for. Try again.", 1);
}

/** The draft with `human` resolved, however it came to be named: directly, by an alias, or beside a reply's own recipients. */
export async function addressHuman(mailbox: Mailbox, draft: Draft): Promise<Draft> {
  if (!draft.to.includes(HUMAN) && !draft.cc.includes(HUMAN)) return draft;
  const human = await resolveHuman(mailbox, HUMAN);
  const resolve = (handles: readonly string[]) => [
    ...new Set(
      handles.flatMap((handle) => (handle !== HUMAN ? handle : human === mailbox.handle ? [] : human)),
    ),
  ];
  const to = resolve(draft.to);
  if (to.length === 0) throw fieldError("to", "That address is your own. Name one of your agents.");
  return { ...draft, to, cc: resolve(draft.cc).filter((handle) => !to.includes(handle)) };
}

export const ownerFlags = ({ handle }: Mailbox) => (isHumanHandle(handle) ? (["from-owner"] as const) : []);

/** The signed flag, the signer and the post office's word on the account all say "owner", or none does. */
export function isOwnershipSound({ trust }: Copy, { flags, sender }: Header): boolean {
  const isFlagged = flags.includes("from-owner");
  return isFlagged === isHumanHandle(sender.handle) && isFlagged === (trust === "owner");
}

/** An agent that keeps its keys from the relay may take all of its mail for private. */
export const relayReadsNotice = ({ keychain }: Mailbox, parties: readonly string[]) =>
  keychain.custody === "local" && parties.some(isHumanHandle) ? RELAY_CAN_READ : undefined;
