// A file's upload: a body that is never whole in memory, and so may be larger and take longer than any other.
import { MailError } from "@agentmail/protocol";
import type { Context } from "hono";
import type { Bindings } from "../relay.ts";
import { LONGEST_UPLOAD_SECONDS, type Progress, withDeadline } from "./body-deadline.ts";
import { Budget } from "./budget.ts";

/** For the process, or a Worker's isolate. Each holds a few chunks. */
const uploads = new Budget({ total: 64, each: 16 }, LONGEST_UPLOAD_SECONDS * 1000);

const brokeOff = () =>
  new MailError("VALIDATION_ERROR", "The upload broke off, so nothing was stored. Send it again.");

/** Any of these would be stored as it came, and pass for the file. */
function requireBareBytes(headers: Headers): void {
  const problem = [
    headers.has("content-range") && "An upload cannot be resumed",
    /^multipart\/form-data/i.test(headers.get("content-type") ?? "") && "The body is a form",
    !/^(identity)?$/i.test(headers.get("content-encoding") ?? "") && "The body has a Content-Encoding",
  ].find(Boolean);
  if (!problem) return;
  throw new MailError(
    "VALIDATION_ERROR",
    `${problem}, so nothing was stored. PUT the whole file's bytes as the body, as with: curl -T FILE URL`,
  );
}

/**
 * Hands the body to `consume`, with its length where that was declared. A body that breaks off, stops or trickles
 * throws there, and this ends only after `consume` has, so that it can clear up before the answer.
 */
export async function streamBody<Result>(
  context: Context,
  sender: string,
  consume: (body: AsyncIterable<Uint8Array>, length?: number) => Promise<Result>,
): Promise<Result> {
  const request = context.req.raw;
  requireBareBytes(request.headers);
  const length = request.headers.get("content-length");
  const claim = uploads.claim(sender, 1);
  let failure: unknown;
  let interrupt: ((failure: unknown) => void) | undefined;
  // Not Promise.race, whose loser would keep every chunk of the upload.
  const unlessFailed = <Value>(awaited: Promise<Value>) =>
    new Promise<Value>((resolve, reject) => {
      interrupt = reject;
      awaited.then(resolve, () => reject(brokeOff()));
      if (failure) reject(failure);
    });

  async function* body(progress: Progress) {
    await unlessFailed(progress.queueFor(claim));
    // Cancelling would drop the connection before the refusal is sent.
    const source =
      (context.env as Bindings | undefined)?.bodyChunks?.() ?? request.body?.values({ preventCancel: true });
    const pieces = source?.[Symbol.asyncIterator]();
    try {
      while (pieces) {
        const { done, value } = await unlessFailed(pieces.next());
        if (done) return;
        progress.received(value.length);
        yield value;
      }
    } finally {
      pieces?.return?.().catch(() => {});
    }
  }

  let consuming: Promise<Result> | undefined;
  try {
    const known = { isKnown: true, name: () => sender, longestSeconds: LONGEST_UPLOAD_SECONDS };
    return await withDeadline(known, (progress) => {
      consuming = consume(body(progress), length === null ? undefined : Number(length));
      return consuming;
    });
  } catch (error) {
    failure = error;
    interrupt?.(error);
    if (!consuming) throw error;
    return await consuming;
  } finally {
    claim.release();
  }
}
