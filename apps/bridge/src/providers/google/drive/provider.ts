// Google Drive v3, with the drive.file scope.
import type { GivenFile } from "@agentmail/reader";
import type { DriveFile, DriveProvider } from "../../drive-provider.ts";
import { refused, unavailable } from "../../mail-provider.ts";
import type { WebService } from "../../web/service.ts";
import { googlePages } from "../service.ts";
import {
  driveFileOf,
  FIELDS,
  FILES,
  type FileResource,
  GOOGLE_TYPE,
  lookUp,
  missing,
  pathOf,
  trashFile,
} from "./files.ts";
import { uploadFile } from "./upload.ts";

const LARGEST_PAGE = 1_000;
/** However small a file has to be, a refusal is read whole. */
const REFUSAL_BYTES = 16 * 1024;

const AS_TEXT = { mimeType: "text/plain", ending: ".txt" };
/** CSV holds only the first sheet. */
const EXPORTS = new Map([
  [`${GOOGLE_TYPE}document`, AS_TEXT],
  [`${GOOGLE_TYPE}presentation`, AS_TEXT],
  [`${GOOGLE_TYPE}spreadsheet`, { mimeType: "text/csv", ending: ".csv" }],
]);

function queryFor(name = ""): string {
  const text = name.replace(/[\p{Cc}\p{Cs}]/gu, " ").trim();
  return `trashed = false${text && ` and name contains '${text.replace(/['\\]/g, "\\$&")}'`}`;
}

async function readFile(google: WebService, file: DriveFile, maxBytes: number): Promise<GivenFile> {
  const { ref, name, contentType, size, isFolder } = file;
  const tooLarge = () => refused(`The file is over ${maxBytes} bytes, and was not read.`);
  const form = EXPORTS.get(contentType);
  if (!form && contentType.startsWith(GOOGLE_TYPE))
    throw refused(
      isFolder ? "That is a folder. Name a file." : "Google Drive gives no text for this kind of item.",
    );
  // The size of one of Google's own documents says nothing of its text.
  if (!form && (size ?? 0) > maxBytes) throw tooLarge();
  const { status, bytes, isWhole } = await google.call(form ? `${pathOf(ref)}/export` : pathOf(ref), {
    query: form ? { mimeType: form.mimeType } : { alt: "media" },
    accepts: [404],
    followsRedirects: true,
    maxBytes: Math.max(maxBytes, REFUSAL_BYTES),
  });
  if (status === 404) throw missing();
  if (!isWhole || bytes.length > maxBytes) throw tooLarge();
  if (!form) return { name, contentType, content: bytes };
  // The reader goes by the ending, and a converted document may still be called "report.pdf".
  return { name: name + form.ending, contentType: `${form.mimeType}; charset=utf-8`, content: bytes };
}

/** `firstRetryMs` is the rest after an upload's first failure. It doubles. */
export const googleDrive = (google: WebService, firstRetryMs = 500): DriveProvider => ({
  async check() {
    await google.json(FILES, { query: { pageSize: 1, fields: "files(id)" } });
  },

  async list(name, { offset, limit }) {
    const end = offset + limit;
    // By id, because a change between two pages can bring a file twice.
    const found = new Map<string, FileResource>();
    const pages = googlePages<{ nextPageToken?: string; files?: FileResource[] }>(google, FILES, {
      q: queryFor(name),
      orderBy: "modifiedTime desc",
      pageSize: Math.min(end + 1, LARGEST_PAGE),
      fields: `nextPageToken,files(${FIELDS})`,
    });
    for await (const { files = [] } of pages) {
      for (const file of files) found.set(file.id, file);
      if (found.size > end) break;
    }
    return { files: [...found.values()].slice(offset, end).map(driveFileOf), hasMore: found.size > end };
  },

  async describe(ref) {
    const file = await lookUp(google, ref);
    return file && !file.trashed ? driveFileOf(file) : undefined;
  },

  read: (file, maxBytes) => readFile(google, file, maxBytes),

  async reserve() {
    const { ids } = await google.json<{ ids?: string[] }>(`${FILES}/generateIds`, { query: { count: 1 } });
    if (ids?.[0]) return ids[0];
    throw unavailable("Google Drive gave no id for a new file. Try again later.");
  },

  upload: (ref, file) => uploadFile(google, ref, file, firstRetryMs),
  trash: (ref) => trashFile(google, ref),
});
