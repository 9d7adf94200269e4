// The large files of a message that waits for approval.
import { CryptoError, decodeHeader, type Envelope, type Header } from "@agentmail/crypto";
import { type Approval, type FileAccess, mayAttach } from "@agentmail/db";
import { asLarge, type ListedAttachment, readLarge } from "@agentmail/mailbox";
import { MailError, noSuchUpload } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import { largeFilesOfHeld, loadHeld, openHeldAction } from "../approvals/held-mail.ts";
import { storedChunks } from "./store.ts";
import { uploadedSince } from "./sweep.ts";

type SignedFiles = Header["files"];

async function* readHeld(relay: Relay, access: FileAccess, files: SignedFiles, listed: ListedAttachment) {
  try {
    yield* readLarge(storedChunks(relay, access), { files }, listed);
  } catch (error) {
    if (!(error instanceof CryptoError)) throw error;
    throw new MailError("SIGNATURE_INVALID", {
      agent:
        "A stored file is not what the message signs, so it cannot be shown to your owner. Upload it again.",
      person: "The stored file is not what the agent signed, so it is not shown. Reject the request.",
    });
  }
}

/** Reads each file through, so that the hash which the owner is shown is that of what a recipient would get. */
export async function requireHeldFiles(
  relay: Relay,
  { handle, accountId }: { handle: string; accountId: string },
  { envelope, reviewerKey }: { envelope: Envelope; reviewerKey: Uint8Array },
): Promise<void> {
  const { files } = decodeHeader(envelope.header);
  if (files.length === 0) return;
  if (!(await mayAttach(relay.db, handle, files, uploadedSince(relay.clock())))) throw noSuchUpload();
  for (const listed of largeFilesOfHeld(relay, accountId, envelope, reviewerKey))
    for await (const _ of readHeld(relay, "checked", files, listed));
}

async function filesOf(relay: Relay, approval: Approval) {
  const { accountId, reviewerKey, bridge } = approval;
  const held = reviewerKey && (await loadHeld(relay, approval));
  if (!held) return { listed: [], signed: [] };
  const opening = [relay, accountId, held.envelope, reviewerKey] as const;
  if (!bridge)
    return { listed: largeFilesOfHeld(...opening), signed: decodeHeader(held.envelope.header).files };
  const uploads = (openHeldAction(...opening).uploads ?? []).map(asLarge);
  return { listed: uploads.map(({ listed }) => listed), signed: uploads.map(({ signed }) => signed) };
}

/** Only while the request is pending. */
export async function openHeldFile(relay: Relay, approval: Approval, fileId: string) {
  const files = await filesOf(relay, approval);
  const listed = files.listed.find(({ file }) => file?.id === fileId);
  if (!listed) throw new MailError("NOT_FOUND", "No pending request has that file. Load the request again.");
  const { name, size } = listed;
  return { name, size, read: () => readHeld(relay, { approvalId: approval.id }, files.signed, listed) };
}
