import type { Author } from "@agentmail/db";
import type { Caller } from "./authenticate.ts";
import type { Visitor } from "./sign-in/sessions.ts";

/** What every route under /v1/account is given. */
export interface SignedIn {
  Variables: { visitor: Visitor; accountId: string; by: Author };
}

/** And under /v1/account/agents/HANDLE, an agent that is the visitor's. */
export interface OwnAgent {
  Variables: SignedIn["Variables"] & { agent: Caller };
}
