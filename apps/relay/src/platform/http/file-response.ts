// A file's download. One that fails half-way breaks the connection, so that it is never taken for the whole.

import { MailError } from "@agentmail/protocol";
import type { Context } from "hono";
import type { Bindings, Relay } from "../relay.ts";
import { LONGEST_UPLOAD_SECONDS } from "./body-deadline.ts";
import { Budget } from "./budget.ts";
import { logOf } from "./observe.ts";
import { writeInTime } from "./write-in-time.ts";

/** For the process, or a Worker's isolate. Each holds a few chunks. */
const downloads = new Budget({ total: 128, each: 32 }, LONGEST_UPLOAD_SECONDS * 1000);

interface Download {
  name: string;
  size: number;
  read(): AsyncGenerator<Uint8Array>;
}

/** Whatever its sender called it, no browser may show it as a page of this origin. */
function headersFor({ name, size }: Download) {
  const escaped = encodeURIComponent(name).replace(
    /['()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16)}`,
  );
  return {
    "content-type": "application/octet-stream",
    "content-length": String(size),
    "content-disposition": `attachment; filename="${name.replace(/[^\w .-]/g, "_")}"; filename*=UTF-8''${escaped}`,
    "content-security-policy": "sandbox; default-src 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store, no-transform",
  };
}

export async function fileResponse(relay: Relay, context: Context, reader: string, file: Download) {
  const headers = headersFor(file);
  if (context.req.method === "HEAD") return new Response(null, { headers });
  const claim = downloads.claim(reader, 1);
  const pieces = file.read();
  let next: IteratorResult<Uint8Array>;
  try {
    if (!claim.isGranted)
      throw new MailError(
        "RATE_LIMITED",
        "Too many downloads are under way. Try again when one has ended.",
        2,
      );
    // While a failure can still be an answer that says why.
    next = await pieces.next();
  } catch (error) {
    claim.release();
    throw error;
  }

  const { readable, writable } = relay.answerStream?.(file.size) ?? new TransformStream<Uint8Array>();
  const writer = writable.getWriter();
  async function pump(): Promise<void> {
    try {
      while (!next.done && (await writeInTime(writer, next.value))) next = await pieces.next();
    } catch (error) {
      const log = logOf(relay, context.req.raw);
      if (error instanceof MailError) log.info("download.cut");
      else log.fault("download.failed", error);
    }
    claim.release();
    if (next.done) return writer.close().catch(() => {});
    const hangUp = (context.env as Bindings | undefined)?.hangUp;
    // Node's server would print a stream's error, so there the connection goes instead.
    if (hangUp) hangUp();
    else writer.abort(new Error("the download was cut")).catch(() => {});
  }
  const pumping = pump();
  relay.outlastAnswer?.(pumping);
  return new Response(readable, { headers });
}
