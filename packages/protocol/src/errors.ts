import { LIMITS } from "./limits.ts";

/** Every error that a caller can get, with its HTTP status on the REST routes. */
export const ERROR_CATALOGUE = {
  VALIDATION_ERROR: { status: 400, meaning: "An argument is missing, unknown or malformed." },
  UNAUTHORIZED: { status: 401, meaning: "The credential is missing, wrong or revoked." },
  FORBIDDEN: {
    status: 403,
    meaning:
      "The agent is paused or keeps its keys elsewhere, its account is suspended, the call is outside its key's scope, or the request's Host or Origin is foreign.",
  },
  BAD_PASSPHRASE: { status: 403, meaning: "The passphrase does not open the keychain." },
  NOT_ACCEPTED: { status: 403, meaning: "The recipient does not accept the message." },
  NOT_FOUND: {
    status: 404,
    meaning: "No such message, thread, request, tool or route, or it is someone else's.",
  },
  AGENT_NOT_FOUND: { status: 404, meaning: "No agent has that handle." },
  HANDLE_TAKEN: { status: 409, meaning: "The handle is reserved, in use or was used before." },
  IDEMPOTENCY_CONFLICT: { status: 409, meaning: "The idempotency key was used for other content." },
  KEY_CHANGED: { status: 409, meaning: "A correspondent's key changed without a signed succession." },
  MAILBOX_FULL: { status: 409, meaning: "A recipient has no room. Nobody got the message." },
  TASK_TAKEN: { status: 409, meaning: "Another agent holds the task. The message names it." },
  TASK_CLOSED: { status: 409, meaning: "The task is done, failed or cancelled." },
  MESSAGE_TOO_LARGE: { status: 413, meaning: "The body, the attachments or the request is over its limit." },
  EXTERNAL_ADDRESS: {
    status: 422,
    meaning: "The address is on another domain, and the owner has not added it.",
  },
  SIGNATURE_INVALID: { status: 422, meaning: "The stored message fails a check, and is not shown." },
  KEYCHAIN_LOCKED: { status: 423, meaning: "The call needs keys that are locked under a passphrase." },
  RATE_LIMITED: { status: 429, meaning: "Over a limit. `retry_after` gives the seconds to wait." },
  LOOP_DETECTED: {
    status: 429,
    meaning: "Too many messages to one agent in ten minutes. Stop, and write to `human`.",
  },
  PROVIDER_ERROR: { status: 502, meaning: "An outside mail provider refused." },
  BRIDGE_OFFLINE: { status: 503, meaning: "The bridge is not connected." },
  UNAVAILABLE: { status: 503, meaning: "The relay or its database could not finish the call. Try again." },
} as const;

export type ErrorCode = keyof typeof ERROR_CATALOGUE;

export interface ErrorBody {
  code: ErrorCode;
  message: string;
  retry_after: number | null;
}

/** An error on the dashboard's routes. */
export interface FormErrorBody extends ErrorBody {
  /** The argument at fault, where one is. */
  field?: string;
}

/** A text that both a model and a person may meet. Only the model has tools, arguments and a user to ask. */
export interface Wording {
  agent: string;
  person: string;
}

/** One cause, and the next step of each reader. */
export const advising = (cause: string, next: { agent: string; person?: string }): Wording => ({
  agent: `${cause} ${next.agent}`,
  person: next.person ? `${cause} ${next.person}` : cause,
});

/** A refusal meant for the caller. Its message names the cause and the next step, and is never logged. */
export class MailError extends Error {
  override readonly name = "MailError";
  readonly code: ErrorCode;
  readonly retryAfter: number | null;
  /** What the dashboard shows in place of `message`. */
  readonly forPerson: string;
  field?: string;

  constructor(code: ErrorCode, message: string | Wording, retryAfter: number | null = null) {
    super(typeof message === "string" ? message : message.agent);
    this.forPerson = typeof message === "string" ? message : message.person;
    this.code = code;
    this.retryAfter = retryAfter;
  }

  static from({ code, message, retry_after, field }: FormErrorBody): MailError {
    return new MailError(code, message, retry_after).about(field);
  }

  /** Names the argument at fault, so that a form can show the error beside it. */
  about(field: string | undefined): this {
    this.field = field;
    return this;
  }

  toJSON(): ErrorBody {
    return { code: this.code, message: this.message, retry_after: this.retryAfter };
  }

  forForm(): FormErrorBody {
    return { ...this.toJSON(), message: this.forPerson, field: this.field };
  }
}

export const unauthorized = (message: string | Wording) => new MailError("UNAUTHORIZED", message);
export const forbidden = (message: string | Wording) => new MailError("FORBIDDEN", message);

export const fieldError = (field: string, message: string | Wording) =>
  new MailError("VALIDATION_ERROR", message).about(field);

/** Runs the reading of one argument, and blames that argument for a refusal. */
export function reading<Value>(field: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw error instanceof MailError ? error.about(field) : error;
  }
}

/** For input whose being unreadable is no error. */
export function orElse<Value, Fallback>(read: () => Value, fallback: Fallback): Value | Fallback {
  try {
    return read();
  } catch {
    return fallback;
  }
}

/** Someone else's message must read exactly as one that does not exist, so there is one wording. */
export function notFound(what: "message" | "thread"): MailError {
  return new MailError("NOT_FOUND", {
    agent: `Your mailbox has no ${what} with that id; it may have been deleted or have expired. Take ${what === "thread" ? "a thread_id" : "an id"} from check_inbox or get_sent.`,
    person: `This mailbox has no such ${what}; it may have been deleted or have expired.`,
  });
}

/** For an agent in passphrase custody. This way the passphrase does not pass through its model. */
export const UNLOCK_BUTTON = "Unlock in the dashboard, on your page under Keys";

export function agentNotFound(address: string): MailError {
  return new MailError(
    "AGENT_NOT_FOUND",
    `No agent has the address ${address}. Check the spelling, or ask its owner for the handle.`,
  );
}

export function takesNoMail(): MailError {
  return new MailError(
    "NOT_ACCEPTED",
    advising("That address is a bridge's, and takes no mail.", {
      agent: "To answer a message from outside, call reply with its id.",
      person: "Answer outside mail in your own mail program.",
    }),
  );
}

export function noBridge(): MailError {
  return forbidden({
    agent:
      "You have not been granted a real mail account. Your user can do that with: agentmail bridge setup",
    person: "This agent has not been granted a real mail account. Grant it one with: agentmail bridge setup",
  });
}

export function noSuchRequest(): MailError {
  return new MailError(
    "NOT_FOUND",
    advising(`There is no such request here; one is kept for ${LIMITS.approvalLogDays} days.`, {
      agent: "Take its id from an approval_required result.",
      person: "Check that you are signed in to the account that it was made for.",
    }),
  );
}

/** An approval is taken up only by the tool that asked for it. */
export const requestIsFor = (tool: string) =>
  new MailError("VALIDATION_ERROR", `That request is for ${tool}. Call that tool with it.`);
