// Each provider's library, loaded only when it is the one chosen.
import type { LanguageModel, SystemModelMessage } from "ai";
import type { ChatSettings } from "./settings.ts";

export interface Model {
  settings: ChatSettings;
  client: LanguageModel;
  providerOptions?: SystemModelMessage["providerOptions"];
  /** False where a schema would otherwise be tightened until every argument is required. */
  strictTools?: false;
  /** Whether a whole reply may end without a reason in the provider's own words. */
  endsWithoutReason?: true;
  /** Whether a tool's result can hold only text. */
  hasTextResults?: true;
}

/** A redirect would carry the mail, and a key in `x-api-key`, to an address that nobody chose. */
const fetchInPlace: typeof fetch = (input, init) => fetch(input, { ...init, redirect: "manual" });

export async function openModel(settings: ChatSettings): Promise<Model> {
  // The library would print them in the middle of a reply.
  globalThis.AI_SDK_LOG_WARNINGS = false;
  const { provider, model } = settings;
  const connection = { baseURL: settings.url, apiKey: settings.key, fetch: fetchInPlace };
  switch (provider) {
    case "anthropic": {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      return { settings, client: createAnthropic(connection)(model) };
    }
    case "openai": {
      // Its reasoning models take tools only through the Responses API, which stores every request unless told not to.
      const { createOpenAI } = await import("@ai-sdk/openai");
      return {
        settings,
        client: createOpenAI(connection).responses(model),
        providerOptions: { openai: { store: false } },
        strictTools: false,
        endsWithoutReason: true,
      };
    }
    case "openrouter": {
      // Unlike the general library, it hands back the signed reasoning that some models demand with a tool's result.
      const { createOpenRouter } = await import("@openrouter/ai-sdk-provider");
      return { settings, client: createOpenRouter(connection).chat(model) };
    }
    case "ollama":
    case "compatible": {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      return {
        settings,
        client: createOpenAICompatible({ ...connection, name: provider })(model),
        hasTextResults: true,
      };
    }
  }
}
