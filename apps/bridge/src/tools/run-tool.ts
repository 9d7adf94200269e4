import { CryptoError } from "@agentmail/crypto";
import { type liveCall, requestIdIn } from "@agentmail/mailbox";
import {
  ALL_TOOLS,
  isGatedBridgeTool,
  type LiveToolName,
  MailError,
  parseToolArguments,
  quote,
} from "@agentmail/protocol";
import type * as z from "zod";
import type { Bridge } from "../core/bridge.ts";
import { screenRemark } from "../mail/screen.ts";
import { ProviderError } from "../providers/mail-provider.ts";
import { providerRefusal } from "../providers/refusal.ts";
import type { PinnedAgent } from "../store/grants.ts";
import { readAttachment, saveAttachment } from "./attachments.ts";
import { findFreeSlots, listEvents } from "./calendar.ts";
import type { Call, Handler } from "./call.ts";
import { createDraft, editDraft } from "./drafts.ts";
import { driveListFiles, driveReadFile, proposeTrashFile } from "./drive.ts";
import { proposeCreateEvent, proposeDeleteEvent } from "./events.ts";
import { getIdentity, listKnowledgeFiles, readKnowledgeFile, searchKnowledge } from "./knowledge.ts";
import { listMessages } from "./list.ts";
import { showLearnedPatterns, showSenderHistory } from "./memory.ts";
import { copyMessages, createFolder, moveMessages, renameFolder, setFlags } from "./organize.ts";
import { help, indexStatus, listAccounts, listFolders } from "./overview.ts";
import { getThread, readMessage } from "./read.ts";
import { redeem } from "./redeem.ts";
import { searchMail } from "./search.ts";
import { replyMail, sendMail } from "./send.ts";
import { proposeTrashFolder, proposeTrashMessages } from "./trash.ts";
import { proposeUnsubscribe } from "./unsubscribe.ts";
import { proposeUpload } from "./upload.ts";

const READING = {
  list_accounts: listAccounts,
  list_folders: listFolders,
  list_messages: listMessages,
  search_mail: searchMail,
  index_status: indexStatus,
  help,
  read_message: readMessage,
  get_thread: getThread,
  read_attachment: readAttachment,
  get_identity: getIdentity,
  list_knowledge_files: listKnowledgeFiles,
  read_knowledge_file: readKnowledgeFile,
  search_knowledge: searchKnowledge,
  sender_history: showSenderHistory,
  learned_patterns: showLearnedPatterns,
  list_events: listEvents,
  find_free_slots: findFreeSlots,
  drive_list_files: driveListFiles,
  drive_read_file: driveReadFile,
};

const HANDLERS: { [Name in LiveToolName]: Handler<Name> } = {
  ...READING,
  create_draft: createDraft,
  edit_draft: editDraft,
  send_mail: sendMail,
  reply_mail: replyMail,
  set_flags: setFlags,
  move_messages: moveMessages,
  copy_messages: copyMessages,
  create_folder: createFolder,
  rename_folder: renameFolder,
  save_attachment: saveAttachment,
  trash_messages: proposeTrashMessages,
  trash_folder: proposeTrashFolder,
  unsubscribe: proposeUnsubscribe,
  create_event: proposeCreateEvent,
  delete_event: proposeDeleteEvent,
  drive_upload_file: proposeUpload,
  drive_trash_file: proposeTrashFile,
};

export const onlyReads = (tool: string) => Object.hasOwn(READING, tool);

const isLive = (tool: string): tool is LiveToolName => Object.hasOwn(HANDLERS, tool);

/** On unchecked arguments. Each handler checks the grant for the mail account that it touches. */
export async function runTool(
  bridge: Bridge,
  agent: PinnedAgent,
  { tool, args, uploads = [] }: z.output<typeof liveCall>,
) {
  if (!isLive(tool))
    throw new MailError("NOT_FOUND", `The bridge has no tool ${quote(tool)}. Check the spelling.`);
  const call: Call = { bridge, agent, tool, uploads };
  const handler = HANDLERS[tool] as (call: Call, args: unknown) => Promise<object>;
  try {
    const held = isGatedBridgeTool(tool) && requestIdIn(args);
    return await (held ? redeem(call, held) : handler(call, parseToolArguments(ALL_TOOLS[tool].input, args)));
  } catch (error) {
    if (!(error instanceof ProviderError && call.account)) throw error;
    const { code, message } = providerRefusal(error);
    throw new MailError(code, await screenRemark(bridge, call.account, message));
  }
}

/** A fault's own text may quote mail, so the caller gets none of it. */
export function toRefusal({ log }: Bridge, error: unknown): MailError {
  if (error instanceof MailError) return error;
  if (error instanceof CryptoError)
    return new MailError(
      "SIGNATURE_INVALID",
      "The call is not what its sender signed for this bridge, so nothing was done.",
    );
  log.fault("call.failed", error);
  return new MailError(
    "UNAVAILABLE",
    "The bridge could not finish the call; its log has the cause. Look before you repeat a change.",
    5,
  );
}
