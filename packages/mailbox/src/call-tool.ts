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
import { callBridge } from "./live/call-bridge.ts";
import type { Mailbox } from "./mailbox.ts";
import { readAttachment } from "./tools/attachment.ts";
import { listContacts } from "./tools/contacts.ts";
import { deleteMessage } from "./tools/delete.ts";
import type { Handler, Patience } from "./tools/handler.ts";
import { keychainStatus, unlockKeychain } from "./tools/keychain.ts";
import { checkInbox, getSent } from "./tools/list.ts";
import { getThread, readMessage } from "./tools/read.ts";
import { searchMessages } from "./tools/search.ts";
import { reply, sendMessage } from "./tools/send.ts";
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
  wait_for_mail: waitForMail,
  search_messages: searchMessages,
  list_contacts: listContacts,
  read_attachment: readAttachment,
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
  patience?: Patience,
): Promise<ToolResult<Name>> {
  const tool: string = name;
  const held = isGatedTool(tool) && requestIdIn(args);
  if (held) return redeem(mailbox, tool, held) as Promise<ToolResult<Name>>;
  return HANDLERS[name](
    mailbox,
    parseToolArguments(TOOLS[name].input, args) as ToolArguments<Name>,
    patience,
  );
}

/** A tool that the agent was not granted reads as one that does not exist. */
async function runLive(mailbox: Mailbox, name: string, args: unknown) {
  const granted = bridgeToolsOf((await mailbox.postOffice.bridgeGrant())?.toolsets ?? []);
  const tool = granted.find((candidate) => candidate === name);
  if (!tool) {
    const names = [...TOOL_NAMES, ...granted].join(", ");
    throw new MailError("NOT_FOUND", `There is no tool ${quote(name)}. Use one of: ${names}.`);
  }
  const request_id = isGatedBridgeTool(tool) && requestIdIn(args);
  return callBridge(
    mailbox,
    tool,
    request_id ? { request_id } : parseToolArguments(BRIDGE_TOOLS[tool].input, args),
  );
}

/** Runs a tool on unchecked arguments. It never throws: a refusal or a fault is in the reply. */
export async function callTool(
  mailbox: Mailbox,
  name: string,
  args: unknown,
  patience?: Patience,
): Promise<ToolReply> {
  try {
    const result = await (isToolName(name)
      ? runTool(mailbox, name, args, patience)
      : runLive(mailbox, name, args));
    // The call has had its effect by now, and a missing badge must not make it look failed.
    const badge = carriesBadge(name) && (await currentBadge(mailbox).catch(mailbox.reportFault));
    return { result: badge ? { ...result, _inbox: badge } : result };
  } catch (error) {
    const advice = isGatedTool(name) ? AFTER_A_FAULT_IN_A_SEND : undefined;
    return { error: toMailError(error, mailbox.reportFault, advice).toJSON() };
  }
}
