// What an API key or an app may do, if not everything.
import type { Scope } from "./account/agents.ts";
import { forbidden } from "./errors.ts";
import { operationsThat } from "./post-office.ts";
import { ALL_TOOL_NAMES, ALL_TOOLS } from "./tools/catalogue.ts";

/** Each list names what is allowed, so that a new tool or operation is outside both until it is added. */
const TOOLS_OF = {
  read: [
    ...ALL_TOOL_NAMES.filter((name) => "readOnlyHint" in ALL_TOOLS[name].annotations),
    ...["read_message", "get_thread", "unlock_keychain"],
  ],
  send: ["send_message", "upload_file", "whois", "list_contacts", "keychain_status", "unlock_keychain"],
};

const OPERATIONS_OF = {
  read: [...operationsThat("reads"), "about", "wait"],
  send: [
    ...["about", "look_up", "deliver", "hold", "redeem", "recall", "inbox_state", "bridge_grant"],
    ...["begin_upload", "store_chunks", "finish_upload", "drop_upload", "fetch_uploads"],
    ...["list_reachable", "list_team", "fetch_pins", "follow_key", "expand_aliases"],
  ],
};

export const allowsTool = (scope: Scope, name: string) => scope === "full" || TOOLS_OF[scope].includes(name);

export const allowsOperation = (scope: Scope, name: string) =>
  scope === "full" || OPERATIONS_OF[scope].includes(name);

export const outOfScope = (scope: Scope) =>
  forbidden(`This key is ${scope}-only, so nothing was done. Its owner can make one with the scope full.`);
