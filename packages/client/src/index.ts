export { Account, type ChangeOptions } from "./account.ts";
export {
  AgentMail,
  type Arrival,
  type FileToSend,
  type Message,
  type ToolDefinition,
  type ToolName,
  toolDefinitions,
} from "./agent.ts";
export type {
  AccountEvent,
  ErrorCode,
  RouteInputs,
  RouteResults,
  ToolInputs,
  ToolResults,
} from "./shapes.ts";
export { AgentMailError, type CallOptions, type ConnectionOptions } from "./types.ts";
