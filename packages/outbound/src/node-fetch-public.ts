import { Agent as HttpAgent, request as httpRequest, type IncomingMessage } from "node:http";
import { Agent as HttpsAgent, request as httpsRequest } from "node:https";
import type { LookupFunction } from "node:net";
import { faultCode, VERSION } from "@agentmail/protocol";
import {
  checkDestination,
  isExcepted,
  OutboundError,
  type Resolver,
  resolveDestination,
} from "./destination.ts";
import { type FetchPublic, OUTBOUND_TIMEOUT_MS } from "./fetch-public.ts";
import { readLimited } from "./read-limited.ts";
import { directResolver, systemResolver } from "./resolve-name.ts";

/** Shorter than servers keep an idle connection. */
const KEPT = { keepAlive: true, timeout: 3_000 };
const newPool = () => ({ http: new HttpAgent(KEPT), https: new HttpsAgent(KEPT) });

/** The check is the socket's own look-up, so what was checked is what is connected to. */
export function nodeFetchPublic(exceptions: readonly string[], resolver?: Resolver): FetchPublic {
  // Apart, so that no request gets a connection that only an exception allowed.
  const pools = { excepted: newPool(), checked: newPool() };
  return async (
    address,
    { method, headers, body, largestBytes, excepted: allowed = exceptions, keepsConnection },
  ) => {
    const url = checkDestination(address, allowed);
    const pool =
      pools[isExcepted(url, allowed) ? "excepted" : "checked"][url.protocol === "https:" ? "https" : "http"];
    const resolve = resolver ?? (isExcepted(url, allowed) ? systemResolver : directResolver());
    const lookup: LookupFunction = (_, { all }, done) =>
      resolveDestination(url, allowed, resolve).then(
        (found) => (all ? done(null, found) : done(null, found[0]?.address ?? "", found[0]?.family)),
        (error) => done(error, ""),
      );
    const signal = AbortSignal.timeout(OUTBOUND_TIMEOUT_MS);
    const request = (url.protocol === "https:" ? httpsRequest : httpRequest)(url, {
      ...{ method, lookup, signal, agent: keepsConnection ? pool : false },
      headers: { "user-agent": `agentmail-relay/${VERSION}`, ...headers },
    });
    let isKept = false;
    try {
      const response = await new Promise<IncomingMessage>((answered, failed) =>
        request.on("response", answered).on("error", failed).on("close", failed).end(body),
      );
      const answer = {
        status: response.statusCode ?? 0,
        headers: Object.fromEntries(
          Object.entries(response.headers).map(([name, value]) => [name, String(value)]),
        ),
        body: largestBytes > 0 ? await readLimited(response, largestBytes) : new Uint8Array(),
      };
      isKept = keepsConnection === true && response.complete;
      return answer;
    } catch (error) {
      if (error instanceof OutboundError) throw error;
      if (signal.aborted) throw new OutboundError("timed_out");
      throw new OutboundError(/CERT|SIGNATURE/.test(faultCode(error)) ? "bad_certificate" : "no_connection");
    } finally {
      if (!isKept) request.destroy();
    }
  };
}
