/** Calls `finish` when the time is up or the signal aborts. Returns the way to call it sooner. */
export function alarm(ms: number, signal: AbortSignal | undefined, finish: () => void): () => void {
  const ring = () => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", ring);
    finish();
  };
  const timer = setTimeout(ring, signal?.aborted ? 0 : ms);
  signal?.addEventListener("abort", ring);
  return ring;
}
