// Calls to the Bot API. The token is in every URL, so no error repeats a URL or a word of the server's.

import { DAY, MailError, orElse, withDeadline } from "@agentmail/protocol";
import type { Opts } from "@grammyjs/types";
import * as z from "zod";
import { exchange } from "../../providers/web/exchange.ts";
import type { BotAccess } from "../../store/telegram-binding.ts";

const identified = z.object({ id: z.int() });
const placed = z.object({ message_id: z.int(), chat: identified.extend({ type: z.string() }) });
const message = placed.extend({
  from: identified.extend({ first_name: z.string(), username: z.string().optional() }),
  text: z.string().optional(),
  reply_to_message: z.object({ message_id: z.int() }).optional(),
});
const press = z.object({
  id: z.string(),
  from: identified,
  message: placed.optional().catch(undefined),
  data: z.string().optional().catch(undefined),
});
/** One that cannot be read is passed over, and does not hold up the rest. */
const update = z.object({
  update_id: z.int(),
  message: message.optional().catch(undefined),
  callback_query: press.optional().catch(undefined),
});

export type Incoming = z.output<typeof message>;
export type Press = z.output<typeof press>;
export type Update = z.output<typeof update>;

/** A limit on writing to the chat must not keep the owner's presses from being heard. */
const METHODS = {
  getMe: { lane: "reading", result: identified.extend({ username: z.string().regex(/^\w+$/) }) },
  getUpdates: { lane: "reading", result: z.array(update) },
  sendMessage: { lane: "writing", result: z.object({ message_id: z.int() }) },
  editMessageText: { lane: "writing", result: z.unknown() },
  answerCallbackQuery: { lane: "answering", result: z.unknown() },
} as const;

type Method = keyof typeof METHODS;
type Result<Name extends Method> = z.output<(typeof METHODS)[Name]["result"]>;
export type Lane = (typeof METHODS)[Method]["lane"];
export type BotApi = <Name extends Method>(method: Name, given: Opts<never>[Name]) => Promise<Result<Name>>;

const reply = z.object({
  ok: z.boolean(),
  result: z.unknown().optional(),
  description: z.string().optional(),
  parameters: z.object({ retry_after: z.number().optional() }).optional(),
});

const TIMEOUT_MS = 15_000;
const LARGEST_ANSWER_BYTES = 8 * 1024 * 1024;
const UNSTATED_WAIT_SECONDS = 5;

/** `refused` and `garbled` may be about this one call. The others hold for the next one too. */
type Fault = "refused" | "garbled" | "away" | "throttled" | "barred";

export class TelegramError extends MailError {
  readonly fault: Fault;

  constructor(fault: Fault, message: string) {
    super("PROVIDER_ERROR", message);
    this.fault = fault;
  }
}

export const hasTelegramFault = (error: unknown, ...faults: Fault[]) =>
  error instanceof TelegramError && faults.includes(error.fault);

/** For a `catch`, where nothing depends on Telegram having taken the call. */
export function ignoreTelegram(error: unknown): void {
  if (!(error instanceof TelegramError)) throw error;
}

const throttled = () =>
  new TelegramError("throttled", "Telegram has asked the bot to slow down. It goes on after the wait.");

function failureOf(status: number, description = ""): TelegramError {
  const barred = (advice: string) => new TelegramError("barred", advice);
  if (status === 401 || status === 404)
    return barred(
      "Telegram does not know the bot's token. Get the current one from @BotFather, and set up with that.",
    );
  if (status === 409)
    return barred(
      "Another program or a webhook takes this Telegram bot's updates. Give the bridge a bot of its own.",
    );
  if (status === 403 || /chat not found/i.test(description))
    return barred("Telegram does not let the bot write to you. Open its chat, and unblock or restart it.");
  if (status === 400) return new TelegramError("refused", "Telegram refused the bot's last call (HTTP 400).");
  return new TelegramError("garbled", `Telegram gave an answer that cannot be used (HTTP ${status}).`);
}

async function post({ apiRoot, token }: BotAccess, method: Method, given: object, signal: AbortSignal) {
  const held = "timeout" in given ? Number(given.timeout) * 1000 : 0;
  const init = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(given),
  };
  const url = new URL(`${apiRoot}/bot${token}/${method}`);
  const answer = await withDeadline(TIMEOUT_MS + held, signal, (ending) =>
    exchange(url, { ...init, signal: ending }, LARGEST_ANSWER_BYTES),
  );
  if ("broke" in answer)
    throw new TelegramError("away", `Telegram does not answer at ${apiRoot} (${answer.code}).`);
  return answer;
}

/** It never waits or repeats: within a `retry_after`, a call fails without being made. */
export function botApi(
  access: BotAccess,
  signal: AbortSignal,
  onOutcome?: (lane: Lane, failure: TelegramError | null) => void,
): BotApi {
  const notBefore = new Map<Lane, number>();

  async function call(method: Method, given: object): Promise<unknown> {
    const { lane, result } = METHODS[method];
    if (performance.now() < (notBefore.get(lane) ?? 0)) throw throttled();
    const { status, bytes } = await post(access, method, given, signal);
    const said = orElse(() => reply.parse(JSON.parse(bytes.toString())), undefined);
    if (status === 429) {
      const seconds = said?.parameters?.retry_after ?? UNSTATED_WAIT_SECONDS;
      notBefore.set(lane, performance.now() + Math.min(seconds * 1000, DAY));
      throw throttled();
    }
    const parsed = said?.ok ? result.safeParse(said.result) : undefined;
    if (parsed?.success) return parsed.data;
    const failure = failureOf(status, said?.description);
    // The owner has deleted the message, or it reads so already.
    if (method === "editMessageText" && failure.fault === "refused") return undefined;
    throw failure;
  }

  return async <Name extends Method>(method: Name, given: Opts<never>[Name]) => {
    const { lane } = METHODS[method];
    try {
      const result = await call(method, given);
      onOutcome?.(lane, null);
      return result as Result<Name>;
    } catch (error) {
      if (error instanceof TelegramError && !signal.aborted) onOutcome?.(lane, error);
      throw error;
    }
  };
}

export const UPDATES_AT_ONCE = 100;

/** Telegram forgets the updates before `offset`. */
export const fetchUpdates = (api: BotApi, offset: number | undefined, seconds: number) =>
  api("getUpdates", {
    offset,
    timeout: seconds,
    limit: UPDATES_AT_ONCE,
    allowed_updates: ["message", "callback_query"],
  });
