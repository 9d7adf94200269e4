// Who wrote a forward's originals. The forwarder's word counts for nothing here.
import {
  BODY_PART,
  type Header,
  isPartOf,
  type Primitives,
  type PublicKeys,
  SUMMARY_PART,
  sameBytes,
  verifyEnvelope,
} from "@agentmail/crypto";
import { isBridgeHandle, isHumanHandle, isPartyHandle, type Trust } from "@agentmail/protocol";
import { Correspondents } from "../correspondents.ts";
import { inlineAmong, type ListedAttachment, signedEntryOf } from "../files/listing.ts";
import type { Mailbox } from "../mailbox.ts";
import { loadPresence } from "../presence.ts";
import { humansIn, type Original, unlessMalformed } from "./originals.ts";

export interface CheckedOriginal extends Original {
  isValid: boolean;
  trust: Trust;
}

interface Forward {
  header: Header;
  originals?: CheckedOriginal[];
}

export const sendersOf = (originals: readonly Original[]) =>
  originals.flatMap(({ claimed }) => claimed?.header.sender.handle ?? []).filter(isPartyHandle);

/** Whether its header, summary and body are what the holder of `keys` signed. */
export function isSignedWith(
  keys: PublicKeys | undefined,
  { carried, claimed }: Original,
  { primitives }: Pick<Mailbox, "primitives">,
): boolean {
  if (!keys || !claimed) return false;
  const { header } = claimed;
  return (
    header.kind === (isBridgeHandle(header.sender.handle) ? "bridged" : "mail") &&
    unlessMalformed(() => verifyEnvelope(primitives, carried.head, keys)) !== null &&
    isPartOf(primitives, carried, SUMMARY_PART, carried.summary) &&
    isPartOf(primitives, carried, BODY_PART, carried.body)
  );
}

/** An original is `own` at most, and only if all who passed it on are: a stranger chooses what to repeat, and when. */
export async function checkOriginals(
  mailbox: Mailbox,
  originals: readonly Original[],
  forwarder: Trust,
): Promise<CheckedOriginal[]> {
  const handles = sendersOf(originals);
  // The directory has only the reader's own person, and mail has at most one.
  const humans = originals.flatMap(({ claimed }) => (claimed ? humansIn(claimed.header).slice(0, 1) : []));
  let isInside = forwarder === "own" || forwarder === "owner";
  const [senders, team] = await Promise.all([
    Correspondents.load(mailbox, [...handles, ...humans.filter(isPartyHandle)], { afresh: true }),
    loadPresence(mailbox, isInside ? handles : []),
  ]);
  const checked = originals.map((original): CheckedOriginal => {
    if (!original.claimed) return { ...original, isValid: false, trust: "unknown" };
    const { kind, sender } = original.claimed.header;
    const { handle, keyId } = sender;
    const isValid =
      humansIn(original.claimed.header).every((human) => senders.entryOf(human)) &&
      isSignedWith(senders.keysById(handle, keyId), original, mailbox) &&
      senders.trust(handle, keyId);
    isInside &&= isValid && (team.has(handle) || isHumanHandle(handle));
    const trust = kind === "bridged" ? "external" : isInside ? "own" : "unknown";
    return { ...original, isValid, trust };
  });
  // A local agent names no author under a key that it has not pinned.
  if (mailbox.keychain.custody === "local") await senders.savePins();
  return checked;
}

/** The original's own entry for a file of the forward, if it lists the file in just the same way. */
export function entryIn({ claimed }: Original, { header }: Forward, file: ListedAttachment) {
  const entry = claimed?.summary.attachments.find(
    (listed) => JSON.stringify(listed) === JSON.stringify(file),
  );
  if (!claimed || !entry?.file) return entry;
  const [theirs, ours] = [signedEntryOf(claimed.header, entry), signedEntryOf(header, file)];
  return theirs && ours && sameBytes(theirs.hash, ours.hash) ? entry : undefined;
}

/** The earliest original that has this file. */
export const sourceOf = (mail: Forward, file: ListedAttachment) =>
  mail.originals?.findLast((original) => entryIn(original, mail, file));

/** Any file beside outside mail may have been fetched from its provider. */
export const holdsOutsideMail = ({ originals = [] }: Forward) =>
  originals.some(({ trust }) => trust === "external");

export function trustOfFile(mail: Forward, file: ListedAttachment): Trust | undefined {
  return holdsOutsideMail(mail) ? "external" : sourceOf(mail, file)?.trust;
}

/** False if an inline file is not what an author to whom it is ascribed signed. */
export function isAsSigned(
  primitives: Primitives,
  mail: Forward,
  file: ListedAttachment,
  content: Uint8Array,
) {
  return (mail.originals ?? []).every((original) => {
    const entry = original.isValid && entryIn(original, mail, file);
    if (!entry) return true;
    const position = inlineAmong(original.claimed?.summary.attachments ?? []).indexOf(entry);
    return isPartOf(primitives, original.carried, BODY_PART + 1 + position, content);
  });
}
