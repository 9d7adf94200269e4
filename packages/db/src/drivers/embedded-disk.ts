// PGlite's own file system drops every fsync. This one passes them on, and spends the reserve when the disk is full.
import { fsyncSync } from "node:fs";
import type { PGlite, postgresMod } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";
import type { Reserve } from "./embedded-reserve.ts";

type Module = postgresMod.PostgresMod;

/** The parts of Emscripten's NODEFS that are used here. PGlite's types leave them out. */
interface Stream {
  nfd: number;
  path: string;
  node: { isFolder: boolean };
}
interface Files {
  convertNodeCode(error: { code: string }): number;
  tryFSOperation(operation: () => void): void;
  stream_ops: {
    open(stream: Stream): void;
    close(stream: Stream): void;
    fsync(stream: Stream): number;
    write(stream: Stream, bytes: Int8Array, offset: number, length: number, position: number): number;
  };
}

/** Tables, indexes and temporary files. When one cannot grow, only the statement fails. But a mere read may need a table's maps. */
const TABLE = /\/base\/(?!.*_(vm|fsm)$)/;
const LOG_FILE = /\/pg_wal\/[0-9A-F]{24}$/;

export class EmbeddedDisk extends NodeFS {
  /** Whether a write has met a full disk since the owner last cleared this. */
  wasFull = false;
  /** A start may have to replay the log into tables, and may spend the reserve on that. */
  isStarting = true;
  /** Told of each write to one of the log's 16 MiB files. */
  onLogWrite = (_path: string) => {};
  readonly #reserve: Reserve;
  readonly #onModule: (module: Module) => void;
  #closeFiles = () => {};

  constructor(folder: string, reserve: Reserve, onModule: (module: Module) => void) {
    super(folder);
    this.#reserve = reserve;
    this.#onModule = onModule;
  }

  override init(client: PGlite, options: Partial<Module>) {
    const adapt = (module: Module) => this.#adapt(module.NODEFS as unknown as Files);
    return super.init(client, { ...options, preRun: [...(options.preRun ?? []), adapt, this.#onModule] });
  }

  /** Closes the files of a Postgres that has crashed, without running any more of it. */
  abandon(): void {
    this.#closeFiles();
  }

  #adapt(files: Files): void {
    const { convertNodeCode, stream_ops: operations } = files;
    const { open, close, write } = operations;
    const noSpace = convertNodeCode({ code: "ENOSPC" });

    files.convertNodeCode = ({ code }) => {
      if (code !== "ENOSPC" && code !== "EDQUOT") return convertNodeCode({ code });
      this.wasFull = true;
      return noSpace;
    };

    operations.fsync = ({ nfd, node }) => {
      // Windows cannot sync a folder.
      if (node.isFolder && process.platform === "win32") return 0;
      try {
        files.tryFSOperation(() => fsyncSync(nfd));
        return 0;
      } catch (error) {
        // The commit is written and may yet count, so its sender must not hear that it did not fit.
        if (!this.isStarting) this.wasFull = false;
        throw error;
      }
    };

    // All of it or an error, because PGlite takes a short write for a whole one when it makes a database.
    operations.write = (stream, bytes, offset, length, position) => {
      for (let done = 0; done < length; ) {
        try {
          done += write(stream, bytes, offset + done, length - done, position + done);
        } catch (error) {
          const isVital = this.isStarting || !TABLE.test(stream.path);
          if ((error as { errno?: number }).errno !== noSpace || !isVital || !this.#reserve.spend())
            throw error;
        }
      }
      if (LOG_FILE.test(stream.path)) this.onLogWrite(stream.path);
      return length;
    };

    const streams = new Set<Stream>();
    operations.open = (stream) => {
      open(stream);
      streams.add(stream);
    };
    operations.close = (stream) => {
      streams.delete(stream);
      close(stream);
    };
    this.#closeFiles = () => {
      for (const stream of streams) {
        operations.close(stream);
        // The system gives the number to the next file that is opened.
        stream.nfd = -1;
      }
    };
  }
}
