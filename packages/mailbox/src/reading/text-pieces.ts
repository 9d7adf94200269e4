// A file's bytes as plain text, a little at a time.
import { getBOMEncoding } from "@exodus/bytes/encoding-browser.js";

/** Between two pauses, which is about a millisecond of work. */
const SLICE_BYTES = 16 * 1024;

/** Colours and other control sequences, titles and links (ECMA-48). */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it finds
const ESCAPES = /\x1b(?:\[[ -?]{0,200}[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[ -/]{0,2}[0-~])/g;
/** What the next slice may complete. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it finds
const UNFINISHED = /(?:\x1b(?:\[[ -?]{0,200}|\][^\x07\x1b\n]{0,2000}\x1b?|[ -/]{0,2})|\r{1,2})$/;
const LONGEST_UNFINISHED = 2_003;

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

const plain = (text: string) => text.replace(/\r{1,2}\n|\r/g, "\n").replace(ESCAPES, "");

/** Every line ending becomes a line feed, and a stray byte U+FFFD. A byte order mark must be whole in the first chunk. */
export async function* textPieces(chunks: Chunks, pause?: () => Promise<void>): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let held = "";
  for await (const chunk of chunks) {
    decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? "utf-8");
    for (let at = 0; at < chunk.length; at += SLICE_BYTES) {
      const slice = decoder.decode(chunk.subarray(at, at + SLICE_BYTES), { stream: true });
      // NULs go first: where UTF-16 was appended to other text, they stand inside line endings and colours.
      const text = held + slice.replaceAll("\0", "");
      held = UNFINISHED.exec(text.slice(-LONGEST_UNFINISHED))?.[0] ?? "";
      yield plain(text.slice(0, text.length - held.length));
      await pause?.();
    }
  }
  yield plain(held + (decoder?.decode() ?? ""));
}
