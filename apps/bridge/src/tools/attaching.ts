// Finds the files that a call names: registered ones, attachments of received mail, and the agent's uploads.

import { buffer } from "node:stream/consumers";
import { nodePrimitives } from "@agentmail/crypto/node";
import { asLarge, readLarge } from "@agentmail/mailbox";
import { fieldError, type HandedFile, LIMITS, MailError, nameKey, quote } from "@agentmail/protocol";
import type { GivenFile } from "@agentmail/reader";
import { digestOf } from "../actions/approved-files.ts";
import { readReceived } from "../actions/sending/attachments.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { readKnowledge } from "../knowledge/files.ts";
import { keepFile, measureKeptFiles } from "../store/kept-files.ts";
import type { AttachmentSource, OutgoingAttachment } from "../store/outgoing.ts";
import { accountFor, type Call, messageFor } from "./call.ts";
import { type Original, originalOf } from "./original.ts";

const MIB = 2 ** 20;
const MOST_KEPT_MIB = 1024;
const RECEIVED = /^([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\/(.+)$/;

export interface Attached {
  file: GivenFile;
  source: AttachmentSource;
}

const badAttachments = (message: string) => fieldError("attachments", message);

async function fetchUpload({ bridge: { relay }, agent }: Call, upload: HandedFile): Promise<Attached> {
  const { listed, signed: file } = asLarge(upload);
  const fetch = (position?: number) => relay("fetch_upload", { agent: agent.handle, file, position });
  const source = {
    primitives: nodePrimitives,
    chunksAtOnce: 4,
    manifest: () => fetch(),
    chunks: async (_: string, first: number, length: number) =>
      (await Promise.all(Array.from({ length }, (_, at) => fetch(first + at)))).filter(
        (chunk) => chunk !== null,
      ),
  };
  const { name, content_type: contentType } = upload;
  const content = await buffer(readLarge(source, { files: [file] }, listed));
  return { file: { name, contentType, content }, source: { uploadedAs: contentType } };
}

/** Each file of a message, or only the one that the agent knows by that name. */
export async function* filesOf(
  { bridge }: Call,
  account: MailAccount,
  { message, mail }: Pick<Original, "message" | "mail">,
  only?: string,
): AsyncGenerator<Attached> {
  const origin = `from the mail of ${mail.from?.address ?? "nobody"}: ${mail.subject}`;
  for (const { name } of mail.attachments) {
    if (only !== undefined && nameKey(account.mask(name)) !== nameKey(only)) continue;
    const file = await readReceived(bridge, account, message.id, name);
    yield { file, source: { message: message.id, attachment: name, origin } };
  }
}

async function findNamed(
  call: Call,
  account: MailAccount,
  given: string,
  folder?: string,
): Promise<Attached> {
  const upload = call.uploads.find(({ id }) => id === given);
  if (upload) return fetchUpload(call, upload);
  const [, id, name = ""] = RECEIVED.exec(given) ?? [];
  if (id) {
    const original = await originalOf(call, account, messageFor(call, "read", id, account.id).message);
    for await (const attached of filesOf(call, account, original, name)) return attached;
    throw badAttachments(
      `That message has no attachment named ${quote(name)}. Take a name from read_message.`,
    );
  }
  if (account.own)
    throw badAttachments(
      `${quote(given)} is neither an upload's file_id nor MESSAGE_ID/NAME. Give one of those.`,
    );
  // A draft can be read back, with no approval in between.
  if (call.tool === "create_draft" || call.tool === "edit_draft") accountFor(call, "knowledge", account.id);
  const registered = account.restore(given);
  const file = await readKnowledge(call.bridge, account.id, registered, given, folder).catch((error) => {
    throw error instanceof MailError && error.code === "NOT_FOUND" ? badAttachments(error.message) : error;
  });
  return { file, source: { registered } };
}

/** The registered files of the mail folder `folder` count beside the account's own. `carried` come first. */
export async function findFiles(
  call: Call,
  account: MailAccount,
  {
    names = [],
    folder,
    carried,
  }: { names?: readonly string[]; folder?: string; carried?: AsyncIterable<Attached> },
): Promise<Attached[]> {
  const found = new Map<string, Attached>();
  let total = 0;
  function add(attached: Attached, given = account.mask(attached.file.name)): void {
    const { name, content } = attached.file;
    if (found.has(nameKey(name)))
      throw badAttachments(
        `"attachments" has a second file with the name of ${quote(given)}. Leave one out.`,
      );
    total += content.length;
    if (total > LIMITS.fileBytes)
      throw new MailError(
        "MESSAGE_TOO_LARGE",
        `The attachments are over ${LIMITS.fileBytes / MIB} MiB together. Send fewer at a time.`,
      );
    found.set(nameKey(name), attached);
  }
  for await (const attached of carried ?? []) add(attached);
  for (const given of names) add(await findNamed(call, account, given, folder), given);
  return [...found.values()];
}

/** For a request. An upload is kept here, because the relay drops it sooner than a renewed request may need it. */
export function listForApproval({ bridge: { db, clock } }: Call, files: Attached[]): OutgoingAttachment[] {
  return files.map(({ file, source }) => {
    const [size, sha256] = [file.content.length, digestOf(file)];
    if ("uploadedAs" in source) {
      if (measureKeptFiles(db) + size > MOST_KEPT_MIB * MIB)
        throw new MailError(
          "MAILBOX_FULL",
          `The bridge holds ${MOST_KEPT_MIB} MiB of uploads for unsent mail already. Ask your user (write to human) to decide those requests.`,
        );
      keepFile(db, sha256, file.content, clock());
    }
    return { ...source, name: file.name, size, sha256 };
  });
}
