import { type PeerTrouble, REQUEST_REFUSALS, type RequestRefusal } from "@agentmail/protocol";

/** A whole request of another relay's is refused, and nothing of it is done. */
export class RefusedRequest extends Error {
  override readonly name = "RefusedRequest";
  readonly response: Response;

  constructor(
    refusal: RequestRefusal,
    { retryAfter, cause }: { retryAfter?: number | null; cause?: PeerTrouble } = {},
  ) {
    super(refusal);
    const headers: Record<string, string> = retryAfter ? { "retry-after": String(retryAfter) } : {};
    this.response = Response.json({ refusal, cause }, { status: REQUEST_REFUSALS[refusal], headers });
  }
}
