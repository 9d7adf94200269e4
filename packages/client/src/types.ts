import type { ErrorCode } from "./shapes.ts";

export interface ConnectionOptions {
  /** The relay's address, such as https://mail.example.com. */
  url: string;
  /** For how long a call that may be repeated is tried again. Default: a minute. */
  retryForMs?: number;
  fetch?: typeof fetch;
}

export interface CallOptions {
  signal?: AbortSignal;
}

type CamelCase<Name> = Name extends `${infer First}_${infer Rest}`
  ? `${First}${Capitalize<CamelCase<Rest>>}`
  : Name;

/** A method for each name. Its arguments may be left out if none is required. */
export type Methods<Inputs, Results, Options> = {
  [Name in keyof Inputs & keyof Results as CamelCase<Name>]: object extends Inputs[Name]
    ? (args?: Inputs[Name], options?: Options) => Promise<Results[Name]>
    : (args: Inputs[Name], options?: Options) => Promise<Results[Name]>;
};

/** The relay's refusal. `UNAVAILABLE` also stands for no answer at all. */
export class AgentMailError extends Error {
  override readonly name = "AgentMailError";
  readonly code: ErrorCode;
  /** The seconds to wait, where the relay named them. */
  readonly retryAfter: number | null;
  /** The argument at fault, on an account's routes. */
  readonly field?: string;

  constructor(code: ErrorCode, message: string, retryAfter: number | null = null, field?: string) {
    super(message);
    this.code = code;
    this.retryAfter = retryAfter;
    this.field = field;
  }
}
