import { concat, fromUtf8, toUtf8 } from "./bytes.ts";
import { CryptoError } from "./errors.ts";

/** Writes the canonical form of every binary format here: big-endian integers, length-prefixed names. */
export class ByteWriter {
  private readonly chunks: Uint8Array[] = [];

  uint(value: number, width: number): this {
    if (!Number.isSafeInteger(value) || value < 0 || value >= 256 ** width) {
      throw new CryptoError("MALFORMED", `expected an integer that fits ${width} bytes, got ${value}`);
    }
    const bytes = new Uint8Array(width);
    for (let at = width - 1, rest = value; rest > 0; at--, rest = Math.floor(rest / 256)) {
      bytes[at] = rest % 256;
    }
    return this.bytes(bytes, width);
  }

  bytes(value: Uint8Array, length: number): this {
    if (value.length !== length) {
      throw new CryptoError("MALFORMED", `expected ${length} bytes, got ${value.length}`);
    }
    this.chunks.push(value);
    return this;
  }

  name(value: string): this {
    const bytes = toUtf8(value);
    return this.uint(bytes.length, 1).bytes(bytes, bytes.length);
  }

  finish(): Uint8Array {
    return concat(...this.chunks);
  }
}

export class ByteReader {
  private readonly source: Uint8Array;
  private offset = 0;

  constructor(source: Uint8Array) {
    this.source = source;
  }

  version<const Version extends number>(known: readonly Version[], format: string): Version {
    const found = this.uint(1);
    const version = known.find((candidate) => candidate === found);
    if (version !== undefined) return version;
    throw new CryptoError(
      "UNSUPPORTED_VERSION",
      `expected ${format} version ${known.join(" or ")}, got ${found}`,
    );
  }

  uint(width: number): number {
    let value = 0;
    for (let at = this.take(width); at < this.offset; at++) value = value * 256 + (this.source[at] ?? 0);
    if (!Number.isSafeInteger(value)) throw new CryptoError("MALFORMED", "an integer is out of range");
    return value;
  }

  bytes(length: number): Uint8Array {
    return this.source.subarray(this.take(length), this.offset);
  }

  /** Moves past these bytes, and returns where they start. */
  private take(length: number): number {
    if (this.offset + length > this.source.length) throw new CryptoError("MALFORMED", "the data ends early");
    this.offset += length;
    return this.offset - length;
  }

  name(): string {
    const bytes = this.bytes(this.uint(1));
    try {
      return fromUtf8(bytes);
    } catch {
      throw new CryptoError("MALFORMED", "a name is not UTF-8");
    }
  }

  rest(): Uint8Array {
    return this.bytes(this.source.length - this.offset);
  }

  end(): void {
    if (this.offset !== this.source.length) throw new CryptoError("MALFORMED", "bytes follow the data");
  }
}
