import { LIMITS } from "./limits.ts";

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Array.from(
  '"\\,[]{}',
  (character) => character.charCodeAt(0),
);

/** What else may stand outside a string, a byte order mark included. */
const IS_PLAIN = new Uint8Array(256);
for (const character of " \t\r\n:0123456789+-.Etruefalsn\xef\xbb\xbf") IS_PLAIN[character.charCodeAt(0)] = 1;

interface Container {
  entries: number;
  /** Where the name of its member lies, if it is one. */
  name?: [start: number, end: number];
}

/**
 * Measures JSON before it is parsed, and keeps none of it. Two megabytes can spell a million values, which cost a
 * parser and a validator a hundred times that. JSON.parse still has the last word on the syntax.
 */
export class JsonScanner {
  private readonly open: Container[] = [];
  private valuesLeft: number = LIMITS.requestValues;
  private at = 0;
  private stringStart: number | undefined;
  private lastString: Container["name"];

  /** Takes all the bytes so far, and goes on from where it stopped. */
  scan(bytes: Uint8Array): "malformed" | "too many" | undefined {
    const { open } = this;
    for (; this.at < bytes.length; this.at++) {
      const byte = bytes[this.at] ?? 0;
      if (this.stringStart !== undefined) {
        if (byte === BACKSLASH) this.at++;
        else if (byte === QUOTE) {
          this.lastString = [this.stringStart, this.at];
          this.stringStart = undefined;
        }
      } else if (byte === QUOTE) {
        this.stringStart = this.at + 1;
      } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
        if (!open.pop()) return "malformed";
      } else if (byte === COMMA || byte === OPEN_LIST || byte === OPEN_OBJECT) {
        if (byte !== COMMA) open.push({ entries: 0, name: this.lastString });
        const container = open.at(-1);
        if (!container || open.length > LIMITS.requestDepth) return "malformed";
        container.entries++;
        this.lastString = undefined;
        if (--this.valuesLeft < 0) return "too many";
      } else if (!IS_PLAIN[byte]) {
        return "malformed";
      }
    }
    return undefined;
  }

  /** The name of the longest list or object around the place where the scan stopped. */
  longestName(bytes: Uint8Array): string | undefined {
    const { name } = this.open.toSorted((a, b) => b.entries - a.entries)[0] ?? {};
    return name && new TextDecoder().decode(bytes.subarray(...name));
  }
}
