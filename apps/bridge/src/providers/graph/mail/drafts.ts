// Puts a MIME message into Drafts. One that is too large for a request goes without its files, which follow.
import type {
  AttachmentItem,
  FileAttachment,
  Message,
  UploadSession,
} from "@microsoft/microsoft-graph-types";
import { refused, unavailable } from "../../mail-provider.ts";
import type { ServiceRequest, WebService } from "../../web/service.ts";
import { type DetachedFile, detachFiles } from "./detach.ts";
import { messageUrl } from "./odata.ts";

const MIB = 1024 * 1024;
const LARGEST_REQUEST_BYTES = 4 * MIB;
/** The most that an administrator can allow. */
const LARGEST_MESSAGE_BYTES = 150 * MIB;
const CHUNK_BYTES = 2 * MIB;

const inBase64 = (bytes: Uint8Array) => 4 * Math.ceil(bytes.length / 3);
export const fitsOneRequest = (raw: Uint8Array) => inBase64(raw) < LARGEST_REQUEST_BYTES;

export const asMime = (raw: Buffer): ServiceRequest => ({
  method: "POST",
  headers: { "content-type": "text/plain" },
  body: raw.toString("base64"),
});

/** A draft that stays behind does less harm than an error that hides the first. */
export async function discardDraft(graph: WebService, id: string): Promise<void> {
  await graph.call(messageUrl(id), { method: "DELETE", isRepeatable: true, accepts: [404] }).catch(() => {});
}

async function upload(graph: WebService, draft: string, { bytes, ...facts }: DetachedFile): Promise<void> {
  const item: AttachmentItem = { attachmentType: "file", size: bytes.length, ...facts };
  const { uploadUrl } = await graph.json<UploadSession>(
    `${messageUrl(draft)}/attachments/createUploadSession`,
    {
      method: "POST",
      json: { AttachmentItem: item },
      isRepeatable: true,
    },
  );
  let status = 0;
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    const body = bytes.subarray(start, start + CHUNK_BYTES);
    const range = `bytes ${start}-${start + body.length - 1}/${bytes.length}`;
    // A range that has come already is refused, so none is stored twice.
    ({ status } = await graph.call(uploadUrl ?? "", {
      method: "PUT",
      headers: { "content-type": "application/octet-stream", "content-range": range },
      body,
      isAnonymous: true,
      isRepeatable: true,
    }));
  }
  if (status !== 201) throw unavailable("Microsoft did not take all of a file. Try again later.");
}

/** Graph refuses an upload session for a file that fits a request. */
async function attach(graph: WebService, draft: string, file: DetachedFile): Promise<void> {
  const { bytes, ...facts } = file;
  const bare = { "@odata.type": "#microsoft.graph.fileAttachment", ...facts, contentBytes: "" };
  if (Buffer.byteLength(JSON.stringify(bare)) + inBase64(bytes) >= LARGEST_REQUEST_BYTES)
    return upload(graph, draft, file);
  const json: FileAttachment = { ...bare, contentBytes: bytes.toString("base64") };
  await graph.call(`${messageUrl(draft)}/attachments`, { method: "POST", json });
}

/** Gives its id. A draft that cannot be finished is removed. */
export async function createDraft(graph: WebService, raw: Buffer): Promise<string> {
  if (raw.length > LARGEST_MESSAGE_BYTES)
    throw refused("Microsoft takes no message over 150 MB. Leave some files out.");
  const parts = fitsOneRequest(raw) ? { rest: raw, files: [] } : await detachFiles(raw);
  if (!parts || !fitsOneRequest(parts.rest))
    throw refused(
      "Microsoft takes at most 3 MB of a message besides its files, and of a signed one in all. Shorten it.",
    );
  const { id = "" } = await graph.json<Message>("/me/messages", asMime(parts.rest));
  try {
    for (const file of parts.files) await attach(graph, id, file);
    return id;
  } catch (error) {
    await discardDraft(graph, id);
    throw error;
  }
}
