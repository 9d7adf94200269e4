import { isUtf8 } from "node:buffer";
import { fileToText } from "./files/file-text.ts";
import { Findings } from "./findings.ts";
import { READING_LIMITS } from "./limits.ts";
import type { AttachedFile, FileText, GivenFile, Head, Mail, Reader } from "./mail.ts";
import { asOnTheWire, readFields } from "./mime/fields.ts";
import { readHead } from "./mime/head.ts";
import { layOut } from "./mime/layout.ts";
import { MessageText, tidy } from "./mime/message.ts";
import { contentOf, sizeOf, splitParts } from "./mime/parts.ts";
import { unreadFile, unreadHead, unreadMail } from "./unread.ts";
import { WARNINGS } from "./warnings.ts";

async function headOf(raw: Uint8Array): Promise<Head> {
  const findings = new Findings();
  const head = readHead(readFields(asOnTheWire(raw, findings), findings), findings);
  return { ...head, warnings: findings.warnings };
}

async function mailOf(raw: Uint8Array, isWhole: boolean): Promise<Mail> {
  const findings = new Findings();
  if (!isWhole) findings.warn(WARNINGS.partlyFetched);
  const { head, files, body: whole } = await new MessageText(findings).read(raw);
  const attachments: AttachedFile[] = [];
  for (const { part, ...file } of files) attachments.push({ ...file, size: await sizeOf(part) });
  const body = findings.cut(whole, READING_LIMITS.bodyCharacters);
  return { ...head, body, attachments, hidden: findings.hidden, warnings: findings.warnings };
}

async function attachmentOf(raw: Uint8Array, name: string) {
  const findings = new Findings();
  const { files } = layOut(await splitParts(asOnTheWire(raw, findings), findings), findings);
  const file = files.find((candidate) => candidate.name === name);
  if (!file) return null;
  // A copy, or a small file would keep its whole message in memory.
  const content = new Uint8Array(await contentOf(file.part));
  return { name, contentType: file.contentType, size: content.length, content };
}

async function textOf(file: GivenFile): Promise<FileText> {
  const findings = new Findings();
  const whole = await fileToText(file, findings);
  const text = whole && tidy(findings.cut(whole, READING_LIMITS.fileCharacters), findings);
  return { text, hidden: findings.hidden, warnings: findings.warnings };
}

/** A file without text is given in base64, which a model can read, so the guard has to see any words in it. */
function withBytesForGuard(read: FileText, { content }: GivenFile): FileText {
  if (read.text !== null || !isUtf8(content)) return read;
  return { ...read, hidden: new TextDecoder().decode(content.subarray(0, READING_LIMITS.fileCharacters)) };
}

/**
 * Reads on the caller's thread, within READING_LIMITS but with no limit on time, nor on what a PDF inflates to:
 * for mail from strangers, use `isolatedReader`.
 * Errors are dropped unseen, because their messages may quote the mail.
 */
export function inThreadReader(): Reader {
  const head = (raw: Uint8Array) => headOf(raw).catch(() => unreadHead(WARNINGS.unreadableMessage));
  return {
    head,
    mail: (raw, isWhole) =>
      mailOf(raw, isWhole).catch(async () => unreadMail(await head(raw), WARNINGS.unreadableMessage)),
    attachment: (raw, name) => attachmentOf(raw, name).catch(() => null),
    text: async (file) =>
      withBytesForGuard(await textOf(file).catch(() => unreadFile(WARNINGS.unreadableFile)), file),
    close: async () => {},
  };
}
