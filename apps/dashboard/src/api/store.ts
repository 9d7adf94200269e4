import { useSyncExternalStore } from "react";

/** A value that outlives the components which show it. `use` is a hook, and renders again at each change. */
export function createStore<Value>(value: Value) {
  const listeners = new Set<() => void>();
  const get = () => value;
  function set(next: Value): void {
    value = next;
    for (const listener of listeners) listener();
  }
  function subscribe(listener: () => void) {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }
  return { get, set, use: () => useSyncExternalStore(subscribe, get) };
}
