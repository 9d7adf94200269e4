import type { Bridge } from "../../core/bridge.ts";
import { type Binding, findBinding } from "../../store/telegram-binding.ts";
import type { BotApi } from "./api.ts";

/** A running bridge's dealings with one binding. */
export interface Conversation {
  bridge: Bridge;
  binding: Binding;
  api: BotApi;
  signal: AbortSignal;
}

/** A command may remove or replace the binding at any moment. */
export const isCurrent = ({ bridge, binding, signal }: Conversation) =>
  !signal.aborted && findBinding(bridge.db)?.id === binding.id;
