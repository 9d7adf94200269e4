// The plaintext inside an envelope's parts.
import { type Carried, CryptoError, encodeForward, fromUtf8, toUtf8 } from "@agentmail/crypto";
import {
  type Attachment,
  countCharacters,
  LIMITS,
  nameKey,
  outside,
  type TaskAction,
} from "@agentmail/protocol";
import * as z from "zod";
import { isLarge, type LargeAttachment, listedAttachment } from "./files/listing.ts";

const summarySchema = z.object({
  subject: z
    .string()
    .refine((subject) => countCharacters(subject) <= LIMITS.subjectCharacters && !/[\0\r\n]/.test(subject)),
  attachments: z
    .array(listedAttachment)
    .max(LIMITS.attachments)
    .refine((list) => new Set(list.map(({ name }) => nameKey(name))).size === list.length)
    .default([]),
  expects_reply: z.boolean().default(false),
  /** Believed only of a bridge. */
  outside: outside.optional(),
});

export type Summary = z.infer<typeof summarySchema>;

export interface Content {
  subject: string;
  body: string;
  attachments?: readonly (Attachment | LargeAttachment)[];
  expectsReply?: boolean;
  forward?: Carried;
}

function describe(attachment: Attachment | LargeAttachment) {
  if (isLarge(attachment)) return attachment.listed;
  const { name, contentType, isText, content } = attachment;
  const content_type = contentType ?? (isText ? "text/plain" : "application/octet-stream");
  return { name, content_type, size: content.length, text: isText };
}

/** The one form that a summary is written in. */
export function encodeSummary({ subject, attachments, expects_reply, outside }: Summary): Uint8Array {
  const listed = attachments.map(({ name, content_type, size, text, file }) => ({
    name,
    content_type,
    size,
    text: text || undefined,
    file: file && { id: file.id, key: file.key, sha256: file.sha256 },
  }));
  const summary = {
    subject,
    attachments: listed.length > 0 ? listed : undefined,
    expects_reply: expects_reply || undefined,
    outside,
  };
  return toUtf8(JSON.stringify(summary));
}

export const encodeBody = ({ body, forward }: Content) =>
  forward ? encodeForward(toUtf8(body), forward) : toUtf8(body);

export function encodeParts(content: Content): Uint8Array[] {
  const { subject, attachments = [], expectsReply } = content;
  const summary = { subject, attachments: attachments.map(describe), expects_reply: expectsReply ?? false };
  return [
    encodeSummary(summary),
    encodeBody(content),
    ...attachments.flatMap((file) => (isLarge(file) ? [] : [file.content])),
  ];
}

/** What the header signs of them. */
export const largeFilesOf = ({ attachments = [] }: Content) =>
  attachments.filter(isLarge).map(({ signed }) => signed);

function decoding<Value>(part: string, decode: () => Value): Value {
  try {
    return decode();
  } catch {
    // The parser's own message would quote the plaintext.
    throw new CryptoError("MALFORMED", `the ${part} is not well formed`);
  }
}

export function decodeSummary(bytes: Uint8Array, { isBridged = false } = {}): Summary {
  return decoding("summary", () => {
    const summary = summarySchema.parse(JSON.parse(fromUtf8(bytes)));
    // An agent could otherwise pose as any outside sender.
    if (isBridged !== (summary.outside !== undefined)) throw new Error();
    return summary;
  });
}

export function decodeBody(bytes: Uint8Array): string {
  return decoding("body", () => fromUtf8(bytes));
}

export interface Draft extends Content {
  to: readonly string[];
  cc: readonly string[];
  threadId: string | null;
  parentId: string | null;
  isTask?: boolean;
  /** Taken on the task that this answers. */
  taskAction?: TaskAction;
}
