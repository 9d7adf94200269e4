// Reads messages, and describes them as the bridge knows them.
import { createHash } from "node:crypto";
import type { Message } from "@microsoft/microsoft-graph-types";
import type { Listed, Location } from "../../mail-provider.ts";
import type { WebService } from "../../web/service.ts";
import { getIfThere } from "../service.ts";
import type { Folder, Folders } from "./folders.ts";
import { errorCodeOf, fewAtOnce, firstOf, folderUrl, messageUrl } from "./odata.ts";

const HEAD_BYTES = 64 * 1024;
/** Enough for a refusal, whose code has to be read. */
const REFUSAL_BYTES = 4096;
const UNREADABLE = /ContentConversionFailed|CorruptData/;
/** Anything else would be refused, or would name something other than a message. */
const ID = /^[\w=+/-]{20,1000}$/;

/** MAPI's properties, for what Graph's message lacks. */
export const MAPI = {
  transportHeaders: "String 0x007D",
  size: "Integer 0x0E08",
  inReplyTo: "String 0x1042",
  icon: "Integer 0x1080",
  lastVerb: "Integer 0x1081",
  lastVerbTime: "SystemTime 0x1082",
};
export const VERBS = { none: "0", reply: "102", replyToAll: "103" };

export const expanding = (...ids: string[]) =>
  `singleValueExtendedProperties($filter=${ids.map((id) => `id eq '${id}'`).join(" or ")})`;

export const MARK_FIELDS = "id,internetMessageId,receivedDateTime,sentDateTime,subject";
export const IN_FULL = {
  $select: `${MARK_FIELDS},parentFolderId,conversationId,isRead,isDraft,flag`,
  $expand: expanding(MAPI.transportHeaders, MAPI.size, MAPI.lastVerb),
};

/** Graph answers with its own spelling of an id, such as "Integer 0xe08". */
function propertyOf({ singleValueExtendedProperties }: Message, wanted: string): string {
  const tagOf = (id = "") => Number(id.split(" ").at(-1));
  return singleValueExtendedProperties?.find(({ id }) => tagOf(id) === tagOf(wanted))?.value ?? "";
}

export const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 32);
export const arrivalOf = ({ receivedDateTime }: Message) => Date.parse(receivedDateTime ?? "") || 0;
export const sizeOf = (message: Message) => Number(propertyOf(message, MAPI.size)) || 0;

/** What a move or a copy leaves alone. The size is not: it grows with every flag. */
export const markOf = ({ internetMessageId, receivedDateTime, sentDateTime, subject }: Message) =>
  JSON.stringify([internetMessageId, receivedDateTime, sentDateTime, subject ?? ""]);

export const placeIn = ({ id, path }: Folder) => ({ folder: path, generation: digest(id) });

/** Undefined if it is gone. Of one that Exchange can't convert nothing is given, so that it does not hold up the rest. */
export async function mimeOf(graph: WebService, id: string, maxBytes: number) {
  const get = (accepts: number[]) =>
    graph.call(`${messageUrl(id)}/$value`, { maxBytes: Math.max(maxBytes, REFUSAL_BYTES), accepts });
  let answer = await get([404, 500]);
  if (answer.status === 500 && UNREADABLE.test(errorCodeOf(answer)))
    return { raw: Buffer.alloc(0), isWhole: false };
  if (answer.status === 500) answer = await get([404]);
  if (answer.status === 404) return undefined;
  const { bytes, isWhole } = answer;
  return { raw: bytes.subarray(0, maxBytes), isWhole: isWhole && bytes.length <= maxBytes };
}

/** Drafts and sent mail have no transport headers, and a value that ends inside a line was cut. */
async function headOf(graph: WebService, message: Message): Promise<Buffer | undefined> {
  const stored = propertyOf(message, MAPI.transportHeaders);
  const start = stored.endsWith("\n")
    ? Buffer.from(`${stored}\r\n`).subarray(0, HEAD_BYTES)
    : (await mimeOf(graph, message.id ?? "", HEAD_BYTES))?.raw;
  const gap = start && /\n\r?\n/.exec(start.toString("latin1"));
  return gap ? Buffer.from(start.subarray(0, gap.index + gap[0].length)) : start;
}

/** A draft is edited in place, and is then another message. Its times stay out, since any saving may set them. */
async function draftMarkOf(graph: WebService, { id = "", internetMessageId, subject }: Message) {
  const $select = "body,toRecipients,ccRecipients,bccRecipients,hasAttachments";
  const draft = await getIfThere<Message>(graph, messageUrl(id), { $select });
  const { body, toRecipients, ccRecipients, bccRecipients, hasAttachments } = draft ?? {};
  return JSON.stringify([
    internetMessageId,
    subject,
    body,
    toRecipients,
    ccRecipients,
    bccRecipients,
    hasAttachments,
  ]);
}

export async function toListed(graph: WebService, folder: Folder, message: Message) {
  const head = await headOf(graph, message);
  if (!head) return undefined;
  const listed: Listed = {
    ...placeIn(folder),
    ref: message.id ?? "",
    identity: digest(message.isDraft ? await draftMarkOf(graph, message) : markOf(message)),
    receivedAt: arrivalOf(message),
    size: sizeOf(message),
    flags: {
      read: message.isRead === true,
      flagged: message.flag?.flagStatus === "flagged",
      answered: [VERBS.reply, VERBS.replyToAll].includes(propertyOf(message, MAPI.lastVerb)),
    },
    head,
  };
  return listed;
}

export async function allListed(graph: WebService, folder: Folder, messages: readonly Message[]) {
  const listed = await fewAtOnce(messages, (message) => toListed(graph, folder, message));
  return listed.filter((one) => one !== undefined);
}

/** An id outlives a move, so the folder decides whether the message is still there. */
export async function messageIn(graph: WebService, folder: Folder, ref: string) {
  const message = ID.test(ref) ? await getIfThere<Message>(graph, messageUrl(ref), IN_FULL) : undefined;
  return message?.parentFolderId === folder.id ? message : undefined;
}

export async function describeIn(graph: WebService, folder: Folder, ref: string) {
  const message = await messageIn(graph, folder, ref);
  return message && toListed(graph, folder, message);
}

/** One for each location, and undefined where it is gone. */
export async function describeEach(graph: WebService, folders: Folders, locations: readonly Location[]) {
  const homes = new Map<string, Folder | undefined>();
  for (const { folder } of locations) if (!homes.has(folder)) homes.set(folder, await folders.find(folder));
  return fewAtOnce(locations, async ({ folder, ref }) => {
    const home = homes.get(folder);
    return home && describeIn(graph, home, ref);
  });
}

/** Pages of this many keep clear of Graph's gateway timeout. */
export const fullPage = (wanted: number) => Math.min(Math.max(wanted, 1), 100);

export async function matching(graph: WebService, folder: Folder, $filter: string, most: number) {
  const query = { ...IN_FULL, $filter, $top: fullPage(most) };
  return (await firstOf<Message>(graph, `${folderUrl(folder.id)}/messages`, query, most)).items;
}
