// Files for a draft. They are read when they are chosen, and held to the relay's limits before anything is sent.
import { fromUtf8 } from "@agentmail/crypto";
import { isAttachmentName, isMediaType, LIMITS, nameKey, orElse } from "@agentmail/protocol";
import { formatBytes } from "../ui/index.ts";
import { reveal } from "./reveal.ts";

export interface DraftFile {
  name: string;
  type: string;
  size: number;
  bytes: Uint8Array<ArrayBuffer>;
}

/** By their endings, browsers call TypeScript video, and on Windows a CSV file Excel's. */
const MISTAKEN = /^(video\/|application\/vnd\.ms-excel$)/;

function isText(bytes: Uint8Array): boolean {
  return orElse(() => !fromUtf8(bytes).includes("\0"), false);
}

/** The type decides whether an agent is shown text or base64. */
function typeOf({ type }: File, bytes: Uint8Array): string {
  const listed = isMediaType(type) ? type : undefined;
  if (isText(bytes) && (!listed || MISTAKEN.test(listed))) return "text/plain";
  return listed ?? "application/octet-stream";
}

const refusal = (name: string, cause: string) => new Error(`Nothing was added. “${reveal(name)}” ${cause}.`);

/** Throws unless one message can carry them all. */
export function checkFiles(files: readonly Pick<DraftFile, "name" | "size">[]): void {
  const names = new Set<string>();
  let room: number = LIMITS.fileBytes;
  for (const { name, size } of files) {
    if (names.size === LIMITS.attachments)
      throw refusal(name, `is one too many: a message takes ${LIMITS.attachments} files`);
    if (!isAttachmentName(name)) {
      const rule = `at most ${LIMITS.attachmentNameCharacters} characters, and no slash or control character`;
      throw refusal(name, `needs another name, with ${rule}`);
    }
    if (names.has(nameKey(name))) throw refusal(name, "has the name of another file. Rename or remove one");
    if (size > room) {
      const limit = formatBytes(LIMITS.fileBytes);
      throw refusal(
        name,
        `is ${formatBytes(size - room)} too large: a message takes ${limit} of files in all`,
      );
    }
    names.add(nameKey(name));
    room -= size;
  }
}

export async function readFile(file: File): Promise<DraftFile> {
  const buffer = await file.arrayBuffer().catch(() => {
    throw refusal(file.name, "cannot be read. If it is a folder, attach the files in it");
  });
  const bytes = new Uint8Array(buffer);
  return { name: file.name, type: typeOf(file, bytes), size: bytes.length, bytes };
}
