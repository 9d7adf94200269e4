import {
  BRIDGE_TOOLS,
  bridgeToolsOf,
  carriesBadge,
  isGatedBridgeTool,
  isGatedTool,
  isToolName,
  MailError,
  parseToolArguments,
  quote,
  requestId,
  TOOL_NAMES,
  TOOLS,
  type ToolArguments,
  type ToolName,
  type ToolReply,
  type ToolResult,
} from "@agentmail/protocol";
import * as z from "zod";
import { currentBadge } from "./badge.ts";
import { redeem } from "./dispatch.ts";
import { toMailError } from "./faults.ts";
import { uploadLink } from "./files/links.ts";
import { callBridge } from "./live/call-bridge.ts";
import { handOver, uploadsAmong } from "./live/hand-over.ts";
import { redeemBridged } from "./live/redeem-bridged.ts";
import type { Mailbox } from "./mailbox.ts";
import { readAttachment } from "./tools/attachment.ts";
import { listContacts } from "./tools/contacts.ts";
import { deleteMessage } from "./tools/delete.ts";
import type { Handler, WaitOptions } from "./tools/handler.ts";
import { keychainStatus, unlockKeychain } from "./tools/keychain.ts";
import { checkInbox, getSent } from "./tools/list.ts";
import { listTasks } from "./tools/list-tasks.ts";
import { getThread, readMessage } from "./tools/read.ts";
import { searchMessages } from "./tools/search.ts";
import { reply, sendMessage } from "./tools/send.ts";
import { updateMessage } from "./tools/update.ts";
import { redeemNote, updateTask } from "./tools/update-task.ts";
import { waitForMail } from "./tools/wait.ts";
import { whois } from "./tools/whois.ts";

const HANDLERS: { [Name in ToolName]: Handler<Name> } = {
  send_message: sendMessage,
  reply,
  check_inbox: checkInbox,
  read_message: readMessage,
  get_thread: getThread,
  get_sent: getSent,
  whois,
  unlock_keychain: unlockKeychain,
  keychain_status: keychainStatus,
  delete_message: deleteMessage,
  update_message: updateMessage,
  wait_for_mail: waitForMail,
  update_task: updateTask,
  list_tasks: listTasks,
  search_messages: searchMessages,
  list_contacts: listContacts,
  read_attachment: readAttachment,
  upload_file: uploadLink,
};

const AFTER_A_FAULT_IN_A_SEND =
  "The message may have been stored, so repeat the call with the same idempotency_key or request_id, or check get_sent first.";

const secondCall = z.object({ request_id: requestId.optional() });

/** The other arguments of a second call are not even read: what was approved is what is sent. */
export function requestIdIn(args: unknown): string | undefined {
  const given = (args as { request_id?: unknown } | null | undefined)?.request_id;
  return given === undefined ? undefined : parseToolArguments(secondCall, { request_id: given }).request_id;
}

/** As `callTool`, but with no badge, and a refusal is thrown. */
export function runTool<Name extends ToolName>(
  mailbox: Mailbox,
  name: Name,
  args: unknown,
  waitOptions?: WaitOptions,
): Promise<ToolResult<Name>> {
  const tool: string = name;
  const held = isGatedTool(tool) && requestIdIn(args);
  if (held && tool === "update_task") return redeemNote(mailbox, held) as Promise<ToolResult<Name>>;
  if (held) return redeem(mailbox, tool, held) as Promise<ToolResult<Name>>;
  const parsed = parseToolArguments(TOOLS[name].input, args) as ToolArguments<Name>;
  return HANDLERS[name](mailbox, parsed, waitOptions);
}

/** A tool that the agent was not granted reads as one that does not exist. */
async function runLive(mailbox: Mailbox, name: string, args: unknown) {
  // A request outlasts the grant under which it was made.
  const held = isGatedBridgeTool(name) && requestIdIn(args);
  if (held) return redeemBridged(mailbox, name, held);
  const granted = bridgeToolsOf((await mailbox.postOffice.bridgeGrant())?.toolsets ?? []);
  const tool = granted.find((candidate) => candidate === name);
  if (!tool) {
    const names = [...TOOL_NAMES, ...granted].join(", ");
    throw new MailError("NOT_FOUND", `There is no tool ${quote(name)}. Use one of: ${names}.`);
  }
  const parsed: { attachments?: string[]; [name: string]: unknown } = parseToolArguments(
    BRIDGE_TOOLS[tool].input,
    args,
  );
  return callBridge(mailbox, tool, parsed, {
    uploads: await handOver(mailbox, uploadsAmong(parsed.attachments)),
  });
}

/** Runs a tool on unchecked arguments. It never throws: a refusal or a fault is in the reply. */
export async function callTool(
  mailbox: Mailbox,
  name: string,
  args: unknown,
  waitOptions?: WaitOptions,
): Promise<ToolReply> {
  try {
    const result = await (isToolName(name)
      ? runTool(mailbox, name, args, waitOptions)
      : runLive(mailbox, name, args));
    // The call has had its effect by now, and a missing badge must not make it look failed.
    const badge = carriesBadge(name) && (await currentBadge(mailbox).catch(mailbox.reportFault));
    return { result: badge ? { ...result, _inbox: badge } : result };
  } catch (error) {
    // A task's action can simply be repeated.
    const advice = isGatedTool(name) && name !== "update_task" ? AFTER_A_FAULT_IN_A_SEND : undefined;
    return { error: toMailError(error, mailbox.reportFault, advice).toJSON() };
  }
}
