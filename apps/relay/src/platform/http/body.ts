// Every request's body is read here: within a size, a deadline and the memory that all bodies share.
import { LIMITS, MailError } from "@agentmail/protocol";
import type { MiddlewareHandler } from "hono";
import type { Bindings, Relay } from "../relay.ts";
import { type Progress, withDeadline } from "./body-deadline.ts";
import { Budget, type Claim } from "./budget.ts";
import { clientAddress } from "./client-address.ts";

const SMALL = LIMITS.smallRequestBytes;

/** For the process, or a Worker's isolate. Serving a body takes several times its size, so it counts until its answer. */
const largeBodies = new Budget({ total: 12 * LIMITS.requestBytes, each: 3 * LIMITS.requestBytes });

interface Upload {
  address(): string;
  chunks?: Bindings["bodyChunks"];
  /** Whose share it takes, once a credential has been checked. */
  sender?: string;
  claim?: Claim;
}

const uploads = new WeakMap<Request, Upload>();

export function trackBodies(relay: Relay): MiddlewareHandler {
  return async (context, next) => {
    const upload: Upload = {
      address: () => clientAddress(relay, context),
      chunks: (context.env as Bindings | undefined)?.bodyChunks,
    };
    uploads.set(context.req.raw, upload);
    try {
      await next();
    } finally {
      upload.claim?.release();
      // The entry refers to its own key, so only a full collection would free the request and all that it holds.
      uploads.delete(context.req.raw);
    }
  };
}

/** Call it once a credential has been checked. Without it a body must be small, so a new route is safe by default. */
export function allowLargeBody(request: Request, sender: string): void {
  const upload = uploads.get(request);
  if (upload) upload.sender = sender;
}

/** Its share ends when the answer begins, so a stream must not keep such a body. */
export const hasLargeBody = (request: Request) => uploads.get(request)?.claim !== undefined;

const tooLarge = (limit: number) =>
  new MailError("MESSAGE_TOO_LARGE", `The request is over ${limit} bytes. Send less at a time.`);

/** `inspect` is given all the bytes so far, whenever more have come, and throws to stop the reading. */
export async function readBytes(request: Request, inspect?: (bytes: Uint8Array) => void) {
  const upload = uploads.get(request) ?? { address: () => "" };
  const { sender, address, chunks } = upload;
  const limit = sender === undefined ? SMALL : LIMITS.requestBytes;
  const declared = Number(request.headers.get("content-length") ?? Number.NaN);
  if (declared > limit) throw tooLarge(limit);

  async function readAtOnce(): Promise<Uint8Array> {
    const bytes = new Uint8Array(await request.arrayBuffer());
    inspect?.(bytes);
    return bytes;
  }

  // Into one buffer, because a chunk of one byte would take hundreds to keep.
  async function readInChunks(progress: Progress): Promise<Uint8Array> {
    let buffer = new Uint8Array(SMALL);
    let length = 0;
    // All of it at once, or bodies that each held a part could wait for one another.
    async function makeRoom(size: number): Promise<void> {
      upload.claim = largeBodies.claim(sender ?? "", size);
      await progress.queueFor(upload.claim);
      const start = buffer;
      buffer = new Uint8Array(size);
      buffer.set(start);
    }

    if (declared > SMALL) await makeRoom(declared);
    // Cancelling would drop the connection before the refusal is sent.
    for await (const chunk of chunks?.() ?? request.body?.values({ preventCancel: true }) ?? []) {
      progress.received(chunk.length);
      if (length + chunk.length > limit) throw tooLarge(limit);
      if (length + chunk.length > SMALL && !upload.claim) await makeRoom(limit);
      buffer.set(chunk, length);
      length += chunk.length;
      inspect?.(buffer.subarray(0, length));
    }
    return buffer.subarray(0, length);
  }

  try {
    return await withDeadline(
      { isKnown: sender !== undefined, name: () => sender ?? address() },
      declared <= SMALL ? readAtOnce : readInChunks,
    );
  } catch (error) {
    if (error instanceof MailError) throw error;
    throw new MailError("VALIDATION_ERROR", "The request's body broke off. Send it again.");
  }
}
