/** For the reader to make room. A socket's buffers hold megabytes, and ask for more only once much of that is gone. */
const LONGEST_PAUSE_MS = 300_000;

/** False if the reader has gone. */
export function writeInTime(
  writer: WritableStreamDefaultWriter<Uint8Array>,
  piece: Uint8Array,
): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, LONGEST_PAUSE_MS, false);
    const end = (isWritten: boolean) => () => {
      clearTimeout(timer);
      resolve(isWritten);
    };
    writer.write(piece).then(end(true), end(false));
  });
}
