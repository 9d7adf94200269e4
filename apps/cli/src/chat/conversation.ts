// The history, and the loop of one turn: ask the model, run its calls, ask again.
import { MailError } from "@agentmail/protocol";
import type { Tool } from "@modelcontextprotocol/client";
import type { ModelMessage, ToolResultPart } from "ai";
import type { Model } from "./model.ts";
import { modelFailure } from "./model-failure.ts";
import { type Pictures, withPictures } from "./pictures.ts";
import { streamReply, type ToolCall } from "./reply.ts";
import { withRetries } from "./retry.ts";
import { isArguments, notRun, type Outcome, runCall } from "./run-call.ts";
import type { Screen } from "./screen.ts";
import { systemPrompt } from "./system-prompt.ts";
import type { Picture, Toolbox } from "./toolbox.ts";

const CUT_SHORT = "[This turn was cut short. Only the tool calls that have results above were made.]";
const UNDONE = new Set([
  "approval_required",
  "awaiting_approval",
  "rejected",
  "expired",
  "executing",
  "unknown",
  "rate_limited",
]);

export class Conversation {
  #history: ModelMessage[] = [];
  /** What was shown of a reply that is not in the history yet. */
  #unfinishedText = "";
  readonly #undoneRequests = new Set<unknown>();
  /** By the result that they came with. */
  readonly #pictures = new Map<ToolResultPart, Picture | "refused">();

  constructor(
    private readonly model: Model,
    private readonly toolbox: Toolbox,
    private readonly screen: Screen,
  ) {}

  /** Whether a gated call was held or refused, and not carried out since. */
  get hasUndoneRequests(): boolean {
    return this.#undoneRequests.size > 0;
  }

  clear(): void {
    this.#history = [];
    this.#pictures.clear();
  }

  /** However it ends, every call that ran stays in the history, so that the model does not make it again. */
  async takeTurn(prompt: string, signal: AbortSignal): Promise<void> {
    const lengthWithPrompt = this.#history.push({ role: "user", content: prompt });
    try {
      await this.#takeSteps(signal);
    } catch (error) {
      const nothingHappened = this.#history.length === lengthWithPrompt && !this.#unfinishedText;
      // An order that was left standing would be carried out along with the next one.
      if (nothingHappened) this.#history.pop();
      else this.#history.push({ role: "assistant", content: `${this.#unfinishedText}\n${CUT_SHORT}`.trim() });
      throw error;
    } finally {
      this.#unfinishedText = "";
      this.screen.endText();
    }
  }

  async #takeSteps(signal: AbortSignal): Promise<void> {
    const { settings } = this.model;
    // Listed for each turn, because a bridge may have been granted since the last.
    const tools = await this.toolbox.list(signal);
    for (let step = 0; step < settings.maxSteps; step++) {
      const { messages, calls } = await this.#askWithPictures(tools, signal);
      if (messages.length === 0 && step === 0) {
        throw modelFailure(settings, "sent an empty reply. Ask again, or choose another --model.");
      }
      this.#history.push(...messages);
      this.#unfinishedText = "";
      if (calls.length === 0) return;
      const results: ToolResultPart[] = [];
      for (const call of calls) results.push(await this.#answer(call, tools, signal));
      this.#history.push({ role: "tool", content: results });
      signal.throwIfAborted();
    }
    throw new MailError(
      "LOOP_DETECTED",
      `The model was still calling tools after ${settings.maxSteps} steps. Tell it to go on, or raise --max-steps.`,
    );
  }

  /** A model that takes no pictures refuses the whole history, and would refuse every later turn too. */
  async #askWithPictures(tools: Tool[], signal: AbortSignal) {
    try {
      return await this.#ask(tools, signal, this.#pictures);
    } catch (error) {
      const hasPictures = [...this.#pictures.values()].some((picture) => picture !== "refused");
      if (!hasPictures || signal.aborted || this.#unfinishedText) throw error;
      const refused = new Map([...this.#pictures.keys()].map((part) => [part, "refused" as const]));
      const reply = await this.#ask(tools, signal, refused);
      for (const part of refused.keys()) this.#pictures.set(part, "refused");
      this.screen.note("The model failed on a picture, and went on without seeing it.");
      return reply;
    }
  }

  #ask(tools: Tool[], signal: AbortSignal, pictures: Pictures) {
    const messages = withPictures(this.model, this.#history, pictures);
    const question = { system: systemPrompt(this.toolbox, new Date()), messages, tools };
    const show = (piece: string) => {
      this.#unfinishedText += piece;
      this.screen.text(piece);
    };
    return withRetries(
      this.model.settings,
      signal,
      (line) => this.screen.note(line),
      () => streamReply(this.model, question, signal, show),
    );
  }

  async #answer(call: ToolCall, tools: Tool[], signal: AbortSignal): Promise<ToolResultPart> {
    const { error, json, picture } = signal.aborted ? notRun() : await this.#run(call, tools, signal);
    const { toolCallId, toolName } = call;
    const output = { type: error ? "error-text" : "text", value: json } as const;
    const part: ToolResultPart = { type: "tool-result", toolCallId, toolName, output };
    if (picture) this.#pictures.set(part, picture);
    return part;
  }

  async #run(call: ToolCall, tools: Tool[], signal: AbortSignal): Promise<Outcome> {
    this.screen.call(call);
    const outcome = await runCall(this.toolbox, tools, call, signal);
    this.screen.outcome(outcome);
    const { result } = outcome;
    if (UNDONE.has(result?.status ?? "")) this.#undoneRequests.add(result?.request_id ?? call.toolCallId);
    else if (result && isArguments(call.input)) this.#undoneRequests.delete(call.input.request_id);
    return outcome;
  }
}
