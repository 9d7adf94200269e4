import { ACCOUNT_ROUTES, MailError } from "@agentmail/protocol";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { Connection, pause, randomHex, withMethods } from "./connection.ts";
import { withQuery } from "./http.ts";
import type { AccountEvent, RouteInputs, RouteResults } from "./shapes.ts";
import { AgentMailError, type CallOptions, type ConnectionOptions, type Methods } from "./types.ts";

export interface ChangeOptions extends CallOptions {
  /** With the same one, a later call that makes an agent, a key or a secret gives the first one's answer. */
  idempotencyKey?: string;
}

/** The relay sends something every 15 seconds. */
const LONGEST_SILENCE_MS = 45_000;

const Routes = withMethods(Object.keys(ACCOUNT_ROUTES)) as new () => Methods<
  RouteInputs,
  RouteResults,
  ChangeOptions
>;

/** Manages an account's agents with an account token. Each method takes its path's parameters among its arguments. */
export class Account extends Routes {
  readonly #connection: Connection;

  constructor(options: ConnectionOptions & { token: string | undefined }) {
    super();
    this.#connection = new Connection(options, options.token, "token");
  }

  /** Any route, by its name in snake_case. */
  async call<Name extends keyof RouteInputs & keyof RouteResults>(
    name: Name,
    args?: RouteInputs[Name],
    options: ChangeOptions = {},
  ): Promise<RouteResults[Name]> {
    const route = ACCOUNT_ROUTES[name];
    if (!route) throw new AgentMailError("NOT_FOUND", `There is no route named ${name}.`);
    const { method, input } = route;
    const { signal, idempotencyKey = randomHex() } = options;
    const rest: Record<string, unknown> = { ...args };
    const path = route.path.replace(/\{(\w+)\}/g, (_, member: string) => {
      const value = rest[member];
      delete rest[member];
      // Anything else might lead to another route, or to an agent of another domain's name.
      if (typeof value === "string" && /^[\w-]+$/.test(value)) return value;
      throw new AgentMailError(
        "VALIDATION_ERROR",
        `"${member}" must have only letters, digits and hyphens.`,
        null,
        member,
      );
    });
    const address = `/v1/account${method === "GET" ? withQuery(path, rest) : path}`;
    const outgoing = {
      method,
      signal,
      headers: { "idempotency-key": idempotencyKey },
      json: method !== "GET" && input ? rest : undefined,
    };
    const attempt = (isInDoubt: boolean) =>
      this.#connection.request<RouteResults[Name]>(address, outgoing).catch((error) => {
        // The try whose answer was lost has deleted it.
        if (isInDoubt && method === "DELETE" && error instanceof MailError && error.code === "NOT_FOUND")
          return {} as RouteResults[Name];
        throw error;
      });
    return this.#connection.retrying(attempt, { isRepeatable: true, signal });
  }

  /** Every agent, over all pages. */
  async *agents({
    query,
    signal,
  }: CallOptions & { query?: string } = {}): AsyncGenerator<RouteResults["list_agents"]["items"][number]> {
    for (let after: string | null = ""; after !== null; ) {
      const page: RouteResults["list_agents"] = await this.call("list_agents", { query, after }, { signal });
      yield* page.items;
      after = page.next_after;
    }
  }

  /** The events of all the account's agents, from now or from `after`, which is an earlier event's `id`. It outlasts any outage. */
  async *events({
    after,
    signal,
    onOpen,
  }: CallOptions & { after?: string; onOpen?(): void } = {}): AsyncGenerator<AccountEvent & { id: string }> {
    for (let last = after ?? ""; ; await pause(500, signal)) {
      const ending = new AbortController();
      const end = () => ending.abort();
      signal?.addEventListener("abort", end);
      try {
        const connect = () =>
          this.#connection.open("/v1/account/events", {
            signal: ending.signal,
            headers: last ? { "last-event-id": last } : {},
          });
        const response = await this.#connection.retrying(connect, {
          isRepeatable: true,
          signal,
          forMs: Number.POSITIVE_INFINITY,
        });
        const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
        // Not every `fetch` ends a body with its signal.
        ending.signal.addEventListener("abort", () => reader?.cancel().catch(() => {}));
        const parsed: EventSourceMessage[] = [];
        const parser = createParser({ onEvent: (event) => parsed.push(event) });
        while (reader && !ending.signal.aborted) {
          const timer = setTimeout(end, LONGEST_SILENCE_MS);
          const piece = await reader.read().catch(() => undefined);
          clearTimeout(timer);
          if (piece?.value === undefined) break;
          parser.feed(piece.value);
          for (const { id = last, event, data } of parsed.splice(0)) {
            last = id;
            if (event === "start") onOpen?.();
            else yield { id, ...(JSON.parse(data) as AccountEvent) };
          }
        }
      } finally {
        signal?.removeEventListener("abort", end);
        end();
      }
    }
  }
}
