// The two ways in which a file's bytes get to Drive.
import { randomUUID } from "node:crypto";
import type { GivenFile } from "@agentmail/reader";
import { hasFault, inDoubt } from "../../mail-provider.ts";
import type { Answer } from "../../web/exchange.ts";
import type { ServiceRequest, WebService } from "../../web/service.ts";
import { FIELDS, FILES, GOOGLE_TYPE } from "./files.ts";

export const TAKEN = 409;
const INCOMPLETE = 308;
const EXPIRED = [404, 410];

/** Every chunk but the last is a multiple of it. */
const GRAIN_BYTES = 256 * 1024;
/** What fits in one goes as a multipart request, which may have 5 MB. */
const CHUNK_BYTES = 16 * GRAIN_BYTES;
const UPLOADS = `/upload${FILES}`;

/**
 * Gives the answer that has the new file, or TAKEN; or undefined after a failure that cannot have made the file.
 * It throws `in_doubt` after one that can. Called again, it goes on from what Drive has.
 */
type Transfer = () => Promise<Answer | undefined>;

/** A stranger may have chosen it. It goes into a header, and one of Google's own would have the file converted. */
function plainType(contentType: string): string {
  const type = contentType.split(";")[0]?.trim().toLowerCase() ?? "";
  const isPlain = /^[\w.+-]+\/[\w.+-]+$/.test(type) && !type.startsWith(GOOGLE_TYPE);
  return isPlain ? type : "application/octet-stream";
}

interface Metadata {
  id: string;
  name: string;
  mimeType: string;
}

function inOneRequest(google: WebService, metadata: Metadata, content: Uint8Array): Transfer {
  const boundary = randomUUID();
  const head = (type: string) => `--${boundary}\r\nContent-Type: ${type}\r\n\r\n`;
  const start = `${head("application/json; charset=UTF-8")}${JSON.stringify(metadata)}\r\n${head(metadata.mimeType)}`;
  const body = Buffer.concat([Buffer.from(start), content, Buffer.from(`\r\n--${boundary}--`)]);
  return () =>
    google.call(UPLOADS, {
      method: "POST",
      query: { uploadType: "multipart", fields: FIELDS },
      headers: { "content-type": `multipart/related; boundary=${boundary}` },
      body,
      accepts: [TAKEN],
    });
}

function receivedBytes({ headers }: Answer): number {
  const last = /^bytes=0-(\d+)$/.exec(headers.get("range") ?? "")?.[1];
  return last === undefined ? 0 : Number(last) + 1;
}

function inChunks(google: WebService, metadata: Metadata, content: Uint8Array): Transfer {
  const { length } = content;
  let session: string | null = null;

  const begin = () =>
    google.call(UPLOADS, {
      method: "POST",
      query: { uploadType: "resumable", fields: FIELDS },
      headers: { "x-upload-content-type": metadata.mimeType, "x-upload-content-length": String(length) },
      json: metadata,
      // A session that gets no bytes makes no file.
      isRepeatable: true,
      accepts: [TAKEN],
    });

  /** It is signed in, so the bytes go to no other host, whatever the session's address. */
  const put = (url: string, range: string, request: ServiceRequest) =>
    google.call(url, {
      method: "PUT",
      headers: { "content-range": `bytes ${range}/${length}` },
      accepts: [INCOMPLETE, TAKEN, ...EXPIRED],
      ...request,
    });

  async function sendFrom(url: string, from: number): Promise<Answer | undefined> {
    if (from >= length) throw inDoubt("Google Drive has every byte, and has not yet made the file.");
    const end = Math.min(from + CHUNK_BYTES, length);
    const answer = await put(url, `${from}-${end - 1}`, { body: content.subarray(from, end) }).catch(
      (error) => {
        if (end === length || !hasFault(error, "in_doubt")) throw error;
      },
    );
    if (answer?.status !== INCOMPLETE) return answer ?? undefined;
    // Drive may have kept less than it was sent.
    const received = receivedBytes(answer);
    return received < from + GRAIN_BYTES ? undefined : sendFrom(url, received);
  }

  async function proceed(): Promise<Answer | undefined> {
    if (session) {
      const state = await put(session, "*", { isRepeatable: true });
      return state.status === INCOMPLETE ? sendFrom(session, receivedBytes(state)) : state;
    }
    const begun = await begin();
    if (begun.status === TAKEN) return begun;
    session = begun.headers.get("location");
    return session ? sendFrom(session, 0) : undefined;
  }

  return async () => {
    const answer = await proceed();
    if (!answer || !EXPIRED.includes(answer.status)) return answer;
    session = null;
    return undefined;
  };
}

export function transferOf(google: WebService, id: string, { name, contentType, content }: GivenFile) {
  const metadata = { id, name, mimeType: plainType(contentType) };
  return (content.length <= CHUNK_BYTES ? inOneRequest : inChunks)(google, metadata, content);
}
