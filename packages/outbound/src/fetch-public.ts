export const OUTBOUND_TIMEOUT_MS = 10_000;

interface OutboundRequest {
  method: "GET" | "POST";
  headers: Record<string, string>;
  body?: string | Uint8Array;
  /** Of the answer's body. With 0 it is not read. */
  largestBytes: number;
  /** Stands in for the operator's exceptions. */
  excepted?: readonly string[];
  /** For a destination that is called often. */
  keepsConnection?: boolean;
}

/** Fetches a public https address, and follows no redirect. Any failure is an OutboundError. */
export type FetchPublic = (
  url: string,
  request: OutboundRequest,
) => Promise<{ status: number; headers: Record<string, string>; body: Uint8Array }>;
