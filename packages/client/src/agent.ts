import { concat, fromBase64, toUtf8 } from "@agentmail/crypto";
import { ALL_TOOL_NAMES, ALL_TOOLS, inputSchemaOf, TOOL_NAMES } from "@agentmail/protocol";
import { Connection, randomHex, withMethods } from "./connection.ts";
import type { ToolInputs, ToolResults } from "./shapes.ts";
import { type Transport, transportFor } from "./transport.ts";
import { AgentMailError, type CallOptions, type ConnectionOptions, type Methods } from "./types.ts";
import { ask, follow } from "./waiting.ts";
import { type Caller, readWhole } from "./whole.ts";

export type ToolName = keyof ToolInputs;
export type Message = Omit<ToolResults["read_message"], "next_offset">;
export type Arrival = ToolResults["wait_for_mail"]["messages"][number];
type Paged = { [Name in ToolName]: "next_before" extends keyof ToolResults[Name] ? Name : never }[ToolName];
type Listing = Exclude<Paged, "list_contacts" | "get_thread">;
type RowOf<Result> = Result extends { messages: (infer Row)[] } | { tasks: (infer Row)[] } ? Row : never;

export interface FileToSend {
  name: string;
  content: Uint8Array | string;
  content_type?: string;
}

export interface ToolDefinition {
  name: ToolName;
  description: string;
  /** A JSON Schema. */
  inputSchema: object;
}

/** The tools that every agent has, to hand to a model. */
export const toolDefinitions = (): ToolDefinition[] =>
  TOOL_NAMES.map((name) => ({
    name,
    description: ALL_TOOLS[name].description,
    inputSchema: inputSchemaOf(name),
  }));

const Tools = withMethods(ALL_TOOL_NAMES) as new () => Methods<ToolInputs, ToolResults, CallOptions>;

/** One agent. Each tool is a method in camelCase, with the same arguments and result. */
export class AgentMail extends Tools {
  readonly #transport: Transport;

  constructor(options: ConnectionOptions & { apiKey: string | undefined }) {
    super();
    this.#transport = transportFor(options)(new Connection(options, options.apiKey, "apiKey"));
  }

  /** Any tool, by its own name. */
  call<Name extends ToolName>(
    name: Name,
    args?: ToolInputs[Name],
    options?: CallOptions,
  ): Promise<ToolResults[Name]> {
    return this.#call(name, args, options?.signal);
  }

  #call<Name extends ToolName>(
    name: Name,
    given: object = {},
    signal?: AbortSignal,
    forMs?: number,
  ): Promise<ToolResults[Name]> {
    const { connection, run } = this.#transport;
    const tool = Object.hasOwn(ALL_TOOLS, name) ? ALL_TOOLS[name] : undefined;
    const args: Record<string, unknown> = { ...given };
    const takesKey = tool !== undefined && "idempotency_key" in tool.input.shape;
    if (takesKey) args.idempotency_key ??= randomHex();
    // A second release would take the task from its next holder.
    const isHarmless =
      ["readOnlyHint", "idempotentHint"].some((hint) => tool && hint in tool.annotations) &&
      args.action !== "release";
    const isRepeatable = takesKey || isHarmless || name === "upload_file" || "request_id" in args;
    return connection.retrying(() => run(name, args, signal) as Promise<ToolResults[Name]>, {
      isRepeatable,
      signal,
      forMs,
    });
  }

  /** Every page of a tool that has pages. */
  async *pages<Name extends Paged>(
    name: Name,
    args?: ToolInputs[Name],
    options?: CallOptions,
  ): AsyncGenerator<ToolResults[Name]> {
    for (let more: object | undefined = {}; more; ) {
      const page: ToolResults[Name] = await this.#call(name, { ...args, ...more }, options?.signal);
      const { has_more, next_before } = page as ToolResults["check_inbox"];
      more = has_more && next_before ? { before: next_before } : undefined;
      yield page;
    }
  }

  /** Every message or task of a list, over all its pages. */
  async *each<Name extends Listing>(
    name: Name,
    args?: ToolInputs[Name],
    options?: CallOptions,
  ): AsyncGenerator<RowOf<ToolResults[Name]>> {
    for await (const page of this.pages(name, args, options)) {
      const { messages, tasks } = page as Partial<Record<"messages" | "tasks", RowOf<ToolResults[Name]>[]>>;
      yield* messages ?? tasks ?? [];
    }
  }

  /** As `readMessage`, with the whole of a long body. */
  readWhole(id: string, options?: CallOptions): Promise<Message> {
    return readWhole(this.#caller(options?.signal), id);
  }

  /** A whole attachment. Of a document in outside mail, a bridge gives only the text. */
  async readFile(id: string, name: string, options?: CallOptions): Promise<Uint8Array> {
    const { connection, download } = this.#transport;
    const pieces: Uint8Array[] = [];
    for (let offset: number | undefined = 0; offset !== undefined; ) {
      const page: ToolResults["read_attachment"] = await this.call(
        "read_attachment",
        { id, name, offset },
        options,
      );
      const isFromBridge = page.trust === "external" && page.forwarded_from === undefined;
      if (page.next_offset !== undefined && !isFromBridge)
        return connection.retrying(() => download(id, name, options?.signal), {
          ...options,
          isRepeatable: true,
        });
      if (page.withheld || (page.text ?? page.base64) === undefined)
        throw new AgentMailError(
          "FORBIDDEN",
          `That file is not given out. ${page.warnings?.join(" ") ?? ""}`,
        );
      pieces.push(page.text === undefined ? fromBase64(page.base64 ?? "") : toUtf8(page.text));
      offset = page.next_offset;
    }
    return concat(...pieces);
  }

  /** Uploads a file of up to 25 MiB, and gives what goes into `attachments`. */
  async upload({ content, ...file }: FileToSend, options?: CallOptions): Promise<{ file_id: string }> {
    const { connection, upload } = this.#transport;
    const bytes = typeof content === "string" ? toUtf8(content) : content;
    return {
      file_id: await connection.retrying(() => upload(file, bytes, options?.signal), {
        ...options,
        isRepeatable: true,
      }),
    };
  }

  /** The unread mail, oldest first, and then each new message once. It marks nothing read, and outlasts any outage. */
  async *incoming({
    signal,
    ...filter
  }: CallOptions & { from?: string; thread_id?: string } = {}): AsyncGenerator<Arrival> {
    // Peeking leaves the changes of tasks, and failures, to the agent's own wait.
    for await (const { messages } of follow(this.#caller(signal), { ...filter, peek: true }, signal))
      yield* messages;
  }

  /** Sends a question, waits for any approval that it needs, and gives the first answer. It outlasts any outage. */
  ask(question: Omit<ToolInputs["send_message"], "task">, { signal }: CallOptions = {}): Promise<Message> {
    return ask(this.#caller(signal), question, signal);
  }

  #caller(signal?: AbortSignal): Caller {
    return (name, args, forMs) => this.#call(name, args, signal, forMs);
  }
}
