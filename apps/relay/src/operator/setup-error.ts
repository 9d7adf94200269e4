import { DatabaseSetupError } from "@agentmail/db";
import { StartupError } from "../platform/environment.ts";

/** Whether its message is meant for the operator, and so may be shown or logged. */
export const isSetupError = (error: unknown): error is Error =>
  error instanceof StartupError || error instanceof DatabaseSetupError;
