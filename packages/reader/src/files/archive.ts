// The XML inside an Office file, read as a stream and against one budget of inflated bytes.
import { posix } from "node:path";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { Parser } from "htmlparser2";
import { type Entry, fromBufferPromise, type ZipFile } from "yauzl";
import { asBuffer } from "../bytes.ts";
import { READING_LIMITS } from "../limits.ts";

export type Attributes = Record<string, string | undefined>;

/** Names come without their namespace prefix, which writers choose freely. */
export interface XmlListener {
  open(name: string, attributes: Attributes): void;
  close?(name: string): void;
  text?(text: string): void;
}

/** A limit was reached. What was read before it is good. */
export class Overrun extends Error {}

const DEEPEST = 200;
const localName = (name: string) => name.slice(name.indexOf(":") + 1);

export class Archive {
  readonly #zip: ZipFile;
  readonly #entries = new Map<string, Entry>();
  #bytesLeft: number = READING_LIMITS.inflatedBytes;

  private constructor(zip: ZipFile) {
    this.#zip = zip;
  }

  static async open(content: Uint8Array): Promise<Archive> {
    const archive = new Archive(await fromBufferPromise(asBuffer(content), { validateEntrySizes: false }));
    if (archive.#zip.entryCount > READING_LIMITS.archiveEntries) throw new Overrun();
    for await (const entry of archive.#zip.eachEntry())
      archive.#entries.set(entry.fileName.toLowerCase(), entry);
    return archive;
  }

  /** A missing part reads as an empty one. */
  async read(path: string | undefined, listener: XmlListener): Promise<void> {
    const entry = this.#entries.get(path?.toLowerCase() ?? "");
    if (!entry) return;
    let depth = 0;
    const parser = new Parser(
      {
        onopentag(name, prefixed) {
          if (++depth > DEEPEST) throw new Overrun();
          const attributes: Attributes = {};
          for (const key in prefixed) attributes[localName(key)] = prefixed[key];
          listener.open(localName(name), attributes);
        },
        onclosetag(name) {
          depth--;
          listener.close?.(localName(name));
        },
        ontext: (text) => listener.text?.(text),
      },
      { xmlMode: true },
    );
    let decoder: InstanceType<typeof TextDecoder> | undefined;
    for await (const chunk of (await this.#zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
      this.#bytesLeft -= chunk.length;
      if (this.#bytesLeft < 0) throw new Overrun();
      decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? "utf-8");
      parser.write(decoder.decode(chunk, { stream: true }));
    }
    parser.end();
  }

  /** What the part at `path` refers to, by id. The empty path is the file itself. */
  async relationsOf(path: string): Promise<Map<string, { kind: string; target: string }>> {
    const { dir, base } = posix.parse(path);
    const relations = new Map<string, { kind: string; target: string }>();
    await this.read(posix.join(dir, "_rels", `${base}.rels`), {
      open(_, { Id, Type = "", Target = "", TargetMode }) {
        const target = TargetMode === "External" ? Target : posix.resolve("/", dir, Target).slice(1);
        if (Id) relations.set(Id, { kind: posix.basename(Type), target });
      },
    });
    return relations;
  }
}

export const targetsOf = (relations: Map<string, { kind: string; target: string }>, kind: string) => [
  ...new Set(
    [...relations.values()].filter((relation) => relation.kind === kind).map(({ target }) => target),
  ),
];
