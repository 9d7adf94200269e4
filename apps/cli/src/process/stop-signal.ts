import { io } from "./io.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** A later signal ends the process at once. One that follows closely is npm passing on the same Ctrl-C. */
export function stopSignal(): AbortSignal {
  if (io.signal) return io.signal;
  const stopping = new AbortController();
  function onSignal(): void {
    stopping.abort();
    setTimeout(() => {
      for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
    }, 1_000).unref();
  }
  for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
  return stopping.signal;
}
