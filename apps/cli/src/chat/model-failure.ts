// A provider's failure in words. The libraries' errors hold whole requests, so none is ever printed.
import { firstCharacters, MailError, orElse } from "@agentmail/protocol";
import { APICallError } from "ai";
import { z } from "zod";
import { PROVIDERS } from "./providers.ts";
import type { ChatSettings } from "./settings.ts";

const QUOTED_CHARACTERS = 200;
const TOO_LONG = /context[ _](length|window|size)|prompt is too long|maximum context|too many tokens/i;
const NO_CREDIT = /insufficient_quota|credit balance/i;
const NO_SUCH_MODEL = /model_not_found|not a valid model|model \S+ (not found|does not exist)/i;
const NO_TOOLS = /not support tool|support tool use/i;
const DROPPED = new Set(["UND_ERR_SOCKET", "ECONNRESET", "EPIPE"]);
const TIMED_OUT = new Set(["UND_ERR_HEADERS_TIMEOUT", "UND_ERR_BODY_TIMEOUT"]);

const wording = z.object({ message: z.string(), code: z.unknown().optional() });
const providerWords = z.union([
  z.object({ error: wording }).transform(({ error }) => error),
  z.object({ error: z.string() }).transform(({ error }) => ({ message: error, code: undefined })),
  z.object({ response: z.object({ error: wording }) }).transform(({ response }) => response.error),
  wording,
]);

export const modelFailure = ({ provider }: ChatSettings, what: string) =>
  new MailError("PROVIDER_ERROR", `${PROVIDERS[provider].title} ${what}`);

export const brokenOff = (settings: ChatSettings) =>
  modelFailure(settings, "broke off its reply, and no tool call in that reply was run. Ask again.");

export const stalled = (settings: ChatSettings) =>
  modelFailure(
    settings,
    `was silent for ${settings.silenceSeconds} s, and no tool call in that reply was run. Ask again, or raise --timeout.`,
  );

function parseJson(text = ""): unknown {
  return orElse(() => JSON.parse(text), undefined);
}

/** An error inside a stream arrives as the provider's plain object. */
function wordsOf(error: unknown) {
  if (APICallError.isInstance(error)) return providerWords.safeParse(parseJson(error.responseBody)).data;
  return error instanceof Error ? undefined : providerWords.safeParse(error).data;
}

function networkCodeOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const { code } = error as NodeJS.ErrnoException;
  return typeof code === "string" ? code : networkCodeOf(error.cause);
}

export function isOutOfCredit(error: APICallError): boolean {
  return error.statusCode === 402 || NO_CREDIT.test(error.responseBody ?? "");
}

function explainConnection(settings: ChatSettings, error: unknown): MailError {
  const code = networkCodeOf(error) ?? "no connection";
  if (TIMED_OUT.has(code)) return stalled(settings);
  const neverAnswered = APICallError.isInstance(error) && error.statusCode === undefined;
  if (!neverAnswered || DROPPED.has(code)) return brokenOff(settings);
  const advice = settings.provider === "ollama" ? "Start it with ollama serve" : "Check the connection";
  return modelFailure(
    settings,
    `does not answer at ${settings.url} (${code}). ${advice}, or correct --base-url.`,
  );
}

export function explainFailure(settings: ChatSettings, error: unknown): MailError {
  if (error instanceof MailError) return error;
  const { key, model, url } = settings;
  const { keyVariable, modelAdvice } = PROVIDERS[settings.provider];
  const refusal = APICallError.isInstance(error) && (error.statusCode ?? 0) >= 300 ? error : undefined;
  const words = wordsOf(error);
  if (!refusal && !words) return explainConnection(settings, error);

  const status = refusal?.statusCode ?? 0;
  const clues = `${words?.code} ${words?.message}`;
  const message = words && (key ? words.message.replaceAll(key, "[key]") : words.message);
  const said = message ? ` It said: ${JSON.stringify(firstCharacters(message, QUOTED_CHARACTERS))}` : "";
  const fail = (what: string) => modelFailure(settings, what);

  // Its own words are left out, because they quote part of the key.
  if (status === 401) {
    return fail(
      key ? `refused the key in ${keyVariable}. Set a valid one.` : `wants a key. Set ${keyVariable}.`,
    );
  }
  if (refusal && isOutOfCredit(refusal))
    return fail(`says that the account is out of credit. Add some there.${said}`);
  if (status === 429) return fail(`is limiting this account's requests. Wait, and ask again.${said}`);
  if (status === 413 || TOO_LONG.test(clues)) {
    return fail(
      `says that the conversation is too long for ${model}. Type /clear, or choose a --model that holds more.`,
    );
  }
  if (NO_TOOLS.test(clues)) return fail(`says that ${model} cannot call tools. Choose a --model that can.`);
  if (status === 404 || NO_SUCH_MODEL.test(clues)) {
    return fail(
      `has no model ${JSON.stringify(model)} at ${url}. Check --model and the address. ${modelAdvice}${said}`,
    );
  }
  if (!refusal)
    return fail(`failed during its reply, and no tool call in that reply was run. Ask again.${said}`);
  if (status < 400)
    return fail(`redirects from ${url}, which is not followed. Give the final address in --base-url.`);
  if (status >= 500) return fail(`is failing or overloaded (HTTP ${status}). Ask again later.${said}`);
  return fail(`refused the request (HTTP ${status}). Check --model, and what the key may use.${said}`);
}
