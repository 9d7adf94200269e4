// One signed-in IMAP connection. imapflow does TLS, signing in and the wire format. The commands are our own,
// because its helpers answer a refusal with `false`, and its move can expunge other people's mail.

import type { ImapFlow, ImapResponse } from "imapflow";
import { decodePath, encodePath, hasCapability } from "imapflow/lib/tools.js";
import { busy } from "../mail-provider.ts";
import type { ImapAccount } from "./account.ts";
import {
  ConnectionLost,
  Declined,
  type Failure,
  type Login,
  notNow,
  PASSING_CODES,
  PASSING_WORDS,
  quoteServer,
  THROTTLED,
  throttling,
} from "./faults.ts";
import { watchForSilence } from "./silence.ts";
import { type Argument, codeOf } from "./syntax.ts";
import type { Timing } from "./timing.ts";

/** The most of one message that can be fetched. */
export const LARGEST_FETCH = 256 * 2 ** 20;

/** A plain EXPUNGE, CLOSE and DELETE are missing on purpose: each can destroy mail that nobody named. */
type Command =
  | ("NOOP" | "LIST" | "STATUS" | "EXAMINE" | "SELECT" | "IDLE" | "SUBSCRIBE" | "UNSUBSCRIBE")
  | `UID ${"SEARCH" | "SORT" | "THREAD" | "FETCH" | "STORE" | "EXPUNGE"}`
  | (typeof UNREPEATABLE)[number];
const UNREPEATABLE = ["APPEND", "CREATE", "RENAME", "UID COPY", "UID MOVE"] as const;

type Handlers = Record<string, (response: ImapResponse) => void>;

interface RunOptions {
  /** By the name of an untagged response. */
  untagged?: Handlers;
  onPlusTag?(): void;
  silence?: number;
  /** The server is silent while these go up. */
  uploadBytes?: number;
}

/** What imapflow has for raw commands, and leaves out of its types. */
export interface RawClient extends ImapFlow {
  exec(
    command: string,
    values: Argument[],
    options: RunOptions,
  ): Promise<{ response: ImapResponse; next(): void }>;
  run(command: "ID", fields: object): Promise<unknown>;
  write(line: string): void;
  isUidOnly?: boolean;
}

/** What a connection needs of whoever made it. */
interface Redialer {
  account: ImapAccount;
  timing: Timing;
  login?: Login;
  signIn(): Promise<RawClient>;
}

const SLOW_BYTES_PER_MS = 50;

export class Connection {
  /** How many commands were sent that must not be sent twice, and were not declined. */
  changes = 0;
  /** The open folder, whose count is kept up to date. */
  opened: { exists: number } | null = null;
  #client: RawClient;
  readonly #dialer: Redialer;

  constructor(client: RawClient, dialer: Redialer) {
    this.#client = client;
    this.#dialer = dialer;
  }

  get isAlive(): boolean {
    return this.#client.usable;
  }

  get isGmail(): boolean {
    return this.has("X-GM-EXT-1");
  }

  /** The server then takes no sequence numbers, gives none, and may search only part of a folder at a time. */
  get isUidOnly(): boolean {
    return this.#client.isUidOnly ?? false;
  }

  /** Where the account's own folders are, such as under "INBOX.". */
  get namespace(): { prefix: string; delimiter: string } {
    return {
      prefix: this.#client.namespace?.prefix ?? "",
      delimiter: this.#client.namespace?.delimiter ?? "",
    };
  }

  has(capability: string): boolean {
    return hasCapability(this.#client, capability);
  }

  encodeName(name: string): string {
    return encodePath(this.#client, name);
  }

  decodeName(name: string): string {
    return decodePath(this.#client, name);
  }

  /** Gives the tagged OK. One command at a time. */
  async run(command: Command, values: Argument[] = [], options: RunOptions = {}): Promise<ImapResponse> {
    const client = this.#client;
    const { account, timing, login } = this.#dialer;
    const change = UNREPEATABLE.some((name) => name === command) && client.usable ? 1 : 0;
    const silence = (options.silence ?? timing.silence) + (options.uploadBytes ?? 0) / SLOW_BYTES_PER_MS;
    const watchdog = watchForSilence(client, silence, timing.command);
    this.changes += change;
    try {
      const untagged: Handlers = {
        EXISTS: ({ command: count }) => this.opened && Object.assign(this.opened, { exists: Number(count) }),
        EXPUNGE: () => this.opened && this.opened.exists--,
        ...options.untagged,
      };
      const { response, next } = await client.exec(command, values, { ...options, untagged });
      next();
      return response;
    } catch (error) {
      const failure = error as Failure;
      if (failure.responseStatus === "NO" || failure.responseStatus === "BAD") {
        this.changes -= change;
        throw declined(account, login, command, failure);
      }
      client.close();
      if (watchdog.hasFired) throw new ConnectionLost(account.imap, "the server stopped answering");
      const { byeReason } = client;
      // In the midst of a change it has to count as a lost connection, which leaves a doubt.
      if (!change && THROTTLED.test(byeReason ?? ""))
        throw busy(throttling(account.imap, quoteServer(byeReason ?? "", login)));
      const cause = byeReason ? `the server said ${quoteServer(byeReason, login)}` : "it was cut";
      throw new ConnectionLost(account.imap, cause, byeReason);
    } finally {
      watchdog.stop();
    }
  }

  /** One spell of IDLE in the open folder. */
  async idle(onNews: () => void): Promise<void> {
    const client = this.#client;
    const { renewIdle, probe } = this.#dialer.timing;
    let timer: NodeJS.Timeout | undefined;
    function end(): void {
      try {
        client.write("DONE");
      } catch {
        client.close();
      }
    }
    await this.run("IDLE", [], {
      untagged: { EXISTS: onNews, EXPUNGE: onNews, VANISHED: onNews },
      silence: renewIdle + probe,
      onPlusTag() {
        timer ??= setTimeout(end, renewIdle);
      },
    }).finally(() => clearTimeout(timer));
  }

  /** Afterwards no folder is open. */
  async reconnect(): Promise<void> {
    this.close();
    this.opened = null;
    this.#client = await this.#dialer.signIn();
  }

  /** Without LOGOUT, at which some servers expunge the open folder. */
  close(): void {
    this.#client.close();
  }
}

function declined(account: ImapAccount, login: Login | undefined, command: string, failure: Failure) {
  const [code] = codeOf(failure.response as ImapResponse | undefined);
  const words = quoteServer(failure.responseText ?? code, login);
  if (THROTTLED.test(words) || code === "THROTTLED")
    return new Declined("busy", throttling(account.imap, words), code);
  if (PASSING_CODES.includes(code) || (!code && PASSING_WORDS.test(words)))
    return new Declined("connection", notNow(account.imap, words), code);
  const advice =
    code === "OVERQUOTA"
      ? "Make room in the mail account"
      : "Check the request, and the mail account's rights";
  return new Declined(
    "refused",
    `${account.imap.host} refused ${command}: ${words}. ${advice}.`,
    code || (failure.responseStatus === "BAD" ? "BAD" : ""),
  );
}
