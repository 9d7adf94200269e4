// Which model is asked, where, and with which key. It opens no connection.

import { refuse } from "@agentmail/keystore/refuse";
import { isLoopbackUrl } from "@agentmail/protocol";
import { parseCount } from "../input/numbers.ts";
import { PROVIDER_NAMES, PROVIDERS, type ProviderName } from "./providers.ts";

const MOST_STEPS = 200;
/** Node's fetch gives up on a silent connection after this long. */
const LONGEST_SILENCE_SECONDS = 300;

type Environment = Record<string, string | undefined>;

export interface ChatOptions {
  provider?: ProviderName;
  model?: string;
  baseUrl?: string;
  maxSteps: string;
  timeout: string;
  profile?: string;
}

export interface ChatSettings {
  provider: ProviderName;
  model: string;
  url: string;
  key: string | undefined;
  maxSteps: number;
  silenceSeconds: number;
}

const placeOf = (url: URL) => (isLoopbackUrl(url) ? `loopback:${url.port}` : url.hostname.replace(/\.$/, ""));

function chooseProvider({ provider, baseUrl }: ChatOptions, env: Environment): ProviderName {
  if (provider) return provider;
  if (baseUrl !== undefined || env.AGENTMAIL_CHAT_BASE_URL?.trim()) return "compatible";
  throw refuse(
    `No provider is chosen. Add --provider with one of ${PROVIDER_NAMES.join(", ")}, or set AGENTMAIL_CHAT_PROVIDER.`,
  );
}

/** Ollama's variable is also where its server listens, so it may lack scheme and port, or name every interface. */
function completeOllamaHost(text: string): string {
  const withPort = (host: string) => (/:\d+$/.test(host) ? host : `${host}:11434`);
  const url = text.includes("://") ? text : `http://${text.replace(/^[^/]*/, withPort)}`;
  return url.replace(/\/\/(0\.0\.0\.0|\[::\])?:/, "//localhost:");
}

/** The text is never quoted, because it may hold a password. */
function parseUrl(text: string, source: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw refuse(`${source} must be an http or https address, such as https://models.example.com/v1.`);
  }
  if (url.username || url.password || url.search || url.hash) {
    throw refuse(`${source} takes no user, password, query or fragment. A key belongs in the environment.`);
  }
  return url;
}

function chooseUrl(provider: ProviderName, flag: string | undefined, env: Environment): URL {
  if (flag !== undefined) return parseUrl(flag, "--base-url");
  const { urlVariable, defaultUrl } = PROVIDERS[provider];
  const text = urlVariable && env[urlVariable]?.trim();
  if (text) return parseUrl(provider === "ollama" ? completeOllamaHost(text) : text, urlVariable);
  if (defaultUrl) return new URL(defaultUrl);
  throw refuse(`There is no address for the model. Add --base-url, or set ${urlVariable}.`);
}

/** Anthropic's own clients are given the address without its version, and so is a bare host of any kind. */
function withVersion(provider: ProviderName, { origin, pathname }: URL): string {
  const path = pathname.replace(/\/+$/, "");
  const lacksVersion = provider === "anthropic" ? !path.endsWith("/v1") : path === "";
  return `${origin}${path}${lacksVersion ? "/v1" : ""}`;
}

function ownerOf(url: URL): ProviderName | undefined {
  return PROVIDER_NAMES.find((name) => {
    const { defaultUrl } = PROVIDERS[name];
    return defaultUrl && placeOf(new URL(defaultUrl)) === placeOf(url);
  });
}

function keyFor(provider: ProviderName, url: URL, env: Environment): string | undefined {
  const { title, keyVariable, needsKey } = PROVIDERS[provider];
  const key = env[keyVariable]?.trim();
  if (!key) {
    if (needsKey) throw refuse(`${keyVariable} is not set. Set it to your key from ${title}.`);
    return undefined;
  }
  if (!/^[!-~]+$/.test(key)) throw refuse(`${keyVariable} holds a character that no key has. Copy it again.`);
  const owner = ownerOf(url);
  if (owner && owner !== provider) {
    throw refuse(
      `${url.origin} is ${PROVIDERS[owner].title}'s address, and ${keyVariable} is not sent there. Use --provider ${owner}.`,
    );
  }
  if (url.protocol === "http:" && !isLoopbackUrl(url)) {
    throw refuse(
      `${keyVariable} would travel unencrypted to ${url.origin}. Use https${needsKey ? "" : ", or unset the key"}.`,
    );
  }
  return key;
}

export function readChatSettings(options: ChatOptions, env: Environment): ChatSettings {
  const provider = chooseProvider(options, env);
  const model = options.model?.trim();
  if (!model) {
    throw refuse(
      `No model is chosen. Add --model with one that can call tools, or set AGENTMAIL_CHAT_MODEL. ${PROVIDERS[provider].modelAdvice}`,
    );
  }
  const url = chooseUrl(provider, options.baseUrl, env);
  return {
    provider,
    model,
    url: withVersion(provider, url),
    key: keyFor(provider, url, env),
    maxSteps: parseCount("--max-steps", options.maxSteps, MOST_STEPS),
    silenceSeconds: parseCount("--timeout", options.timeout, LONGEST_SILENCE_SECONDS),
  };
}
