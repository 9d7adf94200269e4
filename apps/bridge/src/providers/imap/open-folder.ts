import { createHash } from "node:crypto";
import type { ImapAttribute, ImapResponse } from "imapflow";
import { inChunks } from "../../platform/chunks.ts";
import { inQuotes } from "../mail/faults.ts";
import { ProviderError, refused } from "../mail-provider.ts";
import type { Connection } from "./connection.ts";
import { isRefusal, unlessRefused } from "./faults.ts";
import {
  type Argument,
  ascending,
  atom,
  atoms,
  codeOf,
  numbersIn,
  pairsOf,
  sequence,
  stringOf,
  text,
  UIDS_PER_COMMAND,
  uidSet,
} from "./syntax.ts";

export type Access = "read" | "write";

/** What FETCH said of one message. */
export interface Row {
  /** 0 where the server gives none. */
  position: number;
  items: Map<string, ImapAttribute>;
}

const RESUMABLE_MS = 5000;
const LARGEST_UID = 2 ** 32 - 1;

const hasLiteral = (key: Argument): boolean =>
  Array.isArray(key) ? key.some(hasLiteral) : key.type === "LITERAL";

/** A folder as it was just opened. Good until its connection opens another. */
export class OpenFolder {
  readonly connection: Connection;
  readonly path: string;
  readonly name: string;
  /** The path's digest and UIDVALIDITY. Some servers give every folder the same UIDVALIDITY. */
  generation = "";
  exists = 0;
  /** Only a hint: servers leave it out, or let it lag. */
  uidNext = 0;
  readonly #openedAt = performance.now();

  private constructor(connection: Connection, { path, name }: { path: string; name: string }) {
    this.connection = connection;
    this.path = path;
    this.name = name;
  }

  static async open(connection: Connection, known: { path: string; name: string }, access: Access) {
    const folder = new OpenFolder(connection, known);
    connection.opened = null;
    const codes = new Map<string, string | undefined>();
    const done = await connection.run(access === "read" ? "EXAMINE" : "SELECT", [text(known.name)], {
      untagged: {
        OK(response) {
          const [name, value] = codeOf(response);
          codes.set(name, value);
        },
        EXISTS({ command }) {
          folder.exists = Number(command);
        },
      },
    });
    const validity = codes.get("UIDVALIDITY") ?? "";
    if (!/^\d{1,20}$/.test(validity))
      throw refused(
        `The server gives ${inQuotes(known.path)} no UIDVALIDITY, so its messages can't be told apart. Use another folder.`,
      );
    if (access === "write" && codeOf(done)[0] === "READ-ONLY")
      throw refused(`${inQuotes(known.path)} is read-only. Copy its messages instead.`);
    folder.generation = `${createHash("sha256").update(known.path).digest("hex").slice(0, 12)}.${validity}`;
    folder.uidNext = Number(codes.get("UIDNEXT")) || 0;
    connection.opened = folder;
    return folder;
  }

  /**
   * The folder, if this connection opened it a moment ago. Opening costs a server more the larger the folder is, so
   * a long read does it only now and then. Not for changes, nor for concluding that there is no new mail.
   */
  static async resume(connection: Connection, path: string): Promise<OpenFolder | null> {
    const { opened } = connection;
    if (!(opened instanceof OpenFolder) || opened.path !== path) return null;
    if (performance.now() - opened.#openedAt > RESUMABLE_MS) return null;
    return (await connection.run("NOOP").catch(unlessRefused)) && opened;
  }

  /** A cursor has the same form: it names the last message that was given. */
  refOf(uid: number): string {
    return `${this.generation}.${uid}`;
  }

  /** Null if the ref is of another folder or generation. */
  uidOf(ref: string): number | null {
    const digits = ref.slice(this.generation.length + 1);
    const isOurs = ref.startsWith(`${this.generation}.`) && /^(0|[1-9]\d*)$/.test(digits);
    return isOurs && Number(digits) <= LARGEST_UID ? Number(digits) : null;
  }

  /** UIDs, ascending. */
  async search(keys: Argument[]): Promise<number[]> {
    if (this.exists === 0) return [];
    const isAscii = !hasLiteral(keys);
    const found = await this.#searchAll(isAscii ? [] : atoms("CHARSET", "UTF-8"), keys).catch((error) => {
      if (
        isAscii ||
        !isRefusal(error) ||
        !["BADCHARSET", "BAD", "CLIENTBUG", "CANNOT", ""].includes(error.code)
      )
        throw error;
      throw new ProviderError("ascii_only", "The mail server cannot search for accented or non-Latin text.");
    });
    return [...new Set(found)].sort(ascending);
  }

  /** A server with a MESSAGELIMIT (RFC 9738) searches the newest messages, and says where it has stopped. */
  async #searchAll(charset: Argument[], keys: Argument[]): Promise<number[]> {
    let found: number[] = [];
    for (
      let below = LARGEST_UID + 1, rest: Argument[] = [];
      ;
      rest = [atom("UID"), sequence(`1:${below - 1}`)]
    ) {
      const { numbers, stoppedAt } = await this.#numbers("SEARCH", [...charset, ...rest, ...keys]);
      found = found.concat(numbers);
      if (!(stoppedAt > 1 && stoppedAt < below)) return found;
      below = stoppedAt;
    }
  }

  /** UIDs, ascending by that key (RFC 5256). */
  async sort(by: string, keys: Argument[]): Promise<number[]> {
    return this.exists === 0
      ? []
      : (await this.#numbers("SORT", [atoms(by), atom("UTF-8"), ...keys])).numbers;
  }

  async #numbers(name: "SEARCH" | "SORT", values: Argument[]) {
    const lines: number[][] = [];
    let stoppedAt = 0;
    function noteLimit(response: ImapResponse): void {
      const [code, _limit, lowest] = codeOf(response);
      if (code === "MESSAGELIMIT") stoppedAt = Number(lowest);
    }
    const done = await this.connection.run(`UID ${name}`, values, {
      untagged: {
        [name]: ({ numbers, attributes }) => void lines.push(numbers ?? numbersIn(attributes)),
        NO: noteLimit,
      },
    });
    noteLimit(done);
    return { numbers: lines.flat(), stoppedAt };
  }

  /** The first `count` UIDs above `uid`, looked for in growing windows, so that the folder's size costs nothing. */
  async uidsAfter(uid: number, count = Number.POSITIVE_INFINITY, keys = atoms("UNDELETED")) {
    let found: number[] = [];
    for (let first = uid + 1, width = count; found.length < count && first <= LARGEST_UID; width *= 4) {
      const isLast = first + width >= this.uidNext;
      const window = sequence(`${first}:${isLast ? "*" : first + width - 1}`);
      // "99:*" also matches the last message when its UID is lower.
      found = found.concat(
        (await this.search([atom("UID"), window, ...keys])).filter((each) => each >= first),
      );
      if (isLast) break;
      first += width;
    }
    return found.slice(0, count);
  }

  /** The UIDs of about the last `count` messages. */
  recent(count: number): Promise<number[]> {
    const [last, key] = this.connection.isUidOnly ? [this.uidNext - 1, atoms("UID")] : [this.exists, []];
    return this.search([...key, sequence(`${Math.max(1, last - count + 1)}:*`)]).then((uids) =>
      uids.slice(-2 * count),
    );
  }

  async lastUid(): Promise<number> {
    return (await this.search([atom("UID"), sequence("*")])).at(-1) ?? Math.max(0, this.uidNext - 1);
  }

  /** By UID. What came before a failure is left in `rows`. */
  async fetch(uids: readonly number[], items: Argument[], rows = new Map<number, Row>()) {
    for (const chunk of inChunks(uids, UIDS_PER_COMMAND)) {
      const wanted = new Set(chunk);
      // A server may answer in several rows, and add rows about what other programs change.
      function take(uid: number, position: number, given: Row["items"]): void {
        const earlier = rows.get(uid)?.items;
        if (wanted.has(uid))
          rows.set(uid, { position, items: earlier ? new Map([...earlier, ...given]) : given });
      }
      await this.connection.run("UID FETCH", [uidSet(chunk), [atom("UID"), ...items]], {
        untagged: {
          FETCH({ command, attributes }) {
            const given = pairsOf(attributes?.[1]);
            take(Number(stringOf(given.get("UID"))), Number(command), given);
          },
          UIDFETCH: ({ command, attributes }) => take(Number(command), 0, pairsOf(attributes?.[1])),
        },
      });
    }
    return rows;
  }

  async store(uids: readonly number[], sign: "+" | "-", flags: string[]): Promise<void> {
    if (flags.length === 0) return;
    for (const chunk of inChunks(uids, UIDS_PER_COMMAND))
      await this.connection.run("UID STORE", [uidSet(chunk), atom(`${sign}FLAGS.SILENT`), atoms(...flags)]);
  }
}
