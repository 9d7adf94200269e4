// The build replaces this file's declarations with plain types, so that the package's need no other package.
import type {
  ALL_TOOLS,
  AnyToolName,
  Badge,
  ErrorCode as Code,
  AccountEvent as Event,
  ResultOf,
} from "@agentmail/protocol";
import type * as z from "zod";

export type ToolInputs = { [Name in AnyToolName]: z.input<(typeof ALL_TOOLS)[Name]["input"]> };
export type ToolResults = { [Name in AnyToolName]: ResultOf<Name> & { _inbox?: Badge } };
/** In the source, only the route that the library calls itself. */
export type RouteInputs = { list_agents: { query?: string; after?: string } };
export type RouteResults = {
  list_agents: { items: unknown[]; next_after: string | null };
};
export type AccountEvent = Event;
export type ErrorCode = Code;
