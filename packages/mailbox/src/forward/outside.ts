// Fetches what a bridge's copy lacks, with the reader's own tools: so it is guarded and masked, and nothing withheld comes.
import { concat, fromBase64, toUtf8 } from "@agentmail/crypto";
import {
  type Attachment,
  countCharacters,
  isAttachmentName,
  isMediaType,
  MailError,
  nameKey,
} from "@agentmail/protocol";
import type { SoundMail } from "../inspect.ts";
import { callBridge } from "../live/call-bridge.ts";
import type { Mailbox } from "../mailbox.ts";
import { REST_OF_TEXT, textNameOf } from "./gaps.ts";

/** No call starts after this, because clients give up on the send after a minute. */
const FETCH_MS = 12_000;

export interface Room {
  files: number;
  bytes: number;
  /** The `nameKey` of each file that the forward has already. */
  taken: Set<string>;
}

type Page = { text?: string | null; base64?: string; next_offset?: number };

/** What does not fit, or cannot be had now, is left out. */
export async function fetchFromProvider(
  mailbox: Mailbox,
  mail: SoundMail,
  room: Room,
): Promise<Attachment[]> {
  const outside = mail.opened?.summary.outside;
  if (!outside || outside.withheld) return [];
  const { id } = mail.header;
  const deadline = performance.now() + FETCH_MS;
  const fetched: Attachment[] = [];
  let left = room.bytes;

  async function readAll(start: number, read: (offset: number) => Promise<Page>) {
    const pieces: Uint8Array[] = [];
    let [size, isText] = [0, true];
    for (let offset: number | undefined = start; offset !== undefined; ) {
      if (fetched.length >= room.files || performance.now() > deadline) return undefined;
      const { text, base64, next_offset }: Page = await read(offset).catch((error) => {
        if (error instanceof MailError) return {};
        throw error;
      });
      isText = typeof text === "string";
      const piece = typeof text === "string" ? toUtf8(text) : base64 !== undefined && fromBase64(base64);
      if (!piece || size + piece.length > left) return undefined;
      size += piece.length;
      pieces.push(piece);
      offset = next_offset;
    }
    return { content: concat(...pieces), isText };
  }

  function add(file: Attachment): void {
    if (!isAttachmentName(file.name) || room.taken.has(nameKey(file.name))) return;
    room.taken.add(nameKey(file.name));
    left -= file.content.length;
    fetched.push(file);
  }

  const rest =
    outside.cut &&
    (await readAll(countCharacters(mail.body ?? ""), async (offset) => {
      const { body, next_offset } = await callBridge(mailbox, "read_message", { id, offset });
      return { text: body, next_offset };
    }));
  if (rest) add({ name: REST_OF_TEXT, ...rest });

  for (const { name, content_type, size } of outside.attachments) {
    const file = await readAll(0, async (offset) => {
      const page = await callBridge(mailbox, "read_attachment", { id, name, offset });
      // A file's warnings could not travel with it.
      return page.warnings?.length || (page.base64 !== undefined && size > left) ? {} : page;
    });
    if (!file) continue;
    if (file.isText && !content_type.startsWith("text/")) add({ name: textNameOf(name), ...file });
    else add({ name, contentType: isMediaType(content_type) ? content_type : undefined, ...file });
  }
  return fetched;
}
