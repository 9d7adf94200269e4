import { concat } from "@agentmail/crypto";
import { OutboundError } from "./destination.ts";

export async function readLimited(stream: AsyncIterable<Uint8Array>, largestBytes: number) {
  const chunks = [];
  let length = 0;
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > largestBytes)
      throw new OutboundError("too_large", `its answer is over ${largestBytes} bytes`);
    chunks.push(chunk);
  }
  return concat(...chunks);
}
