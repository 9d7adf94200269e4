import {
  checkDestination,
  type FetchPublic,
  OUTBOUND_TIMEOUT_MS,
  OutboundError,
  readLimited,
} from "@agentmail/outbound";

/** A Worker cannot see what a name resolves to. Under `global_fetch_strictly_public`, Cloudflare checks that. */
export function workersFetchPublic(allowed: readonly string[]): FetchPublic {
  return async (address, { largestBytes, excepted = allowed, method, headers: sent, body: content }) => {
    const url = checkDestination(address, excepted);
    const signal = AbortSignal.timeout(OUTBOUND_TIMEOUT_MS);
    try {
      const response = await fetch(url, { method, headers: sent, body: content, redirect: "manual", signal });
      const { status, body } = response;
      const headers = Object.fromEntries(response.headers);
      if (body && largestBytes > 0) return { status, headers, body: await readLimited(body, largestBytes) };
      await body?.cancel();
      return { status, headers, body: new Uint8Array() };
    } catch (error) {
      throw error instanceof OutboundError
        ? error
        : new OutboundError(signal.aborted ? "timed_out" : "no_connection");
    }
  };
}
