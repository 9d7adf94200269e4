export const TOOLSETS = ["read", "draft", "send", "organize", "knowledge", "calendar", "drive"] as const;
export type Toolset = (typeof TOOLSETS)[number];

export const GATED_BRIDGE_TOOLS = [
  "send_mail",
  "reply_mail",
  "move_messages",
  "trash_messages",
  "trash_folder",
  "unsubscribe",
  "create_event",
  "delete_event",
  "drive_upload_file",
  "drive_trash_file",
] as const;
export type GatedBridgeTool = (typeof GATED_BRIDGE_TOOLS)[number];

export const isGatedBridgeTool = (name: string): name is GatedBridgeTool =>
  GATED_BRIDGE_TOOLS.some((tool) => tool === name);

/** What a bridge asks of its owner in its own name. No agent sees these. */
export const OWN_REQUESTS = ["rule_reply", "start_rule", "enable_telegram"] as const;
export type OwnRequest = (typeof OWN_REQUESTS)[number];

export const isOwnRequest = (name: string): name is OwnRequest => OWN_REQUESTS.some((own) => own === name);

/** All that a bridge carries out only with approval. */
export type BridgeActionName = GatedBridgeTool | OwnRequest;

/** Mail that the bridge keeps after it has expired or failed, so that the owner can have it asked for again. */
export const isRenewable = (tool: string) => ["send_mail", "reply_mail", "rule_reply"].includes(tool);

/** What an owner is told of a reply rule. */
export const RULE_NEWS = ["replied", "not_drafted", "not_sent", "ended", "suspended"] as const;
export type RuleNews = (typeof RULE_NEWS)[number];

export const RULE_NAME = /^[a-z0-9][a-z0-9-]{0,39}$/;

/** What the relay knows of an agent's grant. The bridge keeps the details, and decides. */
export interface BridgeGrant {
  /** Its handle. */
  bridge: string;
  toolsets: readonly Toolset[];
}
