// What the guard has withheld, for its owner: unmasked, and with the text that was hidden.

import { formatTime, MailError } from "@agentmail/protocol";
import type { Reader } from "@agentmail/reader";
import { type Loaded, loadMail } from "../mail/fetch.ts";
import { locate } from "../mail/locate.ts";
import { configure } from "../store/audit-log.ts";
import { findKnown } from "../store/messages.ts";
import { type BridgeProfile, bridgeCommand } from "../store/profile.ts";
import { readSetting } from "../store/settings.ts";
import { countWithheld, listWithheld, release, withheldById } from "../store/withheld.ts";
import {
  countWithheldItems,
  findWithheldItem,
  listWithheldItems,
  releaseItem,
} from "../store/withheld-items.ts";
import { chooseAccount } from "./accounts.ts";
import { describeMail } from "./inspect.ts";
import { withAccount } from "./with-provider.ts";

const FILE = "file ";

const notWithheld = ({ folder }: BridgeProfile, id: number | string) =>
  new MailError("NOT_FOUND", `Nothing was withheld as ${id}. See: ${bridgeCommand(folder, "guard list")}`);

/** An event or a Drive file, whose text the bridge keeps until it is released. */
export function describeWithheldItem(profile: BridgeProfile, id: string) {
  const item = findWithheldItem(profile.db, id);
  if (!item) throw notWithheld(profile, id);
  const { kind: part, reasons, at, isReleased: released, text } = item;
  const account = chooseAccount(profile, String(item.account)).address;
  const described = {
    id,
    account,
    folder: "",
    received_at: formatTime(at),
    part,
    file: null,
    reasons,
    withheld_at: formatTime(at),
    released,
  };
  return { described, text };
}

function find(profile: BridgeProfile, id: number) {
  const withheld = withheldById(profile.db, id);
  const message = withheld && findKnown(profile.db, withheld.message);
  if (!message) throw notWithheld(profile, id);
  const account = chooseAccount(profile, String(message.account));
  const { part, reasons, at, isReleased } = withheld;
  const file = part.startsWith(FILE) ? part.slice(FILE.length) : null;
  const described = {
    ...{ id, account: account.address, folder: message.folder, received_at: formatTime(message.receivedAt) },
    part: file === null ? part || "message" : "attachment",
    ...{ file, reasons, withheld_at: formatTime(at), released: isReleased },
  };
  return { account, message, described };
}

/** Newest first. */
export const describeWithheld = (profile: BridgeProfile, limit: number) =>
  [
    ...listWithheld(profile.db, limit).map(({ id }) => find(profile, id).described),
    ...listWithheldItems(profile.db, limit).map(({ id }) => describeWithheldItem(profile, id).described),
  ]
    .sort((one, other) => other.withheld_at.localeCompare(one.withheld_at))
    .slice(0, limit);

async function flaggedPart(reader: Reader, { raw, mail }: Loaded, part: string, name: string | null) {
  if (part === "headers")
    return {
      text: mail.headers.map(({ name, value }) => `${name}: ${value}`).join("\n"),
      hidden: "",
      warnings: [],
    };
  if (name === null) return { text: mail.body, hidden: mail.hidden, warnings: mail.warnings };
  const file = await reader.attachment(raw, name);
  if (file) return reader.text(file);
  throw new MailError(
    "NOT_FOUND",
    "That attachment can no longer be read. Open the message in your mail program.",
  );
}

/** The bridge keeps none of its text, so it is fetched. */
export async function fetchWithheld(profile: BridgeProfile, id: number, reader: Reader) {
  const { db } = profile;
  const { account: stored, message, described } = find(profile, id);
  const loaded = await withAccount(profile, stored, async (account) =>
    loadMail({ reader }, account, await locate(db, account, message)),
  );
  const { body: _, ...head } = describeMail(loaded.mail);
  return { ...described, ...head, ...(await flaggedPart(reader, loaded, described.part, described.file)) };
}

/** False if it had been. */
export function releaseWithheld(profile: BridgeProfile, id: number | string): boolean {
  const { db } = profile;
  const { account, part, reasons, released } = (
    typeof id === "number" ? find(profile, id) : describeWithheldItem(profile, id)
  ).described;
  if (!released)
    configure(db, { action: "release", account, detail: { withheld: id, part, reasons } }, () =>
      typeof id === "number" ? release(db, id) : releaseItem(db, id),
    );
  return !released;
}

export function guardState({ db }: BridgeProfile) {
  const set = readSetting(db, "classifier");
  const classifier = set ? { runtime: set.runtimeFolder, model: set.model, threshold: set.threshold } : null;
  return { classifier, withheld: countWithheld(db) + countWithheldItems(db) };
}
