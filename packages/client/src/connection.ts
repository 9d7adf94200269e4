// A credential at a relay: its requests, and when they are tried again.
import { backOff, MailError, withDeadline } from "@agentmail/protocol";
import { exchange, type Failures, type Outgoing, open } from "./http.ts";
import { AgentMailError, type ConnectionOptions } from "./types.ts";

/** Past the relay's longest silent wait. */
const TIMEOUT_MS = 70_000;

export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  return new Promise((resume, reject) => {
    const abort = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resume();
    }, ms);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** A base class with a method in camelCase for each name, which passes that name to `call`. */
export function withMethods(names: readonly string[]): unknown {
  class Base {}
  for (const name of names) {
    function value(this: { call(...given: unknown[]): unknown }, ...given: unknown[]) {
      return this.call(name, ...given);
    }
    const method = name.replace(/_(.)/g, (_, first: string) => first.toUpperCase());
    Object.defineProperty(Base.prototype, method, { value, writable: true, configurable: true });
  }
  return Base;
}

interface Retrying {
  /** Whether it does no harm if an earlier try took effect. */
  isRepeatable: boolean;
  signal?: AbortSignal;
  /** Default: the connection's. */
  forMs?: number;
}

export class Connection {
  readonly url: string;
  private readonly options: ConnectionOptions;
  // Kept out of what a program prints.
  readonly #credential: string;

  constructor({ url, retryForMs, fetch }: ConnectionOptions, credential: string | undefined, called: string) {
    if (!/^https?:\/\/[^/]/.test(url ?? ""))
      throw new AgentMailError(
        "VALIDATION_ERROR",
        '"url" must be the relay\'s address, such as https://mail.example.com.',
      );
    if (!/^[!-~]+$/.test(credential?.trim() ?? ""))
      throw new AgentMailError("VALIDATION_ERROR", `"${called}" is missing or malformed. Copy all of it.`);
    this.url = url.trim().replace(/(\/mcp)?\/*$/, "");
    this.options = { url, retryForMs, fetch };
    this.#credential = credential?.trim() ?? "";
  }

  readonly failures: Failures = {
    unanswered: () =>
      new MailError(
        "UNAVAILABLE",
        `No answer came from ${this.url}. The call may have taken effect all the same.`,
      ),
    foreign: (status) =>
      new MailError("UNAVAILABLE", `${this.url} answered with HTTP ${status}, and not as a relay does.`),
  };

  private signed({ headers, ...outgoing }: Outgoing): Outgoing {
    return {
      ...outgoing,
      fetch: this.options.fetch,
      headers: { ...headers, authorization: `Bearer ${this.#credential}` },
    };
  }

  request<Reply>(path: string, outgoing: Outgoing, failures = this.failures): Promise<Reply> {
    return withDeadline(TIMEOUT_MS, outgoing.signal ?? undefined, (signal) =>
      exchange<Reply>(`${this.url}${path}`, this.signed({ ...outgoing, signal }), failures),
    );
  }

  /** With no time limit, for files and streams. */
  open(path: string, outgoing: Outgoing): Promise<Response> {
    return open(`${this.url}${path}`, this.signed(outgoing), this.failures);
  }

  /** `work` is told whether an earlier try may have taken effect. */
  async retrying<Result>(
    work: (isInDoubt: boolean) => Promise<Result>,
    { isRepeatable, signal, forMs }: Retrying,
  ): Promise<Result> {
    let [left, isInDoubt] = [forMs ?? this.options.retryForMs ?? 60_000, false];
    for (let failures = 0; ; failures++) {
      signal?.throwIfAborted();
      const startedAt = Date.now();
      try {
        return await work(isInDoubt);
      } catch (error) {
        signal?.throwIfAborted();
        if (!(error instanceof MailError)) throw error;
        const { code, message, retryAfter, field } = error;
        const rest = Math.max(
          backOff(failures, 250, 10_000) * (1 + Math.random() / 4),
          (retryAfter ?? 0) * 1000,
        );
        // The first try may have been a long wait, which does not count.
        left -= rest + (failures > 0 ? Date.now() - startedAt : 0);
        if (left < 0 || !(code === "RATE_LIMITED" || (code === "UNAVAILABLE" && isRepeatable)))
          throw new AgentMailError(code, message, retryAfter, field);
        isInDoubt ||= code === "UNAVAILABLE";
        await pause(rest, signal);
      }
    }
  }
}

/** Not `randomUUID`, which a page on plain http lacks. */
export const randomHex = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join(
    "",
  );
