import { homedir } from "node:os";
import { refuse } from "@agentmail/keystore/refuse";
import { MailError } from "@agentmail/protocol";
import { askText, warn } from "../../../terminal/prompts.ts";

export function requireAnswer(answer: string): void {
  if (answer === "") throw refuse("This needs an answer.");
}

/** No shell reads the answer, so the tilde is expanded here. With no `initial` it may be empty. */
export async function askPath(message: string, initial?: string): Promise<string> {
  const path = await askText(message, initial, initial === undefined ? undefined : requireAnswer);
  return path.replace(/^~(?=[\\/])/, homedir);
}

/** A refusal is shown, and gives undefined, so that the user can correct it. */
export async function attempt<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof MailError)) throw error;
    warn(error.message);
    return undefined;
  }
}
